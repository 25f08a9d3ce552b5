"""Simulated clusters and settings that the mixture's tests share."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

import bayeszoo as bz

FIT_OPTIONS = {"random_seed": 1, "compute_convergence_checks": False}
SAMPLE_OPTIONS = FIT_OPTIONS | {"chains": 2, "cores": 1, "quiet": True}


def compute_accuracy(z, true_z):
    """Return the fraction of correct allocations under the best matching of labels."""
    table = pd.crosstab(np.asarray(z), np.asarray(true_z)).to_numpy()
    return table[linear_sum_assignment(-table)].sum() / len(z)


def simulate_points(mu, size=300, covariance=None, weights=None):
    weights = np.full(len(mu), 1 / len(mu)) if weights is None else weights
    noise = {"sigma": 1} if covariance is None else {"covariance": covariance}
    return bz.GaussianMixture.simulate(size, mu=mu, weights=weights, random_seed=1, **noise)
