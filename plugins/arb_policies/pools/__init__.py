"""Policies that choose rows of a pool, and their learners. docs/pool-rank.md explains them."""
