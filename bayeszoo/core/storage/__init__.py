"""Saved fits and other output files."""
