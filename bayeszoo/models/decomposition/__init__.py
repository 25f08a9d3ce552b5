"""Dimension reduction: PCA, probabilistic PCA and the autoencoder."""
