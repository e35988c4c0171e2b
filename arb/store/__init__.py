"""The SQLite file that keeps the results of benchmarks."""
