"""The papers' experiments, metrics and claims."""
