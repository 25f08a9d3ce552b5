"""Two-sample tests and false discovery rate control."""
