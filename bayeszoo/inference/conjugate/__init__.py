"""Conjugate families: sufficient statistics, marginal likelihoods and posterior draws."""
