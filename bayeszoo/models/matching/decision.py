"""The Bayes decision: the pairs with the greatest expected satisfaction."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_count, format_label, format_list, format_log_size
from bayeszoo.core.validation import create_argument_error, validate_bool, validate_integer
from bayeszoo.inference.matching.pairings import PairingSolver, Pairs, enumerate_pairings
from bayeszoo.models.matching.group import GroupPair

type NamedPairs = list[tuple[Hashable, Hashable]]

_MAX_ENUMERATED, _MAX_RETAINED, MAX_PRINTED = 20_000_000, 1_000_000, 3
_SCORE_LEVELS = 2.0**42  # across the range of the scores; a smaller difference is rounding
_TIE_LEVELS = 4.0  # per pair; twice what rounding can put between two equal pairings


class RunnerUp(NamedTuple):
    """A suboptimal pairing.

    Attributes
    ----------
    pairs : list of tuple
        The names (x, y) of each pair.
    expected_score : float
        Their total expected satisfaction.
    """

    pairs: NamedPairs
    expected_score: float


def _format_pairs(pairs: NamedPairs) -> str:
    return format_list([f"{format_label(x)} & {format_label(y)}" for x, y in pairs])


@dataclass(frozen=True, repr=False)
class Pairing:
    """The result of `Matchmaking.best_pairing`.

    Attributes
    ----------
    pairs : list of tuple
        The names (x, y) of each pair.
    expected_score : float
        Their total expected satisfaction.
    ties : list of list of tuple
        Up to `most_ties` other pairings with the same expected score.
    more_ties : bool
        Whether `ties` was truncated.
    runners_up : list of RunnerUp
        The best suboptimal pairings, in order of decreasing expected score.
    """

    pairs: NamedPairs
    expected_score: float
    ties: list[NamedPairs]
    more_ties: bool
    runners_up: list[RunnerUp]

    @property
    def tie_summary(self) -> str:
        """A sentence that states the number of ties."""
        count = format_count(len(self.ties), "other pairing")
        if self.more_ties:
            return f"It ties with more than {count}."
        return f"It ties with {count}." if self.ties else "The optimum is unique."

    def __repr__(self) -> str:
        lines = [
            f"Best {format_count(len(self.pairs), 'pair')}: {_format_pairs(self.pairs)}, with "
            f"expected satisfaction {self.expected_score:,.4f}. {self.tie_summary}"
        ]
        lines += [f"  tied: {_format_pairs(pairs)}" for pairs in self.ties[:MAX_PRINTED]]
        for pairs, score in self.runners_up[:MAX_PRINTED]:
            lines.append(f"  next: {_format_pairs(pairs)} ({score:,.4f})")
        return "\n".join(lines)


def compute_pair_scores(groups: GroupPair, scores: Floats, is_quantized: bool = False) -> Floats:
    """Return both partners' total expected score by (x, y). Quantized scores are integers."""
    matrices = []
    for group in groups:
        posterior = group.posterior
        gains = posterior.rank_probabilities @ (scores[: posterior.rank_count] - scores[-1])
        if is_quantized:
            gains = np.rint(gains * _SCORE_LEVELS / (np.ptp(scores) or 1))
        matrices.append(
            posterior.expand_to_candidates(gains if is_quantized else gains + scores[-1])
        )
    matrices[0] += matrices[1].T
    return matrices[0]


def find_best_pairing(
    groups: GroupPair, scores: Floats, pairs: int, enumerate: bool, max_ties: int, runners_up: int
) -> Pairing:
    (n, m), pairs = groups[0].posterior.follows.shape, validate_integer("pairs", pairs, 1)
    max_ties = validate_integer("most_ties", max_ties, 0, _MAX_RETAINED)
    runners_up = validate_integer("runners_up", runners_up, 0, _MAX_RETAINED)
    if pairs > min(n, m):
        raise create_argument_error(
            "pairs", f"at most the smaller group's size, {min(n, m):,}", pairs
        )
    score, tolerance = compute_pair_scores(groups, scores, is_quantized=True), _TIE_LEVELS * pairs
    if not validate_bool("enumerate", enumerate):
        ranked = PairingSolver(score, pairs).iter_ranked(tolerance, runners_up)
    elif (count := math.comb(n, pairs) * math.perm(m, pairs)) <= _MAX_ENUMERATED:
        ranked = enumerate_pairings(score, pairs)
    else:
        raise InputError(
            f"enumerate=True is limited to {_MAX_ENUMERATED:,} pairings, got "
            f"{format_log_size(math.log(count))} pairings. enumerate=False gives the same result."
        )
    best: list[Pairs] = []
    suboptimal: list[Pairs] = []
    for loss, pairing in ranked:
        (best if loss <= tolerance else suboptimal).append(pairing)
        if len(best) > max_ties + 1 or len(suboptimal) > runners_up:
            break
    best.sort(key=lambda pairing: (pairing[0].tolist(), pairing[1].tolist()))
    del score, ranked  # each holds an n x m matrix
    score = compute_pair_scores(groups, scores)
    x_names, y_names = (group.names.tolist() for group in groups)

    def label_pairs(rows: Ints, columns: Ints) -> NamedPairs:
        return [
            (x_names[i], y_names[j]) for i, j in zip(rows.tolist(), columns.tolist(), strict=True)
        ]

    return Pairing(
        label_pairs(*best[0]),
        math.fsum(score[best[0]]),
        [label_pairs(*pairing) for pairing in best[1 : max_ties + 1]],
        len(best) > max_ties + 1,
        [RunnerUp(label_pairs(*p), math.fsum(score[p])) for p in suboptimal[:runners_up]],
    )
