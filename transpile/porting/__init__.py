"""Whole trees: which programs they hold, their translation, and the report."""
