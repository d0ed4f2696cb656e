"""Times cl2cuda beside real OpenCL implementations. Each module is a command."""
