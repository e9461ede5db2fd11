"""The plant as a broker tells of it, for `tail` and `web` alike."""
