"""The result of `check`: its verdict, and the reasons for it."""

import math
from typing import Literal

import numpy as np
import pandas as pd

from bayeszoo.core.formatting import format_count, format_list, format_number
from bayeszoo.diagnostics.draw_parsing import ParsedDraws
from bayeszoo.diagnostics.reference import Reference
from bayeszoo.diagnostics.significance import MIN_ESS, Significance

type Verdict = Literal["pass", "fail", "inconclusive"]

POWER_QUANTILE = 1.645  # the standard normal quantile for 95% power
MIN_CHAIN_LENGTH = 8  # ArviZ's ESS needs 4 draws in each half of a chain
MAX_REASONS = 5

_COLUMNS = ["variable", "kind", "expected", "observed", "z", "limit", "p_value", "ess", "failed"]
_MIN_DRAWS = 200  # in all chains; with fewer, the ESS estimate is unreliable
_MAX_FROZEN_ERROR = 0.02  # a constant chain passes only at a value with 98% of the probability
# A wrong mean also causes a wrong spread and wrong quantiles, so it is reported in their place.
_PRIORITIES = {"mean": 0, "spread": 1, "quantile": 2, "probability": 2, "dependence": 3}


def format_verdict(verdict: Verdict, checked: list[str], is_partial: bool) -> str:
    """A pass that does not cover every variable names those that it covers."""
    suffix = f" for {format_list(checked)} only" if verdict == "pass" and is_partial else ""
    return verdict.upper() + suffix


class Check:
    """The result of `check`.

    Attributes
    ----------
    verdict : {"pass", "fail", "inconclusive"}
        The result of all the tests together.
    reasons : list of str
        The sentences that explain the verdict.
    table : pandas.DataFrame
        One row for each test, the most significant first.
    ess : float
        The smallest effective sample size of a tested entry.
    could_miss : float
        The error in a mean, in posterior sds, that had a 5% probability of going undetected.
    checked, unseen : list of str
        The variables and entries that were tested, and those that were not.
    ignored : list of str
        The names in the draws that match no variable of the model.
    """

    def __init__(
        self,
        tests: list[Significance],
        reference: Reference,
        parsed: ParsedDraws,
        checked: list[str],
        unseen: list[str],
    ) -> None:
        self.checked, self.unseen, self.ignored = checked, unseen, parsed.ignored
        self._reference_name, self._conversions = reference.name, parsed.conversions
        self._chain_count, self._draw_count = (parsed.posterior.sizes[d] for d in ("chain", "draw"))
        self._tests = tests
        table = pd.DataFrame(map(vars, tests), columns=["quantity", *_COLUMNS])
        order = np.argsort([-abs(test.z) / test.limit for test in tests])
        self.table = table.set_index("quantity").iloc[order]
        self.ess = float(np.fmin.reduce([t.entry.ess for t in tests if t.entry], initial=np.nan))
        self.could_miss = self._compute_detection_limit("mean")
        if not self.could_miss and self.ess > 0:  # binary entries have no test of the mean
            self.could_miss = self._compute_detection_limit("probability")
        self.verdict, self.reasons = self._decide_verdict(reference, parsed.non_finite)

    def __repr__(self) -> str:
        verdict = format_verdict(self.verdict, self.checked, bool(self.unseen or self.ignored))
        headline = (
            f"{verdict}: {format_count(self._chain_count, 'chain')} of "
            f"{format_count(self._draw_count, 'draw')}, against {self._reference_name}."
        )
        lines = [headline, *self.reasons, *self._conversions]
        if self.unseen:
            lines.append(f"Not checked: {format_list(self.unseen)}.")
        if self.ignored:
            lines.append(f"Ignored (no such variable in the model): {format_list(self.ignored)}.")
        return "\n  ".join(lines)

    def _decide_verdict(
        self, reference: Reference, non_finite: list[str]
    ) -> tuple[Verdict, list[str]]:
        failures = [test for test in self._tests if test.failed]
        if non_finite:
            return "fail", [f"Some draws of {format_list(non_finite)} are NaN or infinite."]
        if reference.problems:
            problems = "; ".join(reference.problems)
            return "inconclusive", [f"The reference run is unreliable: {problems}."]
        if failures and not reference.is_verified:
            return "inconclusive", [
                f"The draws disagree with {reference.sampler}, which is itself unverified: "
                f"{_format_variables(failures)}."
            ]
        point_masses = [test for test in failures if test.entry and test.entry.is_point_mass]
        if point_masses and reference.may_be_stuck:
            return "inconclusive", [
                f"The draws disagree with {reference.sampler}, which never moved "
                f"{_format_variables(point_masses)} and may be stuck."
            ]
        if failures:
            return "fail", _describe_failures(failures)
        if reason := self._find_inconclusive_reason():
            return "inconclusive", [reason]
        return "pass", self._describe_pass()

    def _compute_detection_limit(self, kind: str) -> float:
        """Return the error that every test of this kind detects with 95% power, in sds."""
        tests = [test for test in self._tests if test.kind == kind]
        return float(max(((t.limit + POWER_QUANTILE) * t.standard_error for t in tests), default=0))

    def _find_inconclusive_reason(self) -> str | None:
        if not self._tests and self._draw_count >= MIN_CHAIN_LENGTH:
            return "The draws determine no quantity that the reference has."
        if not self._tests or self._chain_count * self._draw_count < _MIN_DRAWS:
            return f"Too few draws: a pass needs {_MIN_DRAWS}, and {MIN_CHAIN_LENGTH} per chain."
        if self.ess < MIN_ESS:
            slowest = next(t.variable for t in self._tests if t.entry and t.entry.ess == self.ess)
            return (
                f"The effective sample size of {slowest} is {self.ess:.0f}, and a pass needs "
                f"{MIN_ESS}. Increase the number of draws, and drop any burn-in."
            )
        frozen = [
            test
            for test in self._tests
            if test.entry and test.entry.is_frozen and test.kind in ("quantile", "probability")
            if abs(test.expected - test.observed) > _MAX_FROZEN_ERROR
        ]
        if frozen:
            return f"{_format_variables(frozen)} never moved, but the posterior is not constant."
        if tests := [test for test in self._tests if test.chains_disagree]:
            subject = "chains" if self._chain_count > 1 else "halves of the chain"
            return f"The {subject} disagree about {_format_variables(tests)}. Is one of them stuck?"
        return None

    def _describe_pass(self) -> list[str]:
        result = f"None of {format_count(len(self.table), 'test')} found an error."
        if not self.could_miss or np.isnan(self.ess):
            return [f"{result} The posterior is nearly constant, as are the draws."]
        # A squared z-score has sd sqrt(2), and the sd has half the relative error of the variance.
        sd_error = self._compute_detection_limit("spread") / math.sqrt(2)
        sd_clause = f", or about {sd_error:.0%} in an sd" if sd_error else ""
        return [
            f"{result} The smallest effective sample size is {self.ess:,.0f}.",
            f"They could have missed an error of up to {self.could_miss:.2g} posterior sds in a "
            f"mean{sd_clause}.",
        ]


def _format_variables(tests: list[Significance]) -> str:
    return format_list(list(dict.fromkeys(test.variable for test in tests)))


def _describe_failures(failures: list[Significance]) -> list[str]:
    """Describe one failure of each variable, and dependence only if every marginal is correct."""
    marginal_failures = [test for test in failures if test.entry]
    by_variable: dict[str, Significance] = {}
    failures = marginal_failures or failures
    for test in sorted(failures, key=lambda test: (_PRIORITIES[test.kind], -abs(test.z))):
        by_variable.setdefault(test.variable, test)
    selected = list(by_variable.values())
    lines = [_describe_failure(test) for test in selected[:MAX_REASONS]]
    if selected[MAX_REASONS:]:
        lines.append(f"Also wrong: {_format_variables(selected[MAX_REASONS:])}.")
    if not marginal_failures:
        lines.append("Every marginal passes. Does an update condition on stale values?")
    return [*lines, "A correct sampler also fails if burn-in is included or a mode is missed."]


def _describe_failure(test: Significance) -> str:
    # The statistic of the spread is centered on the reference's mean, so it is not the draws' sd.
    observed = test.entry.sd if test.entry and test.kind == "spread" else test.observed
    scale = 10 * abs(test.expected - observed)  # two digits of the difference
    return (
        f"{test.quantity[0].upper()}{test.quantity[1:]} should be "
        f"{format_number(test.expected, scale)}, but is {format_number(observed, scale)}: that is "
        f"{abs(test.z):,.1f} Monte Carlo standard errors, and the limit is {test.limit:.1f}."
        f"{test.entry.hint if test.entry else ''}"
    )
