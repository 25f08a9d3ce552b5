"""The variance model's log density, from SciPy's distributions."""

import numpy as np
from scipy import stats


def compute_log_density(model, draw):
    variance, prior = draw["variance"], model.priors["variance_prior"]
    total = stats.norm.logpdf(model.d.dropna(), model.mean, np.sqrt(variance)).sum()
    if prior is None:
        return total - np.log(variance)
    return total + stats.invgamma.logpdf(variance, prior[0] / 2, scale=prior[0] * prior[1] / 2)
