"""Jinja2 templates: all the CUDA and C that the translator writes on its own account."""
