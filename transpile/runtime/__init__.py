"""Builds programs and launches their kernels. `kernel.py` tells the steps of a launch."""
