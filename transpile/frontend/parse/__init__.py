"""From preprocessed tokens to syntax, through pycparser."""
