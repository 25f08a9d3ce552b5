"""The PyMC declaration of the change-point model."""

from functools import partial

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayeszoo.core.arrays import Array
from bayeszoo.core.progress import Progress
from bayeszoo.inference.changepoint.gibbs import ChainState, CollapsedKernel
from bayeszoo.inference.changepoint.segmentations import Segmentations
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.inference.pymc_steps.change_indicators import ChangeIndicators
from bayeszoo.inference.pymc_steps.change_locations import ChangeLocations, segment_index
from bayeszoo.inference.pymc_steps.kernel_step import register_kernel
from bayeszoo.models.changepoint.layout import Layout

_TUNING_SWEEPS = 400


def build_pymc_model(layout: Layout) -> pm.Model:
    segment_model, prior = layout.posterior.model, layout.posterior.prior
    coords = {name: np.asarray(values) for name, values in layout.schema.coords.items()}
    with pm.Model(coords=coords) as model:
        if prior.changes is None:
            # Every position has candidate parameters, which apply only if a segment starts there.
            model.add_coord("position", range(prior.size))
            is_change = ChangeIndicators("is_change", prior, dims="position")
            parameters = segment_model.declare_parameters("_candidate", "position")
            is_start = pt.gt(is_change, 0).astype("int64")  # Metropolis proposes any integer
            start = pt.flatnonzero(is_start[0].set(1))[pt.cumsum(is_start[0].set(0))]
            pm.Deterministic("changes", is_change.sum())
            level = parameters[segment_model.level_variable][start[layout.level_positions]]
            pm.Deterministic("level", level, dims="level_time")
            index = start[layout.observed_positions]
        else:
            index = np.zeros_like(layout.observed_positions)
            if prior.changes:
                location = ChangeLocations(
                    "location",
                    prior.changes,
                    size=prior.size,
                    min_size=prior.min_size,
                    dims="change",
                )
                index = segment_index(location, layout.observed_positions)
            parameters = segment_model.declare_parameters("", "segment")
        pointwise = {
            name: value[index] if value.ndim else value for name, value in parameters.items()
        }
        segment_model.declare_likelihood(layout.observed_data, pointwise)
    register_kernel(
        model,
        lambda: CollapsedKernel(layout.posterior, 1, Progress()),
        convert=partial(_convert_draws, layout),
        apply_initvals=_apply_initvals,
        tune=_TUNING_SWEEPS,
    )
    return model


def _convert_draws(layout: Layout, draws: Draws, rng: np.random.Generator) -> Draws:
    posterior, model, size = layout.posterior, layout.posterior.model, len(layout.labels)
    if posterior.prior.changes is not None:
        return layout.convert_draws(draws)
    # A candidate that starts no segment has no data, so it is drawn from its prior.
    segments, shape = Segmentations.from_draws(draws, size), (len(draws["changes"]), size)
    statistics, is_change = np.zeros((model.statistic_count, *shape)), np.zeros(shape, np.int64)
    statistics[:, segments.draw_index, segments.starts] = model.compute_statistics(
        posterior.segments, segments.starts, segments.ends
    )
    is_change[segments.draw_index, segments.starts] = segments.starts > 0
    first = np.arange(0, is_change.size, size)
    parameters = model.draw_parameters(statistics.reshape(len(statistics), -1), first, rng)
    variables = {f"{name}_candidate": values.reshape(shape) for name, values in parameters.items()}
    variables |= {name: parameters[name][first] for name in model.shared_variables}
    return variables | {"is_change": is_change}


def _apply_initvals(state: ChainState, values: dict[str, Array], overridden: set[str]) -> None:
    """The parameters are integrated out, so the locations are the whole state."""
    if "location" in overridden:
        state.locations = values["location"]
    elif "is_change" in overridden:
        state.locations = np.flatnonzero(values["is_change"])
