"""Mixture allocations for users' PyMC models, and the step that draws them all in one pass.

With every allocation set to k, the model's log density gives each point's likelihood under
component k, so the step needs no separate copy of the likelihood.
"""

import math
from typing import Any, ClassVar

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.step_methods.compound import Competence
from pytensor.tensor.random.basic import CategoricalRV

from bayeszoo.core.arrays import Bools, Floats, Ints
from bayeszoo.core.errors import InputError
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.core.validation import validate_integer
from bayeszoo.inference.pymc_steps.conditional_step import ConditionalStep, jitter_point
from bayeszoo.inference.pymc_steps.variables import Point, StepResult, as_probabilities, is_symbolic

_TRIAL_COUNT = 10  # random allocations on which a model is verified before sampling


class _AllocationsRV(CategoricalRV):
    _print_name = ("Allocations", "\\operatorname{Allocations}")


class Allocations(pm.Categorical):
    """Each point's component: `pm.Categorical`, with a step that draws every entry at once.

    Each term of the log density may depend on at most one entry, though several terms may depend
    on the same one. Otherwise sampling raises `InputError`.

    Parameters
    ----------
    name : str
        The variable's name.
    p : array_like or tensor, optional
        The components' weights, or one row of weights per point.
    logit_p : array_like or tensor, optional
        Unnormalized log weights, as an alternative to `p`.
    **kwargs
        The keywords of a PyMC distribution, such as `size` or `dims`.

    Examples
    --------
    >>> import pymc as pm
    >>> import bayeszoo as bz
    >>> with pm.Model() as model:
    ...     rate = pm.Gamma("rate", [2, 10], 1)
    ...     z = bz.Allocations("z", [0.5, 0.5], size=4)
    ...     y = pm.Poisson("y", rate[z], observed=[0, 2, 9, 12])
    >>> model.discrete_value_vars
    [z]
    """

    rv_op = _AllocationsRV()

    @classmethod
    def dist(cls, p: Any = None, logit_p: Any = None, **kwargs: Any) -> Any:
        """Create the distribution without adding it to a model.

        Parameters
        ----------
        p, logit_p, **kwargs
            As for the class.

        Returns
        -------
        pytensor.tensor.TensorVariable
            The unnamed random variable.
        """
        size = kwargs.get("size")
        if size is not None and not is_symbolic(size):
            lengths = size if isinstance(size, tuple | list) else [size]
            count = math.prod(validate_integer("size", length, 1) for length in lengths)
            check_memory_limit(count, "The allocations", "Marginalize them with pm.Mixture.")
        return super().dist(as_probabilities(p) if logit_p is None else p, logit_p, **kwargs)


class JointAllocations(ConditionalStep):
    """Draws every allocation from its conditional, given the other variables.

    Every move is verified against the model's log density, and a mismatch raises `InputError`.
    """

    name = "joint_allocations"
    stats_dtypes_shapes: ClassVar[dict[str, Any]] = {"allocations_moved": (int, [])}

    def compile_functions(self, point: Point) -> None:
        terms = {self.rv.name: self.model.logp(self.rv, sum=False)[0]} | self.get_dependent_terms()
        self.terms = self.compile_graph([pt.flatten(logp) for logp in terms.values()])
        self.component_count = len(self.compile_graph(self.get_parameters()[0])(point).T)
        rng, self.shape = np.random.default_rng(0), point[self.variable].shape
        point, self.size = jitter_point(point, rng), point[self.variable].size
        self.term_names = np.repeat(list(terms), [len(term) for term in self.terms(point)])

        # Setting the entries whose index has a given bit reveals that bit of each term's owner.
        index, table = np.arange(self.size), self._tabulate_terms(point)
        owners = np.zeros(len(self.term_names), np.int64)
        for k in range(1, self.component_count):
            for bit in range(self.size.bit_length()):
                owners[self._compute_terms(point, k * (index >> bit & 1)) != table[0]] |= 1 << bit
        self.term_owners = np.minimum(owners, self.size - 1)
        for z in rng.integers(self.component_count, size=(_TRIAL_COUNT, self.size)):
            self._verify_terms(point, table, z)

    def _compute_terms(self, point: Point, z: Ints) -> Floats:
        return np.concatenate(self.terms(point | {self.variable: z.reshape(self.shape)}))

    def _reject_terms(self, is_invalid: Bools, reason: str) -> None:
        if is_invalid.any():
            raise InputError(
                f"Cannot draw {self.variable!r} from its exact conditional: "
                f"{str(self.term_names[is_invalid][0])!r} {reason}. Pass "
                f"step=pm.Metropolis([{self.variable}]), or declare it with pm.Categorical."
            )

    def _tabulate_terms(self, point: Point) -> Floats:
        """Return the log density terms by (component, term), with all of z set to the component."""
        components = range(self.component_count)
        table = np.array([self._compute_terms(point, np.full(self.size, k)) for k in components])
        self._reject_terms(np.isnan(table).any(axis=0), "has a NaN log density under a component")
        return table

    def _verify_terms(self, point: Point, table: Floats, z: Ints) -> None:
        expected = table[z[self.term_owners], np.arange(len(self.term_owners))]
        is_close = np.isclose(expected, self._compute_terms(point, z), rtol=1e-9, atol=1e-9)
        examples = "as a sum over points, a count of members or a Markov chain does"
        self._reject_terms(~is_close, f"has a term that depends on several allocations, {examples}")

    def step(self, point: Point) -> StepResult:
        old, table = point[self.variable].ravel(), self._tabulate_terms(point)
        log_weights = np.array([np.bincount(self.term_owners, row, self.size) for row in table])
        new = np.argmax(log_weights + self.rng.gumbel(size=log_weights.shape), axis=0)
        for z in (old, new):
            self._verify_terms(point, table, z)
        stats = {"allocations_moved": np.count_nonzero(new != old)}
        return point | {self.variable: new.reshape(self.shape)}, [stats]

    @staticmethod
    def competence(var: Any, has_grad: bool) -> Competence:
        is_allocations = isinstance(var.owner.op, _AllocationsRV)
        return Competence.IDEAL if is_allocations else Competence.INCOMPATIBLE
