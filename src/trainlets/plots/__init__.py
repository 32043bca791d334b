"""A function per kind of figure. Each reads tables and computes nothing."""
