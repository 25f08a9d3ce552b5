"""Convergence diagnostics, posterior summaries and tests of samplers."""
