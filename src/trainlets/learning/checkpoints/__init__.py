"""Saving an OSDL run as it goes, and resuming it."""
