"""Gaussian mixtures, in standardized units: the prior mean is 0, and sigma or s0 is 1."""
