"""Inference for a series with a piecewise constant level."""
