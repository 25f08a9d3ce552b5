"""The kernel two-sample test."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeszoo.core.arrays import Floats, Seed
from bayeszoo.core.errors import InputError, ModelWarning, emit_warning
from bayeszoo.core.lazy_types import Figure
from bayeszoo.core.limits import MAX_PARAMETER_MAGNITUDE, check_memory_limit
from bayeszoo.core.progress import Progress
from bayeszoo.core.random import resolve_seed
from bayeszoo.core.validation import validate_integer, validate_positive, validate_probability
from bayeszoo.inference.hypothesis_tests import mmd
from bayeszoo.models.hypothesis_tests.validation import validate_samples
from bayeszoo.models.measurements import select_complete_rows
from bayeszoo.reporting.report import Picture, Report

_MAX_POINTS = 15_000  # the kernel matrix then takes 1.8 GB
_MIN_ROW_SUM = 0.1  # below this, the kernel matrix is nearly the identity


@dataclass(frozen=True, repr=False, eq=False)
class MMDTest:
    """The result of `mmd_test`. Statistics and critical values are squared discrepancies.

    Attributes
    ----------
    statistic, unbiased : float
        The biased and the unbiased statistic.
    p_value, unbiased_p_value : float
        Their permutation p-values, which are equal if the sample sizes are.
    critical_value : float
        The permutation critical value of `statistic`.
    bound : float
        A critical value of `statistic` that holds for any distribution.
    level : float
        The significance level.
    beta : float
        The parameter of the kernel exp(-beta |x - y|^2).
    sizes : (int, int)
        The sample sizes, without missing rows.
    null : numpy.ndarray
        The biased statistic of each split of the pooled rows, with the observed split first.
    exact : bool
        Whether `null` enumerates all the splits.
    random_seed : int
        The seed that reproduces the permutations.
    warning : str or None
        The message of the ModelWarning, if the test emitted one.
    """

    statistic: float
    unbiased: float
    p_value: float
    unbiased_p_value: float
    critical_value: float
    bound: float
    level: float
    beta: float
    sizes: tuple[int, int]
    null: Floats
    exact: bool
    random_seed: int
    warning: str | None

    @property
    def rejected(self) -> bool:
        """Whether the permutation test rejects equal distributions at `level`."""
        return self.p_value <= self.level

    @property
    def bound_rejects(self) -> bool:
        """Whether `statistic` exceeds the distribution-free `bound`."""
        return self.statistic > self.bound

    def plot(self) -> Figure:
        """Plot the permutation distribution.

        Returns
        -------
        matplotlib.figure.Figure
            Its histogram, with the observed statistic and the critical value.
        """
        from bayeszoo.models.hypothesis_tests.plotting import plot_null_distribution

        return plot_null_distribution(self.null, self.critical_value, self.level)

    def __repr__(self) -> str:
        verdicts = {False: "does not reject", True: "rejects"}
        count = len(self.null)
        splits = f"all {count:,} splits" if self.exact else f"{count - 1:,} permutations"
        return (
            f"The test {verdicts[self.rejected]} equal distributions at level {self.level:g}, with "
            f"p-value {self.p_value:.4g} from {splits}."
            f"\nSquared MMD: {self.statistic:.8g} biased, {self.unbiased:.7g} unbiased "
            f"(with p-value {self.unbiased_p_value:.4g})\n"
            f"Critical value: {self.critical_value:.8g}\n"
            f"Distribution-free bound: {self.bound:.8g}, which {verdicts[self.bound_rejects]}"
        )

    def _build_report(self) -> Report:
        headline, _, details = repr(self).partition("\n")
        return Report(
            title="Kernel two-sample test",
            headline=headline,
            details=details,
            model="Maximum mean discrepancy between {:,} and {:,} points\n".format(*self.sizes)
            + f"  kernel exp(-beta |x - y|^2), with beta = {self.beta:.7g}",
            warnings=[self.warning] if self.warning else [],
            pictures={"picture": Picture("The statistic's permutation distribution.", self.plot)},
            settings={"random_seed": self.random_seed},
        )


def mmd_test(
    a: Any,
    b: Any,
    beta: float | None = None,
    permutations: int = 9999,
    *,
    level: float = 0.05,
    random_seed: Seed = None,
    progressbar: bool = True,
) -> MMDTest:
    """Test two samples for equal distributions by the maximum mean discrepancy (MMD).

    Parameters
    ----------
    a, b : array_like or DataFrame
        The samples, with a row for each observation. Named columns are matched by name.
    beta : float, optional
        The parameter of the kernel exp(-beta |x - y|^2). The default is the reciprocal of the
        median nonzero squared distance.
    permutations : int, default 9999
        The number of random permutations of the sample labels. If there are no more splits than
        this, all of them are enumerated.
    level : float, default 0.05
        The significance level.
    random_seed : int, SeedSequence or Generator, optional
        Makes the permutations reproducible.
    progressbar : bool, default True
        Show a progress bar during a test that takes over a second.

    Returns
    -------
    MMDTest
        The statistics, p-values and critical values.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> test = bz.mmd_test([1, 2, 3, 4, 5], [7, 8, 9, 10, 11])
    >>> test.rejected, round(test.p_value, 4)
    (True, 0.0079)
    """
    level = validate_probability("level", level)
    permutations = validate_integer("permutations", permutations, 1)
    beta = None if beta is None else validate_positive("beta", beta)
    check_memory_limit(4 * permutations, "The null distribution", "Reduce permutations.")
    a, b = map(select_complete_rows, validate_samples(a, b, gaps=False))
    m, n = len(a), len(b)
    if min(m, n) < 2 or m + n > _MAX_POINTS:
        raise InputError(
            f"a and b need at least 2 rows each, and the limit is {_MAX_POINTS:,} in total, got "
            f"{m:,} and {n:,}. Test a random subsample of larger data."
        )
    distances = mmd.compute_squared_distances(a, b)
    if distances.max() < MAX_PARAMETER_MAGNITUDE**-2 and np.ptp(np.vstack([a, b]), axis=0).any():
        raise InputError("Squared distances between the rows of a and b underflow. Rescale them.")
    step = 1 if beta is None else 1 + (m + n) // 500  # a subsample suffices for the warning
    median_beta = mmd.compute_median_beta(distances[::step, ::step])
    beta = beta or median_beta
    kernel, seed = mmd.KernelMatrix(distances, beta, m, n), resolve_seed(random_seed)
    with Progress(progressbar) as progress:
        statistics, exact = kernel.compute_null(permutations, np.random.default_rng(seed), progress)
    null = np.maximum(statistics[:, 0] + kernel.constant, 0)
    p, unbiased_p = (statistics >= statistics[0]).mean(axis=0)
    warning = None
    if kernel.median_row_sum < _MIN_ROW_SUM:
        warning = (
            f"The kernel is too narrow, so power is low: its median off-diagonal row sum is "
            f"{kernel.median_row_sum:.2g}. beta is {beta / median_beta:.3g} times the median "
            f"heuristic, {median_beta:.4g}, which beta=None selects."
        )
    elif unbiased_p < level / 5 and p > level:
        warning = (
            f"The unbiased statistic has p-value {unbiased_p:.2g}. The biased statistic has low "
            "power if the smaller sample has the smaller variance."
        )
    elif (min_p := (2 if exact and m == n else 1) / len(null)) > level:
        warning = f"The test cannot reject at {level=:g}: its minimum p-value is {min_p:.2g}."
    if warning:
        emit_warning(warning, ModelWarning)
    return MMDTest(
        statistic=float(null[0]),
        unbiased=float(statistics[0, 1]),
        p_value=float(p),
        unbiased_p_value=float(unbiased_p),
        critical_value=float(np.sort(null)[::-1][math.floor(level * len(null) * (1 + 1e-15))]),
        bound=mmd.compute_distribution_free_bound(m, n, level),
        level=level,
        beta=beta,
        sizes=(m, n),
        null=null,
        exact=exact,
        random_seed=seed,
        warning=warning,
    )
