"""The K-SVD family: dense atoms, updated one at a time. OSDL is in `trainlets.learning`."""
