"""Getting photos: downloads, folders and archives, copies, and who each photo shows."""
