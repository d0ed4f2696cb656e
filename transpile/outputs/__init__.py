"""The files that a translation writes: code, headers and launchers."""
