"""Change locations for user-defined PyMC models, and the step that draws them jointly.

    tau = ChangeLocations("tau", changes=2, size=T)
    pm.StudentT("y", nu=4, mu=mu[segment_index(tau, T)], observed=y)

`segment_index` leaves a marker in the graph. Replacing it by the constant k gives every point's
log likelihood in segment k, so the user writes the likelihood only once.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable
from pymc.distributions.shape_utils import rv_size_is_none
from pymc.pytensorf import normalize_rng_param
from pymc.step_methods.compound import Competence
from pytensor.compile.builders import OpFromGraph
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.utils import normalize_size_param

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.errors import InputError
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.core.validation import create_argument_error, validate_integer
from bayeszoo.inference.changepoint.conditional import draw_locations
from bayeszoo.inference.changepoint.segmentations import LocationPrior
from bayeszoo.inference.pymc_steps.conditional_step import ConditionalStep, jitter_point
from bayeszoo.inference.pymc_steps.variables import (
    Point,
    StepResult,
    as_tensor,
    validate_constant_array,
)


class _ChangeLocationsRV(SymbolicRandomVariable):
    name = "change_locations"
    extended_signature = "[rng],[size],(k),(),(),()->[rng],(k)"

    @classmethod
    def rv_op(cls, *parameters: Any, size: Any = None, rng: Any = None) -> Any:
        earliest, gap_count, _, _ = parameters
        rng, size = normalize_rng_param(rng), normalize_size_param(size)
        if not rv_size_is_none(size) and size.type.shape != (0,):
            raise InputError("ChangeLocations has no batch dimensions. Declare one per series.")
        next_rng, keys = pt.random.uniform(size=(gap_count,), rng=rng, return_next_rng=True)
        locations = earliest + pt.sort(pt.argsort(keys)[: earliest.shape[0]])
        inputs = [rng, size, *parameters]
        return cls(inputs=inputs, outputs=[next_rng, locations])(*inputs)


class ChangeLocations(pm.Discrete):
    """A uniform distribution over the sorted locations of changes in a series.

    A location is the number of points before a change. Use the variable through `segment_index`,
    and `pm.sample` draws all the locations jointly from their exact conditional.

    Parameters
    ----------
    changes : int
        The number of changes.
    size : int
        The number of points in the series.
    min_size : int or sequence of int, default 1
        The minimum number of points in a segment, or one such number per segment.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> import pymc as pm
    >>> y = [0.1, -0.3, 0.2, 2.1, 1.8, 2.4]
    >>> with pm.Model():
    ...     tau = bz.ChangeLocations("tau", changes=1, size=6)
    ...     level = pm.Normal("mu", shape=2)[bz.segment_index(tau, 6)]
    ...     likelihood = pm.StudentT("y", nu=4, mu=level, observed=y)
    """

    rv_type = _ChangeLocationsRV
    rv_op = _ChangeLocationsRV.rv_op

    @classmethod
    def dist(cls, changes: int, size: int, min_size: int | Sequence[int] = 1, **kwargs: Any) -> Any:
        """Create an unnamed variable.

        Parameters
        ----------
        changes, size, min_size
            As for the class.
        **kwargs
            Passed to `pymc.Distribution.dist`.

        Returns
        -------
        pytensor.tensor.TensorVariable
            The locations, of shape (changes,).
        """
        size, changes = validate_integer("size", size, 2), validate_integer("changes", changes, 1)
        check_memory_limit(size, f"A series of size={size:,}", "Reduce size.")
        min_size = validate_constant_array("min_size", min_size).tolist()
        prior = LocationPrior.from_arguments(size, changes, min_size)
        reserved = np.cumsum(prior.min_size - 1)
        parameters = [reserved[:-1] + 1, size - reserved[-1] - 1, size, prior.log_normalizer]
        return super().dist([pt.as_tensor(np.asarray(p)) for p in parameters], **kwargs)

    def support_point(rv: Any, size: Any, earliest: Any, gap_count: Any, *_: Any) -> Any:
        changes = earliest.shape[0]
        return earliest + (1 + pt.arange(changes)) * (gap_count + 1) // (changes + 1) - 1

    def logp(value: Any, earliest: Any, gap_count: Any, size: Any, log_normalizer: Any) -> Any:
        bounds = pt.concatenate([[-1], value - earliest, [gap_count]])
        return pt.switch(pt.all(pt.diff(bounds) > 0), -log_normalizer, -np.inf)


class _SegmentIndex(OpFromGraph):
    """A marker in the graph, which is inlined at compilation."""


def segment_index(locations: Any, points: Any) -> Any:
    """Compute the zero-based segment of each point.

    Parameters
    ----------
    locations : tensor_like
        Sorted change locations, usually a `ChangeLocations` variable.
    points : int or array_like of int
        The length of the series, or positions in it, such as those of the observed values.

    Returns
    -------
    pytensor.tensor.TensorVariable
        One segment index per point.
    """
    if np.isscalar(points):
        size = validate_integer("points", points, 1)
        check_memory_limit(size, f"An index of points={size:,}", "Reduce points.")
        points = np.arange(size)
    positions = validate_constant_array("points", points)
    if positions.ndim != 1 or positions.dtype.kind not in "iu" or (positions < 0).any():
        raise create_argument_error("points", "a length or a 1-d array of positions", points)
    inputs = [as_tensor("locations", locations), pt.constant(positions.astype(np.int64))]
    if inputs[0].ndim != 1:
        raise InputError(f"locations must have one dimension, got {inputs[0].ndim}.")
    inner_locations, inner_positions = (variable.type() for variable in inputs)
    index = (inner_positions[:, None] >= inner_locations).sum(axis=1)
    return _SegmentIndex([inner_locations, inner_positions], [index], inline=True)(*inputs)


class JointLocations(ConditionalStep):
    """Draws all the locations at once from their conditional, given every other variable.

    Each move is verified against the model's log density, and a mismatch raises InputError.
    """

    name = "joint_locations"
    stats_dtypes_shapes: ClassVar[dict[str, Any]] = {"locations_moved": (bool, [])}

    def compile_functions(self, point: Point) -> None:
        earliest, gap_count, size, _ = (p.eval() for p in self.get_parameters())
        reserved = np.diff(earliest - 1, prepend=0, append=size - gap_count - 1)
        self.prior = LocationPrior(int(size), len(earliest), reserved + 1)

        terms = self.get_dependent_terms()
        rows = [pt.zeros(self.prior.size) for _ in self.prior.min_size]
        for name, logp in terms.items():
            by_segment = self._build_segment_rows(name, logp, point)
            rows = [row + part for row, part in zip(rows, by_segment, strict=True)]
        self.compute_matrix = self.compile_graph(pt.stack(rows).astype("float64"))
        self.compute_logp = self.compile_graph(
            sum((logp.sum() for logp in terms.values()), pt.zeros(()))
        )
        self.forward = np.empty((len(rows) + 1, self.prior.size + 1))

        rng = np.random.default_rng(0)
        for _attempt in range(10):
            jittered = jitter_point(point, rng)
            locations = self.prior.draw_locations(rng), self.prior.draw_locations(rng)
            self._verify_move(jittered, self.compute_matrix(jittered), *locations)

    def _create_error(self, reason: str) -> InputError:
        return InputError(
            f"Cannot draw {self.variable!r} from its exact conditional: {reason}. Each point's "
            "likelihood may depend on the locations only through that point's own segment_index. "
            f"For any other model, pass step=pm.Metropolis([{self.variable}]) to pm.sample."
        )

    def _build_segment_rows(self, name: str, logp: Any, point: Point) -> list[Any]:
        """Return, for each segment, the term's log density at each position in that segment."""
        markers = [
            node
            for node in ancestors([logp])
            if node.owner
            and isinstance(node.owner.op, _SegmentIndex)
            and node.owner.inputs[0] is self.value
        ]
        if self.value in ancestors([logp], blockers=markers):
            raise self._create_error(f"{name!r} uses it other than through segment_index")
        positions = markers[0].owner.inputs[1].data
        if not all(np.array_equal(marker.owner.inputs[1].data, positions) for marker in markers):
            raise self._create_error(f"{name!r} mixes segment indices of different points")
        if positions.max(initial=0) >= self.prior.size:
            raise self._create_error(
                f"segment_index was given points beyond size={self.prior.size}"
            )
        values = {variable: point[variable.name] for variable in self.model.value_vars}
        shape = tuple(logp.shape.eval(values, on_unused_input="ignore", mode="FAST_COMPILE"))
        if shape[:1] != positions.shape:
            raise self._create_error(
                f"the log density of {name!r} has shape {tuple(map(int, shape))}, not one row for "
                f"each of the {len(positions)} points (if values are missing, omit them, and "
                "pass the remaining positions to segment_index)"
            )
        rows = []
        for segment in range(len(self.prior.min_size)):
            constant = pt.constant(np.full(len(positions), segment))
            row = graph_replace(logp, dict.fromkeys(markers, constant))
            row = row.sum(axis=tuple(range(1, len(shape))))
            rows.append(pt.zeros(self.prior.size)[positions].inc(row))
        return rows

    def _verify_move(self, point: Point, matrix: Floats, current: Ints, proposed: Ints) -> None:
        """Raise unless the Metropolis-Hastings ratio of the move is 1."""
        totals, errors = [], []
        for locations in (current, proposed):
            bounds = pairwise([0, *locations, self.prior.size])
            totals.append(sum(float(matrix[k, a:b].sum()) for k, (a, b) in enumerate(bounds)))
            errors.append(totals[-1] - float(self.compute_logp(point | {self.variable: locations})))
        if abs(errors[1] - errors[0]) > 1e-6 + 1e-11 * abs(sum(totals)):  # beyond rounding error
            raise self._create_error(
                "a point's likelihood depends on the segments of other points, as it does with "
                "autoregressive errors or a sum over a segment"
            )

    def step(self, point: Point) -> StepResult:
        current, matrix = point[self.variable], np.ascontiguousarray(self.compute_matrix(point))
        if np.isnan(matrix).any():
            raise self._create_error(
                "a point's log density is NaN under another segment's parameters"
            )
        proposed, uniforms = current.copy(), self.rng.random(len(current))
        draw_locations(matrix, self.prior.min_size, uniforms, self.forward, proposed)
        if moved := bool((proposed != current).any()):
            self._verify_move(point, matrix, current, proposed)
        return point | {self.variable: proposed}, [{"locations_moved": moved}]

    @staticmethod
    def competence(var: Any, has_grad: bool) -> Competence:
        is_locations = isinstance(var.owner.op, _ChangeLocationsRV)
        return Competence.IDEAL if is_locations else Competence.INCOMPATIBLE
