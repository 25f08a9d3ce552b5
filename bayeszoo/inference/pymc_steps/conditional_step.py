"""The base of steps that draw one discrete variable of any model from its log density."""

from abc import abstractmethod
from typing import Any

import numpy as np
import pymc as pm
from pymc.step_methods.compound import BlockedStep
from pymc.util import get_value_vars_from_user_vars
from pytensor.graph.traversal import ancestors

from bayeszoo.core.arrays import Array
from bayeszoo.inference.pymc_steps.kernel_step import KernelStep
from bayeszoo.inference.pymc_steps.variables import Point


def jitter_point(point: Point, rng: np.random.Generator) -> Point:
    """Perturb the floats: equal initial parameters would hide dependence on a label."""
    return {
        name: np.asarray(x + rng.normal(0, 0.5, x.shape), x.dtype) if x.dtype.kind == "f" else x
        for name, x in point.items()
    }


class ConditionalStep(BlockedStep):
    """Updates one discrete variable of any model, using the model's log density."""

    default_blocked = False

    def __init_subclass__(cls) -> None:
        # Ties in competence go to the first step: compiled sweeps, then these, then PyMC's.
        steps = pm.step_methods.STEP_METHODS
        steps.insert(steps.index(KernelStep) + 1, cls)

    def __init__(
        self,
        vars: Any,
        model: pm.Model | None = None,
        initial_point: Point | None = None,
        compile_kwargs: Any = None,
        **_: Any,
    ) -> None:
        self.model = pm.modelcontext(model)
        (self.value,) = self.vars = get_value_vars_from_user_vars(vars, self.model)
        self.variable, self.rv = self.value.name, self.model.values_to_rvs[self.value]
        self._compile_kwargs = compile_kwargs or {}
        self.compile_functions(
            self.model.initial_point() if initial_point is None else initial_point
        )
        del self.model, self.rv  # a step is pickled for other processes

    @abstractmethod
    def compile_functions(self, point: Point) -> None:
        """Compile what `step` needs, and raise if the update would be invalid for the model."""

    def get_parameters(self) -> list[Any]:
        """Return the parameters of the variable's distribution, as functions of the point."""
        return self.model.replace_rvs_by_values(list(self.rv.owner.op.dist_params(self.rv.owner)))

    def get_dependent_terms(self) -> dict[str, Any]:
        """Return the other log density terms that depend on the variable, by name."""
        model = self.model
        others = [term for term in model.basic_RVs + model.potentials if term is not self.rv]
        terms = zip(others, model.logp(others, sum=False) if others else [], strict=True)
        return {source.name: logp for source, logp in terms if self.value in ancestors([logp])}

    def accept_by_rows(
        self, point: Point, proposal: Array, rows: Array, logp: Any
    ) -> tuple[Point, float]:
        """Apply a Metropolis test to each row in turn. Return the point and the acceptance rate.

        `rows` broadcasts to the variable, and holds the row index of each entry.
        """
        value, current_logp = point[self.variable], logp(point)
        rows = np.broadcast_to(rows, proposal.shape)
        accepted = []
        for row in np.unique(rows[proposal != value]):
            trial = np.where(rows == row, proposal, value)
            trial_logp = logp(point | {self.variable: trial})
            accepted.append(trial_logp > current_logp - self.rng.exponential())
            if accepted[-1]:
                value, current_logp = trial, trial_logp
        return point | {self.variable: value}, float(np.mean(accepted or [1]))

    def compile_graph(self, outputs: Any) -> Any:
        options = {"inputs": self.model.value_vars, "on_unused_input": "ignore"}
        return self.model.compile_fn(outputs, **options | self._compile_kwargs)
