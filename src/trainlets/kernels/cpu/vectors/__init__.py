"""The explicit vector type, and the loops that only it can make fast."""
