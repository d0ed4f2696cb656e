"""A seeded fuzzer of the whole translation. docs/testing.md says how to run it."""
