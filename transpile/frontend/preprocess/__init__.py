"""From source text to preprocessed tokens that remember where they were written."""
