"""Planning a benchmark, and running it in worker processes or on a cluster."""
