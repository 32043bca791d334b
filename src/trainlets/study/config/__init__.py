"""Obeying or refusing the study's settings, before any job starts."""
