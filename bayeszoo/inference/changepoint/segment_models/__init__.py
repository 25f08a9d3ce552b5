"""The likelihoods of a segment. A new family is one module here and one entry in `FAMILIES`."""

from bayeszoo.inference.changepoint.segment_models import base, bernoulli, binomial, normal, poisson

FAMILIES: dict[str, type[base.SegmentModel]] = {
    "normal": normal.Normal,
    "poisson": poisson.Poisson,
    "bernoulli": bernoulli.Bernoulli,
    "binomial": binomial.Binomial,
}
