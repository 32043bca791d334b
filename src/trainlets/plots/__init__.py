"""A function per kind of figure. Each reads tables and computes nothing.

The Snakefile imports these modules to list its figures, so Matplotlib loads only once they draw.
"""
