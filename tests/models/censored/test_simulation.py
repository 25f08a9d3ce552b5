import pytest

import bayeszoo as bz


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"concentration": "flat"}, "concentration must be"),
        ({"concentration": [1, 2, 3]}, "one per category"),
        ({"concentration": {"a": 1}}, "each of p's 2 categories"),
        ({"suppressed": (4, 0)}, "suppressed's maximum"),
        ({"p": [1]}, "two categories"),
    ],
)
def test_simulate_validates_even_unused_arguments(arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.CensoredMultinomial.simulate([9], **{"p": [0.5, 0.5]} | arguments)


def test_simulate_accepts_the_arguments_of_the_constructor():
    arguments = {"concentration": {"rare": 1e-9, "common": 9}, "suppressed": (5, None)}
    table, _ = bz.CensoredMultinomial.simulate([3, 20], random_seed=1, **arguments)
    assert table.to_dict("list") == {"rare": [0, 0], "common": [3, ">=5"]}
    assert bz.CensoredMultinomial(table, [3, 20], **arguments).exact().mode["hidden"] == 20
