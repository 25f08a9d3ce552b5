"""A scan for single changes in windows of every width, in O(T log T)."""

import math

import numpy as np

from bayeszoo.core.arrays import Floats
from bayeszoo.core.parallel import map_in_threads
from bayeszoo.core.progress import Progress
from bayeszoo.inference.changepoint.segments import Segments, score_row, score_segment
from bayeszoo.inference.numerics.jit import jit_entry_point
from bayeszoo.inference.numerics.vector_math import exponentiate_weights

_MIN_WIDTH = 8


@jit_entry_point
def _scan_windows(
    segments: Segments, width: int, log_odds: float, scratch: Floats, out: Floats
) -> None:
    size = len(out) - 1
    for offset in range(0, max(size - width // 2, 1), width // 2):
        end = min(offset + width, size)
        start = max(end - width, 0)
        unsplit_score = score_segment(segments, start, end, scratch[0])
        weights, right_scores = scratch[0, : end - start - 1], scratch[1, : end - start - 1]
        score_row(segments, start, start + 1, weights)
        score_row(segments, end, start + 1, right_scores)
        for i in range(len(weights)):
            weights[i] += right_scores[i]
        total, log_total = exponentiate_weights(weights)
        scale = 1 / (1 + math.exp(unsplit_score - log_total - log_odds)) / total
        interior = out[start + 1 : end]
        for i in range(len(weights)):
            interior[i] = max(interior[i], scale * weights[i])


def scan_changes(segments: Segments, log_odds: float, cores: int, progress: Progress) -> Floats:
    """Return each position's highest probability of a change in any window."""
    size = segments.table.shape[1] - 1
    widths = _MIN_WIDTH << np.arange(max(math.ceil(math.log2(size / _MIN_WIDTH)), 0) + 1)
    progress.start_stage("Scanning", len(widths))

    def scan_widths(thread: int) -> Floats:
        probability, scratch = np.zeros(size + 1), np.empty((2, size + 1))
        for i in progress.iter_steps(len(widths[thread::cores])):
            _scan_windows(segments, widths[thread + i * cores], log_odds, scratch, probability)
        return probability

    return np.maximum.reduce(map_in_threads(scan_widths, range(cores), cores, progress))
