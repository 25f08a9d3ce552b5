"""The kernel interface and the chain loop."""
