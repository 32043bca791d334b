"""Dictionaries, sparse (D = ΦA over cropped wavelets Φ) and dense, on the host and on a device."""
