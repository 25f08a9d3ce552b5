"""Principal axes, the autoencoder, and the sampler of probabilistic PCA."""
