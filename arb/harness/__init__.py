"""Planning, running and storing benchmarks."""
