"""Image files: at 8 bits for cropping, and at full depth for the commands."""
