"""What the targets share: the printer, the namer, helper functions and source layout."""
