"""adaptive-rank and the passive baselines, which rank by a regression estimate of eta."""
