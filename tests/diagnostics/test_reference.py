"""Testing draws needs a `Reference`, and no model."""

import numpy as np
import pytest
import xarray as xr

from bayeszoo.diagnostics.check import compare_to_reference
from bayeszoo.diagnostics.draw_parsing import parse_draws
from bayeszoo.diagnostics.reference import Reference


def create_reference(**fields):
    """The sign of x is arbitrary, so its square is the label-free quantity."""
    draws = xr.Dataset({"x": (("chain", "draw"), np.random.default_rng(1).normal(size=(4, 5000)))})
    return Reference(
        template=draws.isel(chain=0, draw=0),
        variables={"x"},
        compute_quantities=np.square,
        draws=np.square(draws),
        sampler="a supplied sampler",
        **fields,
    )


@pytest.mark.parametrize(
    ("fields", "sd", "expected"),
    [
        ({}, 1, "pass"),
        ({}, 1.2, "fail"),
        ({"is_verified": False}, 1, "pass"),
        ({"is_verified": False}, 1.2, "inconclusive"),
        ({"problems": ["NUTS had 1 divergence"]}, 1, "inconclusive"),
    ],
)
def test_compare_to_reference_uses_the_map_and_the_quality_of_the_reference(fields, sd, expected):
    reference, draws = create_reference(**fields), np.random.default_rng(2).normal(0, sd, 4000)
    result = compare_to_reference(reference, parse_draws({"x": abs(draws)}, reference.template))
    assert result.verdict == expected
    assert "20,000 draws by a supplied sampler" in str(result)


def test_compare_to_reference_tests_a_scalar_between_two_long_vectors():
    rng, dims = np.random.default_rng(1), ("chain", "draw", "index")
    a, b, c = rng.normal(size=(3, 4, 1000, 100))
    draws = xr.Dataset({"a": (dims, a), "b": (dims[:2], b[..., 0]), "c": (dims, c)})
    template = draws.isel(chain=0, draw=0)
    reference = Reference(template=template, variables={*"abc"}, draws=draws, sampler="exact")
    a, c = rng.normal(size=(2, 1000, 100))
    b = draws["b"].mean().item() + draws["b"].std().item() * rng.permutation([-1, 1] * 500)
    result = compare_to_reference(reference, parse_draws({"a": a, "b": b, "c": c}, template))
    assert result.verdict == "fail"
    assert set(result.table.query("failed and kind == 'quantile'")["variable"]) == {"b"}
