"""What the targets share: the printer, the namer and the library of helpers."""
