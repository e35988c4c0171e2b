"""Pools: finite tables of real rows, each with its one real label."""
