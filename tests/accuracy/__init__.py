"""Measures the math built-ins against a higher-precision reference."""
