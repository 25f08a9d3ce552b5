"""The hyperdirichlet model of strengths."""
