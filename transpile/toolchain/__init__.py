"""The compilers, and the cache of what they made. No NumPy."""
