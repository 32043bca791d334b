"""The K-SVD family's updates."""
