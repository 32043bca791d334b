"""Getting photos: downloads, folders and archives, and who each photo shows."""
