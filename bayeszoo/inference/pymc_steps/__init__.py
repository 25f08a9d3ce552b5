"""Step methods for `pm.sample`, and the package's calls of it."""
