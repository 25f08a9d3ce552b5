"""A level that changes in steps."""
