"""Spells the legalised tree as CUDA C++. Nothing here changes a tree or chooses between forms."""
