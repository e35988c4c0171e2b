"""The library behind the public names."""
