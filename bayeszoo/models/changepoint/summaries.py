"""Point estimates and credible sets from draws of a segmentation."""

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Ints
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.core.validation import create_argument_error, validate_finite
from bayeszoo.inference.changepoint.mode import find_mode
from bayeszoo.inference.changepoint.posterior import Posterior
from bayeszoo.inference.changepoint.segment_models.base import Parameters
from bayeszoo.inference.changepoint.segmentations import Segmentations
from bayeszoo.models.changepoint.layout import Layout


def find_joint_mode(posterior: Posterior, draws: Segmentations) -> Ints:
    """Return the most probable locations for the modal number of changes."""
    return find_mode(posterior, draws.select_locations(draws.modal_count))


def compute_conditional_means(posterior: Posterior, locations: Ints) -> Parameters:
    draw = Segmentations.from_locations(locations, posterior.prior.size)
    return posterior.model.compute_means(posterior.segments, draw)


def compute_estimate(layout: Layout, draws: Segmentations, parameters: Parameters) -> xr.Dataset:
    posterior = layout.posterior
    locations = find_joint_mode(posterior, draws)
    changes = len(locations)
    if posterior.prior.changes is None:
        means = compute_conditional_means(posterior, locations)
    else:
        means = {name: v.reshape(-1, changes + 1).mean(axis=0) for name, v in parameters.items()}
    estimate = layout.label_locations(locations)
    estimate.coords["segment"] = np.arange(changes + 1)
    for name, mean in means.items():
        estimate[name] = mean[0] if name in posterior.model.shared_variables else ("segment", mean)
    return estimate


def group_locations(
    posterior: Posterior, draws: Segmentations, mode: Ints | None = None
) -> list[Ints]:
    """Return the draws of each change's location.

    If their number is unknown, the k-th changes of two draws need not correspond, so changes are
    matched to the nearest one in the joint mode. A draw without a match is omitted.
    """
    if posterior.prior.changes is not None:
        return list(draws.select_locations(posterior.prior.changes).T)
    mode = find_joint_mode(posterior, draws) if mode is None else mode
    return draws.match_changes(mode) if len(mode) else []


def compute_credible_sets(layout: Layout, draws: Segmentations, prob: float) -> list[FloatSeries]:
    if not 0 < validate_finite("prob", prob) <= 1:
        raise create_argument_error("prob", "between 0 and 1", prob)
    sets = []
    for drawn in group_locations(layout.posterior, draws):
        values, counts = np.unique(drawn, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        set_size = np.searchsorted(np.cumsum(counts[order]), prob * len(drawn)) + 1
        selected = np.sort(order[:set_size])
        probabilities = counts[selected] / len(drawn)
        sets.append(pd.Series(probabilities, layout.labels[values[selected]], name="probability"))
    return sets


def assign_segments(posterior: Posterior, draws: Segmentations) -> Ints:
    """Return each point's segment in the best draw that has the modal number of changes."""
    drawn = draws.select_locations(draws.modal_count)
    best = drawn[posterior.compute_log_weights(drawn).argmax()]
    return np.repeat(np.arange(len(best) + 1), np.diff([0, *best, draws.size]))
