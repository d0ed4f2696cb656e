"""Rewrites of the C that C++ or nvcc would refuse or get wrong."""
