"""Passes that make a kernel faster, and the choice of its schedule."""
