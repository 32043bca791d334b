"""The folder that holds the cropped faces: building it, knowing it again, reading it."""
