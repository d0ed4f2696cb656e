"""Runs the work-items of a row as the lanes of vector instructions."""
