"""All that decides a run's numbers: its seeds, the loop, the oracle, the truth and the judge.

An edit to this folder makes every stored result stale.
"""
