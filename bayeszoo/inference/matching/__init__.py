"""The posterior of ranked lists given follows, its likelihood-ratio test, and optimal pairings."""
