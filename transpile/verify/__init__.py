"""Launch files: running them, and comparing the results with a real OpenCL implementation."""
