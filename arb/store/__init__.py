"""The SQLite file that keeps the results of benchmarks."""

DEFAULT_STORE = "arb-results.sqlite"
