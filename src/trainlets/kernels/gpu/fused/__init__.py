"""The hot kernels in Triton. Each has a twin in plain PyTorch, one package up."""
