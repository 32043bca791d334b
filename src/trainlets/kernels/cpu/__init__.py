"""Numba kernels. They release the GIL, and `threads` spreads them over the cores."""
