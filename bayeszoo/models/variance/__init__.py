"""The variance of a normal whose mean is known."""
