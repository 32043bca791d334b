"""Keeping finished runs in a folder under version control, and drawing the findings from it."""
