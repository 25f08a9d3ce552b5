"""Elementary functions without branches or library calls, so that loops over them vectorise.

`exp` and `log` are good to about two units in the last place.
"""

import functools
import math
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.numerics.jit import jit_inline, jit_reduction

_LOG_2_HIGH, _LOG_2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDING_OFFSET = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(14))
_ATANH_SERIES = tuple(2 / power for power in range(1, 21, 2))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


def allocate_aligned(shape: tuple[int, ...]) -> Floats:
    """Return an empty array aligned to a 64-byte cache line."""
    buffer = np.empty(math.prod(shape) + 8)
    return buffer[-buffer.ctypes.data % 64 // 8 :][: len(buffer) - 8].reshape(shape)


@intrinsic
def _fma(context: Any, a: Any, b: Any, c: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return types.float64(types.float64, types.float64, types.float64), generate_code


@jit_inline
def fma(a: float, b: float, c: float) -> float:
    """a * b + c with a single rounding."""
    return _fma(a, b, c)


@jit_inline
def two_sum(a: float, b: float) -> tuple[float, float]:
    """Return a + b and its exact rounding error (Knuth's TwoSum)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@intrinsic
def _evaluate_polynomial(context: Any, coefficients: Any, x: Any) -> Any:
    """Horner's rule on even and odd powers side by side, unrolled: a loop would not vectorise."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        terms, x = cgutils.unpack_tuple(builder, arguments[0]), arguments[1]
        square = builder.fmul(x, x)
        even, odd = (
            functools.reduce(lambda value, term: builder.fma(value, square, term), half[::-1])
            for half in (terms[0::2], terms[1::2])
        )
        return builder.fma(odd, x, even)

    return types.float64(coefficients, types.float64), generate_code


@jit_inline
def exp(x: float) -> float:
    """exp(x) for x up to 709; zero below -708."""
    shifted = fma(x, 1 / _LOG_2_HIGH, _ROUNDING_OFFSET)
    power = shifted - _ROUNDING_OFFSET
    remainder = fma(-power, _LOG_2_LOW, fma(-power, _LOG_2_HIGH, x))
    scale = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    value: float = _evaluate_polynomial(_EXP_SERIES, remainder) * scale
    return value if x > -708.0 else 0.0


@jit_inline
def log(x: float) -> float:
    """log(x) for positive, finite, normal x."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (power << 52)).view(np.float64)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    exponent = np.float64(np.int32(power))
    remainder = fma(
        ratio, _evaluate_polynomial(_ATANH_SERIES, ratio * ratio), exponent * _LOG_2_LOW
    )
    return fma(exponent, _LOG_2_HIGH, remainder)


@jit_inline
def _to_ordered_bits(bits: np.int64) -> np.int64:
    """Map a float's bits to an integer of the same rank, and back."""
    return bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)


@jit_inline
def find_maximum(values: Floats) -> float:
    """Return the maximum, or -inf if empty. LLVM vectorizes only integer maxima."""
    best = _to_ordered_bits(np.float64(-np.inf).view(np.int64))
    for i in range(len(values)):
        best = max(best, _to_ordered_bits(np.float64(values[i]).view(np.int64)))
    return np.int64(_to_ordered_bits(best)).view(np.float64)


@jit_reduction
def exponentiate_weights(log_weights: Floats) -> tuple[float, float]:
    """Overwrite with exp(log_weights - maximum). Return their sum and the log-sum-exp."""
    peak = find_maximum(log_weights)
    total = 0.0
    for i in range(len(log_weights)):
        log_weights[i] = exp(log_weights[i] - peak)
        total += log_weights[i]
    return total, peak + log(total) if total > 0 else -np.inf


@jit_inline
def select_weighted_index(weights: Floats, target: float) -> int:
    """Return the first index of positive weight whose cumulative weight exceeds `target`."""
    chosen = 0
    for i in range(len(weights)):
        if weights[i] > 0:
            chosen = i
            target -= weights[i]
            if target < 0:
                break
    return chosen


@jit_inline
def search_sorted(sorted_values: Floats, value: float) -> int:
    """Return the index of the first element above `value`, by branchless binary search."""
    low, length = 0, len(sorted_values)
    while length > 1:
        half = length // 2
        # The sign bit picks the half; a comparison would be compiled into a branch.
        is_above_mask = (
            np.float64(value - sorted_values[np.uint64(low + half - 1)]).view(np.int64) >> 63
        )
        low += half & ~int(is_above_mask)
        length -= half
    return low


@jit_inline
def generate_random_bits(key: np.uint64, counter: int) -> np.uint64:
    """Return element `counter` of the SplitMix64 stream seeded by `key`."""
    bits = key + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@jit_inline
def generate_uniform(key: np.uint64, counter: int) -> float:
    """Return the same element as a float in [0, 1)."""
    mantissa = generate_random_bits(key, counter) >> np.uint64(12)
    return np.uint64(mantissa | np.uint64(0x3FF0000000000000)).view(np.float64) - 1.0


@jit_inline
def draw_key(rng: np.random.Generator) -> np.uint64:
    """Draw a seed for `generate_uniform`."""
    return np.uint64(rng.random() * 2.0**53) * np.uint64(0xD1342543DE82EF95)
