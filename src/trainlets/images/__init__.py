"""Images as arrays: patches, windows, colour planes, quality measures and mosaics."""
