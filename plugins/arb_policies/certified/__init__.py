"""certified-rank: the policy, its stages, its bets and its smoother."""
