"""Cropped wavelets Φ, and dictionaries D = ΦA."""
