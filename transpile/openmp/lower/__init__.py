"""From a kernel to its flat form, and from barriers to loops over work-items."""
