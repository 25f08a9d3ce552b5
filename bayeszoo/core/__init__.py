"""Errors, labels, running chains, the model protocol and DataTree storage."""
