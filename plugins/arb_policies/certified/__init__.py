"""certified-rank: the policy, its stages and its bets."""
