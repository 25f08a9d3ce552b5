"""The adapter that makes any kernel a step of `pm.sample`."""

import weakref
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pymc as pm
import pytensor
from pymc.initial_point import make_initial_point_fn
from pymc.sampling.mcmc import assign_step_methods, instantiate_steppers
from pymc.step_methods.compound import BlockedStep, Competence, CompoundStep
from scipy import special

from bayeszoo.core.arrays import Array, Floats
from bayeszoo.inference.mcmc.chains import tune_chains
from bayeszoo.inference.mcmc.kernel import Draws, Kernel
from bayeszoo.inference.mcmc.run import Run
from bayeszoo.inference.pymc_steps.variables import Point, StepResult

type Converter = Callable[[Draws, np.random.Generator], Draws]
type InitvalsHandler = Callable[[Any, dict[str, Array], set[str]], None]

_MAX_BLOCK_DRAWS, _MAX_BLOCK_VALUES = 100, 100_000


def _transform_simplex(probabilities: Floats) -> Floats:
    logs = np.log(probabilities)
    return logs[..., :-1] - logs.mean(axis=-1, keepdims=True)


def _transform_covariance(covariance: Floats) -> Floats:
    rows, columns = np.nonzero(np.tri(covariance.shape[-1]))
    packed = np.linalg.cholesky(covariance)[..., rows, columns]
    return np.log(packed, out=packed, where=rows == columns)


# These need no compilation.
_FORWARD_TRANSFORMS: dict[str, Any] = {
    "": np.asarray,
    "log": np.log,
    "logodds": special.logit,
    "simplex": _transform_simplex,
    "cholesky-cov": _transform_covariance,
}


def _get_forward_transform(rv: Any, transform: Any) -> Any:
    """Return the map from a block of draws to PyMC's unconstrained space."""
    if (name := getattr(transform, "name", "")) in _FORWARD_TRANSFORMS:
        return _FORWARD_TRANSFORMS[name]
    forward = pytensor.function([value := rv.type()], transform.forward(value))
    return lambda block: [forward(draw) for draw in block]


def _compute_fingerprint(model: pm.Model) -> tuple[int, list[tuple[tuple[int, ...], int]]]:
    """Return a value that changes when a term is added or `pm.set_data` changes the data."""
    data = [np.ascontiguousarray(variable.get_value(borrow=True)) for variable in model.data_vars]
    term_count = len(model.basic_RVs) + len(model.potentials)
    return term_count, [(values.shape, zlib.crc32(values)) for values in data]


def create_general_steps(
    model: pm.Model, variables: Sequence[Any], excluded: tuple[type, ...], **options: Any
) -> Any:
    """Return the steps that `pm.sample` would assign to `variables` without the `excluded` ones."""
    methods = [step for step in pm.step_methods.STEP_METHODS if not issubclass(step, excluded)]
    _, assignment = assign_step_methods(model, methods=methods)
    assignment = {
        step: [variable for variable in assigned if variable in variables]
        for step, assigned in assignment.items()
    }
    steps = instantiate_steppers(model, [], assignment, **options)
    return CompoundStep(steps) if isinstance(steps, list) else steps


class _Registration(NamedTuple):
    fingerprint: object
    create_kernel: Callable[[], Kernel[Any]]
    convert: Converter | None
    apply_initvals: InitvalsHandler | None
    tune: int


# By random variable, which is all that PyMC passes to `competence`.
_REGISTRATIONS: weakref.WeakKeyDictionary[Any, tuple[weakref.ref[pm.Model], _Registration]]
_REGISTRATIONS = weakref.WeakKeyDictionary()


def register_kernel(
    model: pm.Model,
    create_kernel: Callable[[], Kernel[Any]],
    *,
    convert: Converter | None = None,
    apply_initvals: InitvalsHandler | None = None,
    tune: int = 0,
) -> None:
    """Make a kernel the step of all the free variables of `model`, while it stays unmodified.

    Parameters
    ----------
    model : pm.Model
        The complete model.
    create_kernel : callable
        Returns the kernel. It is called only if the step is used.
    convert : callable, optional
        Maps the result of `Kernel.finalize_draws` to the free variables, where the two differ.
    apply_initvals : callable, optional
        Given a state, every variable's untransformed initial value and the names that the user
        overrode, moves the state to those values.
    tune : int
        The kernel's tuning iterations before the first step.
    """
    fingerprint = _compute_fingerprint(model)
    registration = _Registration(fingerprint, create_kernel, convert, apply_initvals, tune)
    _REGISTRATIONS.update(dict.fromkeys(model.free_RVs, (weakref.ref(model), registration)))


def _find_unmodified_model(rv: Any) -> pm.Model | None:
    if rv not in _REGISTRATIONS:
        return None
    reference, registration = _REGISTRATIONS[rv]
    model = reference()
    return model if model and _compute_fingerprint(model) == registration.fingerprint else None


def create_kernel_step(model: pm.Model) -> KernelStep | None:
    """Return the compiled step of an unmodified zoo model, or None if it has none."""
    has_kernel = model.free_RVs and _find_unmodified_model(model.free_RVs[0]) is model
    return KernelStep(model.value_vars, model=model) if has_kernel else None


class KernelStep(BlockedStep):
    """Updates all the variables of a model with its registered kernel.

    General steps replace it if the model is modified or copied, if the user assigns a step to any
    variable, or if the user passes NUTS options.
    """

    name = "nuts"  # the key under which pm.sample passes target_accept and other NUTS options
    stats_dtypes_shapes: ClassVar[dict[str, Any]] = {"sweep_accepted": (bool, [])}  # PyMC needs one

    def __new__(
        cls,
        vars: Any,
        *,
        model: pm.Model,
        initial_point: Point | None = None,
        compile_kwargs: Any = None,
        blocked: bool = True,
        **nuts_options: Any,
    ) -> Any:
        if len(vars) == len(model.value_vars) and not nuts_options:
            return super().__new__(cls, vars, model=model)
        return create_general_steps(
            model,
            vars,
            excluded=(KernelStep,),
            step_kwargs={"nuts": nuts_options} if nuts_options else None,
            initial_point=initial_point,
            compile_kwargs=compile_kwargs,
        )

    def __init__(
        self, vars: Any, *, model: pm.Model, initial_point: Point | None = None, **_: Any
    ) -> None:
        self.vars, self.model = list(vars), model
        self._registration = _REGISTRATIONS[model.free_RVs[0]][1]
        self._value_names = {rv.name: model.rvs_to_values[rv].name for rv in model.free_RVs}
        self._transforms = {
            rv.name: _get_forward_transform(rv, model.rvs_to_transforms[rv])
            for rv in model.free_RVs
        }
        # Only pm.sample passes initial_point. A step does not see initvals, so it detects them as
        # differences from the default point.
        self._default_point: Point = {}
        if initial_point is not None:
            defaults = dict.fromkeys(model.free_RVs, "support_point")
            self._default_point = make_initial_point_fn(model=model, overrides=defaults)(0)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_points": None}  # a worker process calls `setup_chain` itself

    def setup_chain(self, rng: Any, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        self._iteration_count = tune + draws
        self._points: Iterator[Point] | None = None

    def step(self, point: Point) -> StepResult:
        self._points = self._points or self._generate_points(point)
        return next(self._points), [{"sweep_accepted": True}]

    def _generate_points(self, start: Point) -> Iterator[Point]:
        """Draw in blocks, which amortizes the cost of calling the kernel."""
        _, create_kernel, convert, apply_initvals, tune = self._registration
        kernel = create_kernel()
        run = Run.from_arguments(tune=tune, chains=1, random_seed=self.rng)
        (state,) = tune_chains(kernel, run)
        if apply_initvals and (overridden := self._find_overridden(start)):
            rvs = self.model.replace_rvs_by_values(self.model.free_RVs)
            values = self.model.compile_fn(rvs, inputs=self.vars, mode="FAST_COMPILE")(start)
            apply_initvals(state, dict(zip(self._value_names, values, strict=True)), overridden)
        point_size = sum(value.size for value in start.values())
        count = min(_MAX_BLOCK_DRAWS, 1 + _MAX_BLOCK_VALUES // point_size, self._iteration_count)
        while True:
            kernel.advance_state(state, draws := kernel.allocate_draws(count, False), False)
            draws = kernel.finalize_draws([state], draws, replace(run, draws=count))
            draws = convert(draws, run.rng) if convert else draws
            blocks = [
                (key, np.asarray(self._transforms[name](draws[name]), start[key].dtype))
                for name, key in self._value_names.items()
            ]
            for index in range(count):
                yield {key: block[index, ...] for key, block in blocks}

    def _find_overridden(self, start: Point) -> set[str]:
        """Return the names of the variables that `initvals` set."""
        default = start | self._default_point
        values = {
            name: start[key]
            for name, key in self._value_names.items()
            if not np.array_equal(start[key], default[key])
        }
        if any(v.dtype.kind != "f" or not np.isfinite(v).all() for v in values.values()):
            self.model.check_start_vals(start)  # the kernels do not check bounds
        return set(values)

    @staticmethod
    def competence(var: Any, has_grad: bool) -> Competence:
        # A continuous model is left to NUTS: pm.sample refuses nuts_sampler= beside any other step.
        model = _find_unmodified_model(var)
        return Competence.IDEAL if model and model.discrete_value_vars else Competence.INCOMPATIBLE


pm.step_methods.STEP_METHODS.insert(0, KernelStep)
