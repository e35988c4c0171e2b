"""From records to tidy frames, statistics and leaderboards."""
