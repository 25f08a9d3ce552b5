"""The hyperdirichlet model in PyMC."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.strengths.layout import MULTIPLIER_PRIOR
from bayeszoo.inference.strengths.terms import Terms
from bayeszoo.models.strengths.serialization import serialize_terms


def _build_row_sums(terms: Terms, q: Any) -> Any:
    """Return the rows' sums by the cheapest of a cumulative sum, a dense and a sparse product."""
    rows, start, matrix = terms.rows, terms.rows.start.astype(int), terms.matrix
    runs = np.diff(start[:-1][~rows.is_nested], append=start[-1])
    # Relative to a dense entry, a cumulative one costs about 3 and a sparse one about 8.
    if 3 * len(runs) * runs.max() < matrix.nnz:
        is_filled = np.arange(runs.max()) < runs[:, None]
        column, weight = np.zeros(is_filled.shape, int), np.zeros(is_filled.shape)
        column[is_filled], weight[is_filled] = rows.column, rows.weight
        row_ends = np.flatnonzero(is_filled)[start[1:] - 1]
        return pt.cumsum(weight * q[column], axis=1).ravel()[row_ends]
    used = np.unique(matrix.indices)
    if matrix.shape[0] * len(used) < 8 * matrix.nnz:
        return matrix[:, used].toarray() @ q[used]
    entries = matrix.tocoo()
    return pt.zeros(matrix.shape[0])[entries.row].inc(entries.data * q[entries.col])


def build_pymc_model(terms: Terms, alpha: Floats, labels: Any) -> pm.Model:
    """Declare each event as a Bernoulli variable observed to be 1, or else use a potential."""
    events = terms.events

    with pm.Model(coords={"player": labels}) as model:
        # A fit from pm.sample then records its data.
        for name, values in serialize_terms(terms).items():
            pm.Data(name, values)
        strength = pm.Dirichlet("strength", alpha, dims="player")
        multiplier = theta = pt.ones(())
        if "multiplier" in terms.factors:
            multiplier = pm.Gamma("multiplier", *MULTIPLIER_PRIOR)
        if "draw_factor" in terms.factors:
            theta = pm.CustomDist(
                "draw_factor",
                dist=lambda size: 1 + pm.Exponential.dist(1.0, size=size),
                default_transform=pm.distributions.transforms.Interval(lower=1, upper=None),
            )
        q = (strength[:, None] * pt.stack([1.0, multiplier, theta, multiplier * theta])).ravel()
        if not len(terms.power):
            return model
        winner_logs = pt.log(pt.concatenate([q, [1.0]]))[terms.winner]
        row_logs = terms.power * (pt.log(_build_row_sums(terms, q)) - winner_logs)
        draw_log = pt.log(theta**2 - 1) if terms.drawn_count else 0
        if terms.has_events:
            totals = pt.zeros(len(events.frequency))[terms.event].inc(row_logs)
            model.add_coord("event", range(len(events.frequency)))
            pm.CustomDist(
                "result",
                totals / events.frequency + events.log_constant + events.is_drawn * draw_log,
                dist=lambda log, size: pm.Bernoulli.dist(pt.exp(log).clip(0, 1), size=size),
                logp=lambda value, log: events.frequency * log,
                observed=np.ones(len(events.frequency), np.int64),
                dims="event",
            )
        else:
            pm.Potential(
                "terms", row_logs.sum() + terms.log_constant + terms.drawn_count * draw_log
            )
    return model
