"""The slides on atom replacement: their experiments, claims and figures."""
