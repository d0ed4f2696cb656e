"""Rewrites of the typed tree that both targets use."""
