"""OpenCL C as data: types, tree nodes, built-ins, extensions, options and diagnostics."""
