"""Translate OpenCL C to CUDA or to C with OpenMP, and run it."""
