"""Plumbing that knows nothing of dictionaries: threads, the clock, checks, safe files."""
