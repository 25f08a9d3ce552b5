"""The Gaussian mixture model."""
