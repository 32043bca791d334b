"""Model, Matlab and image files."""
