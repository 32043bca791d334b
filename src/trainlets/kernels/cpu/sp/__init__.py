"""Subspace Pursuit."""
