"""From photos to a store of 128×128 gray faces, and its splits."""

SIDE = 128
