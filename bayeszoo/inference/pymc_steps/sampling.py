"""The package's one call of `pm.sample`, and the choices of steps for it."""

import multiprocessing
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr
from pymc.sampling.mcmc import assign_step_methods

from bayeszoo.inference.mcmc.run import Run
from bayeszoo.inference.pymc_steps.conditional_step import ConditionalStep
from bayeszoo.inference.pymc_steps.kernel_step import KernelStep, create_general_steps

# PyMC and PyTensor set and restore process-wide state: logger levels, flags and warning filters.
PYMC_LOCK = threading.RLock()


class _ChainInterruptedError(Exception):
    """Stops sequential sampling, in which PyMC would continue with the next chain after Ctrl-C."""


def is_nuts_only(model: pm.Model) -> bool:
    return list(assign_step_methods(model)[1]) == [pm.NUTS]


def create_default_steps(model: pm.Model) -> Any:
    """Return PyMC's own steps, or None where `pm.sample` chooses them itself."""
    if not model.discrete_value_vars:
        return None
    return create_general_steps(model, model.value_vars, excluded=(KernelStep, ConditionalStep))


def _can_fork() -> bool:
    """Other start methods import the user's script again, which needs a `__main__` guard."""
    is_daemon = multiprocessing.current_process().daemon
    return sys.platform == "linux" and threading.active_count() == 1 and not is_daemon


def _create_interrupt_detector(chain_length: int) -> Callable[..., None]:
    iteration = 0

    def detect_interrupt(trace: Any, draw: Any) -> None:
        nonlocal iteration
        if draw.chain != iteration // chain_length:
            raise _ChainInterruptedError
        iteration += 1

    return detect_interrupt


def sample_model(model: pm.Model, run: Run, **options: Any) -> dict[str, xr.Dataset]:
    """Return the groups `posterior` and `sample_stats`. The caller holds `PYMC_LOCK`.

    `options` go to `pm.sample`. Ctrl-C raises, where `pm.sample` would return incomplete chains.
    """
    uses_nutpie = (
        options.get("step") is None
        and options.get("nuts_sampler") != "pymc"
        and is_nuts_only(model)
    )
    if uses_nutpie:
        options |= {"cores": run.cores}  # threads
    elif run.cores > 1 and _can_fork():
        options |= {"cores": run.cores, "mp_ctx": "fork"}
    else:
        options |= {"cores": 1, "callback": _create_interrupt_detector(run.tune + run.draws)}
    try:
        idata = pm.sample(
            run.draws,
            tune=run.tune,
            chains=run.chains,
            random_seed=run.rng,
            quiet=not run.progress.is_visible,
            progressbar=run.progress.is_visible,
            compute_convergence_checks=False,
            model=model,
            **options,
        )
    except _ChainInterruptedError:
        raise KeyboardInterrupt from None
    except ValueError as error:
        if str(error).startswith("Not enough samples"):  # every chain was interrupted in tuning
            raise KeyboardInterrupt from None
        raise
    posterior, stats = (idata.children[name].to_dataset() for name in ("posterior", "sample_stats"))
    # nutpie pads interrupted chains with NaN to the length of the longest.
    is_padded = uses_nutpie and np.isnan(stats["logp"]).any()
    if is_padded or (posterior.sizes["chain"], posterior.sizes["draw"]) != (run.chains, run.draws):
        raise KeyboardInterrupt
    stats = stats.assign_attrs(sampling_time=posterior.attrs["sampling_time"])
    return {"posterior": posterior.drop_attrs(deep=False), "sample_stats": stats}
