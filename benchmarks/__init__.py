"""Times the same OpenCL C on cl2cuda and on real OpenCL implementations: `python -m benchmarks`."""
