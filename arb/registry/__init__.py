"""Finding plugins, and turning specs and suites into things that can be built."""
