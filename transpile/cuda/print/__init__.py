"""Spells a legal tree as CUDA C++."""
