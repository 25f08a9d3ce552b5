"""The `Reference` of a `Model`, from a sampler other than the one under test."""

import hashlib
import pickle
import weakref
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import xarray as xr

from bayeszoo.core.errors import IntractableError
from bayeszoo.diagnostics.convergence import assess_convergence
from bayeszoo.diagnostics.protocol import Fittable
from bayeszoo.diagnostics.reference import Reference
from bayeszoo.diagnostics.sampling import (
    count_entries,
    create_template,
    fit_quietly,
    identify_sampler,
    list_extra_groups,
    validate_model,
)
from bayeszoo.inference.mcmc.run import Run

_CHAINS = 4
# Per chain. The reference's own error is 0.002 sd if it is exact, and at least 0.007 sd if not.
_EXACT_DRAWS, _MCMC_DRAWS, _MIN_DRAWS = 50_000, 5000, 1000
_MAX_VALUES = 5_000_000  # per chain, which is 160 MB in all
_SEED = 7_305_811_942  # unlikely to be the seed of the draws under test
_TARGET_ACCEPT = 0.95  # above PyMC's 0.8, since one divergence makes the reference unreliable
_MAX_DISCRETE_ENTRIES = 2000  # PyMC evaluates the whole log density for each, in every iteration
_PILOT_ITERATIONS = 100  # of the model's default sampler, for the initial values of PyMC's steps

_NUTPIE, _PYMC_STEPS = "nutpie", "PyMC's general steps"


@dataclass(frozen=True)
class _CacheEntry:
    """Must not refer to its model, which could then never be collected."""

    fingerprint: bytes
    template: xr.Dataset
    extra_groups: list[str]
    # By sampler: the reference, or None if the sampler does not apply, and its `identify_sampler`.
    references: dict[str, tuple[Reference | None, Hashable]] = field(default_factory=dict)


_CACHE: dict[int, _CacheEntry] = {}  # by id, since a model need not be hashable


def _get_cache_entry(model: Fittable) -> _CacheEntry:
    validate_model(model)
    groups = model._data_groups().values()
    data = [variable.to_numpy() for group in groups for variable in group.variables.values()]
    fingerprint = hashlib.sha256(pickle.dumps((model._settings(), data))).digest()
    entry = _CACHE.get(id(model))
    if entry is None or entry.fingerprint != fingerprint:
        idata = fit_quietly(model, "auto", 1, chains=1, tune=0, random_seed=_SEED)
        entry = _CacheEntry(fingerprint, create_template(idata), list_extra_groups(idata))
        _CACHE[id(model)] = entry
        weakref.finalize(model, _CACHE.pop, id(model), None)
    return entry


def get_template(model: Fittable) -> xr.Dataset:
    """Return `Reference.template` without the cost of the reference draws."""
    return _get_cache_entry(model).template


def get_reference(model: Fittable, sampler_id: Hashable = None) -> Reference:
    """Return the most trusted reference that the sampler with this id did not make."""
    entry = _get_cache_entry(model)
    if sampler_id == "exact" and model._has_verified_samplers:
        sampler_id = None  # the test suite verifies the zoo's exact samplers by enumeration
    for sampler in _list_reference_samplers(model):
        if sampler == sampler_id:
            continue
        if sampler not in entry.references:
            entry.references[sampler] = _build_reference(model, entry, sampler)
        reference, reference_id = entry.references[sampler]
        if reference and (sampler_id is None or reference_id != sampler_id):
            return replace(reference, compute_quantities=model.comparable)
    problem = "it is by the sampler under test, and the model has no independent one"
    return replace(get_reference(model), problems=[problem])


def _list_reference_samplers(model: Fittable) -> list[str]:
    """The PyMC declaration defines a user's model, so its samplers precede the user's own."""
    exact = [method for method in model.methods if method == "exact"]
    custom = [method for method in model.methods if method not in ("exact", "pymc")]
    general = [_NUTPIE, _PYMC_STEPS]
    ordered = custom + general if model._has_verified_samplers else general + custom
    return exact + ordered + (["pymc"] if "pymc" in model.methods and not custom else [])


def _build_reference(
    model: Fittable, entry: _CacheEntry, sampler: str
) -> tuple[Reference | None, Hashable]:
    is_exact, is_general = sampler == "exact", sampler in (_NUTPIE, _PYMC_STEPS)
    max_draws = _EXACT_DRAWS if is_exact else _MCMC_DRAWS
    draws = min(max(_MAX_VALUES // count_entries(entry.template), _MIN_DRAWS), max_draws)
    try:
        if is_general:
            idata = _sample_declaration(model, entry.template, sampler, draws)
        else:
            idata = fit_quietly(model, sampler, draws, chains=_CHAINS, random_seed=_SEED)
    except IntractableError:
        idata = None
    if idata is None:
        return None, None
    posterior = idata["posterior"].to_dataset()
    reference = Reference(
        template=entry.template,
        extra_groups=entry.extra_groups,
        variables=set(map(str, posterior)),
        draws=model.comparable(posterior),
        sampler=sampler,
        problems=[]
        if is_exact
        else assess_convergence(idata, model.comparable, model.to_pymc).problems,
        is_verified=is_exact or is_general or model._has_verified_samplers,
        may_be_stuck=sampler == _PYMC_STEPS,  # they update one discrete entry at a time
    )
    return reference, identify_sampler(idata)


def _sample_declaration(
    model: Fittable, template: xr.Dataset, sampler: str, draws: int
) -> xr.DataTree | None:
    """Sample `model.to_pymc()` without its compiled sweep. Return None if `sampler` cannot."""
    from bayeszoo.inference.pymc_steps.kernel_step import KernelStep, create_general_steps
    from bayeszoo.inference.pymc_steps.sampling import PYMC_LOCK, is_nuts_only, sample_model

    with PYMC_LOCK:
        declared = model.to_pymc()
        names = [rv.name for rv in declared.unobserved_RVs if rv.name in template]
        discrete = [declared.values_to_rvs[value].name for value in declared.discrete_value_vars]
        options: dict[str, Any]
        if is_nuts_only(declared):
            implementation = "nutpie" if sampler == _NUTPIE else "pymc"
            options = {"nuts_sampler": implementation, "target_accept": _TARGET_ACCEPT}
        elif sampler == _NUTPIE:
            return None
        else:
            point = declared.initial_point(_SEED)
            if sum(point[name].size for name in discrete) > _MAX_DISCRETE_ENTRIES:
                return None
            # PyMC would start every chain at one point, which hides a step that cannot move.
            pilot = fit_quietly(
                model, "auto", 1, chains=_CHAINS, tune=_PILOT_ITERATIONS, random_seed=_SEED
            )["posterior"].to_dataset()
            options = {
                "step": create_general_steps(declared, declared.value_vars, (KernelStep,)),
                "initvals": [
                    {name: pilot[name][chain, 0].to_numpy() for name in discrete if name in pilot}
                    for chain in range(_CHAINS)
                ],
            }
        run = Run.from_arguments(draws, chains=_CHAINS, random_seed=_SEED)
        return xr.DataTree.from_dict(sample_model(declared, run, var_names=names, **options))
