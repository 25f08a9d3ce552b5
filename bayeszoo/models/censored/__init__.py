"""The multinomial model with censored cells."""
