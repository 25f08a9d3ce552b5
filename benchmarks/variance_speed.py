"""Speed of NormalVariance against other libraries."""

import harness
import pymc as pm

import bayeszoo as bz


def create_model():
    return bz.NormalVariance.from_summary(672, 191.8)


def build_pymc_model():
    with pm.Model() as model:
        log_variance = pm.Flat("log", initval=5)
        variance = pm.Deterministic("variance", pm.math.exp(log_variance))
        pm.Potential("data", -672 / 2 * (log_variance + 191.8 / variance))
    return model


def main():
    methods = {
        "fit()": harness.create_fit_sampler(create_model),
        "pymc": harness.create_fit_sampler(create_model, "pymc"),
    }
    harness.compare_samplers(
        "A variance",
        methods,
        {"nutpie": harness.create_nutpie_sampler(build_pymc_model)},
        harness.compute_reference_moments(create_model()),
    )
