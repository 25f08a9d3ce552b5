"""The matchmaking model."""
