"""Numba kernels. They release the GIL, and `device` spreads them over the cores."""
