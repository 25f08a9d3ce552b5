"""Columnwise t tests, and control of the false discovery rate."""

from typing import Any

import pandas as pd

from bayeszoo.core.formatting import format_count
from bayeszoo.core.validation import (
    create_argument_error,
    validate_bool,
    validate_choice,
    validate_probability,
)
from bayeszoo.inference.hypothesis_tests.means import compute_t_tests
from bayeszoo.inference.hypothesis_tests.step_up import SHAPES, adjust_p_values
from bayeszoo.models.hypothesis_tests.validation import validate_p_values, validate_samples
from bayeszoo.reporting.report import Picture, Report, Table

_METHOD_NAMES = {
    "bh": "Benjamini-Hochberg",
    "by": "Benjamini-Yekutieli",
    "quadratic": "The quadratic step-up procedure",
}


def mean_tests(a: Any, b: Any, pooled: bool = False, *, details: bool = False) -> Any:
    """Test each column for equal means in two samples, by a two-sided t test.

    Each test omits its column's missing values. A column that is constant, or has too few values,
    gets NaN, which `fdr` ignores.

    Parameters
    ----------
    a, b : array_like or DataFrame
        The samples, with a row for each observation. Named columns are matched by name.
    pooled : bool, default False
        Assume equal variances, instead of using Welch's test.
    details : bool, default False
        Return the test statistics as well as the p-values.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        Each column's p-value. With `details`, the columns are `difference` (a - b), `t`, `df`,
        `p_value`, `n_a` and `n_b`.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> a, b = {"u": [1, 2, 3], "v": [1, 2, 3]}, {"u": [1, 2, 3], "v": [7, 8, 9]}
    >>> bz.mean_tests(a, b).round(3).to_dict()
    {'u': 1.0, 'v': 0.002}
    """
    pooled, details = validate_bool("pooled", pooled), validate_bool("details", details)
    a, b = validate_samples(a, b, gaps=True)
    if min(len(a), len(b)) < (1 if pooled else 2) or len(a) + len(b) < 3:
        requirement = "at least 1 each and 3 in total" if pooled else "at least 2 each"
        raise create_argument_error("The sample sizes", requirement, (len(a), len(b)))
    tests = compute_t_tests(a.to_numpy(), b.to_numpy(), pooled)
    names = b.columns if isinstance(a.columns, pd.RangeIndex) else a.columns
    if details:
        return pd.DataFrame(tests._asdict(), names)
    return pd.Series(tests.p_value, names, name="p_value")


class Discoveries(pd.DataFrame):
    """The DataFrame that `fdr` returns: `p_value`, `adjusted` and `rejected`, in input order.

    Attributes
    ----------
    level : float
        The false discovery rate that is controlled.
    method : str
        The step-up procedure.
    """

    _metadata = ["level", "method"]  # noqa: RUF012
    level: float
    method: str

    @property
    def number_rejected(self) -> int:
        """The number of rejected hypotheses."""
        return int(self["rejected"].sum())

    @property
    def largest_p(self) -> float | None:
        """The largest rejected p-value, or None if there is no rejection."""
        return float(self["p_value"][self["rejected"]].max()) if self.number_rejected else None

    @property
    def headline(self) -> str:
        """The result, as a sentence."""
        tests, missing = format_count(self["p_value"].count(), "test"), self["p_value"].isna().sum()
        largest = "" if self.largest_p is None else f", up to p = {self.largest_p:.7g}"
        exclusion = f" Excluded: {missing:,} without a p-value." if missing else ""
        return (
            f"{_METHOD_NAMES[self.method]} rejects {self.number_rejected:,} of {tests} "
            f"at a false discovery rate of {self.level:g}{largest}.{exclusion}"
        )

    def __repr__(self) -> str:
        return f"{self.headline}\n{super().__repr__()}"

    def _repr_html_(self) -> str:
        return f"<p>{self.headline}</p>{pd.DataFrame(self)._repr_html_() or ''}"  # type: ignore[operator]

    def _build_report(self) -> Report:
        from bayeszoo.models.hypothesis_tests.plotting import plot_p_values

        p, caption = self["p_value"], "Under the null hypothesis, p-values are uniform."
        alternatives = [fdr(p, self.level, name).headline for name in SHAPES if name != self.method]
        return Report(
            title="False discovery rate control",
            headline=self.headline,
            details="\n".join(alternatives),
            model="Reject the k smallest of m p-values, for the largest k with "
            "p_(k) <= level * shape(k) / m.\n"
            "  Benjamini-Hochberg: shape k, for independent or positively dependent tests.\n"
            "  Benjamini-Yekutieli: shape k / (1 + 1/2 + ... + 1/m), for any dependence.\n"
            "  Quadratic: shape k (k + 1) / (2 m), for any dependence.",
            pictures={"picture": Picture(caption, lambda: plot_p_values(p))},
            tables={"summary": Table("Tests, by ascending p-value.", self.sort_values("p_value"))},
        )


def fdr(p: Any, level: float = 0.05, method: str = "bh") -> Discoveries:
    """Control the false discovery rate of multiple tests by a step-up procedure.

    Parameters
    ----------
    p : array_like, Series, dict or DataFrame
        The p-values, or a table with the column `p_value`. NaN is ignored.
    level : float, default 0.05
        The false discovery rate to control.
    method : {"bh", "by", "quadratic"}, default "bh"
        The step-up procedure: bh (Benjamini-Hochberg) for independent or positively dependent
        tests, and by (Benjamini-Yekutieli) or quadratic for any dependence.

    Returns
    -------
    Discoveries
        A DataFrame of `p_value`, `adjusted` and `rejected`.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> bz.fdr([0.01, 0.02, 0.3, 0.9])["rejected"].tolist()
    [True, True, False, False]
    """
    level, method = validate_probability("level", level), validate_choice("method", method, SHAPES)
    values, names = validate_p_values(p)
    adjusted = adjust_p_values(values, method)
    rejected = adjusted <= level * (1 + 1e-14)  # reject at equality, despite rounding
    columns = {"p_value": values, "adjusted": adjusted, "rejected": rejected}
    table = Discoveries(columns, names, copy=False)
    table.level, table.method = level, method
    return table
