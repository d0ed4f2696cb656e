"""Passes that rewrite what C++, nvcc or the GPU would refuse or get wrong."""
