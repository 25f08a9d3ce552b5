"""`bz.check` fails a hand-written sampler without its Hastings factor, and passes it with one."""

import math

import numpy as np

import bayeszoo as bz

model = bz.CensoredMultinomial([[2, ">=1", ">=1"]], totals=10, concentration=(1, 5, 1))


def sample_gibbs(rng, hastings):
    """The second cell y runs from 1 to 7, and the third is 8 - y."""
    y, chain = 4, {"p": [], "hidden": []}
    for _ in range(10_000):
        p = rng.dirichlet([1 + 2, 5 + y, 1 + 8 - y])
        proposal = 2 if y == 1 else 6 if y == 7 else y + rng.choice([-1, 1])
        ratio = math.comb(8, proposal) / math.comb(8, y) * (p[1] / p[2]) ** (proposal - y)
        if hastings:  # a bound has one neighbor to propose, and every other value has two
            ratio *= (1 if proposal in (1, 7) else 0.5) / (1 if y in (1, 7) else 0.5)
        y = proposal if rng.random() < ratio else y
        chain["p"].append(p)
        chain["hidden"].append([y, 8 - y])
    return chain


for hastings, expected in ((False, "fail"), (True, "pass")):
    result = bz.check(model, sample_gibbs(np.random.default_rng(1), hastings), burn=2000)
    print(f"{'With' if hastings else 'Without'} the Hastings factor\n{result}\n")
    assert result.verdict == expected
