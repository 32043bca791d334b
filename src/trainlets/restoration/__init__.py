"""Putting a dictionary to work: reconstruction, inpainting and denoising."""
