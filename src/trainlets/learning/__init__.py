"""Dictionary learning: OSDL and the K-SVD family."""
