"""Rewrites that make a kernel faster and leave its results alone."""
