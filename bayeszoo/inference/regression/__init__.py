"""The elastic net: its solver and its sampler."""
