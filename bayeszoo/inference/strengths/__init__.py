"""Likelihoods that are products of powers of weighted sums of strengths."""
