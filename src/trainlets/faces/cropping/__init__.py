"""From one photo to its faces."""
