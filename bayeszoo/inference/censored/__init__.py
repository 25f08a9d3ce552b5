"""Multinomial rows with interval-censored cells."""
