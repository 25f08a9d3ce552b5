import pytest

import bayeszoo as bz
from bayeszoo.data.preflib import read_preflib

ORDERS = {
    "comparisons/cities.soi": (392, 36),
    "comparisons/shirt.soc": (30, 11),
    "comparisons/skaters.toc": (9, 30),
}


@pytest.mark.parametrize("name", ORDERS)
def test_read_preflib_reads_public_files(real_data, name):
    orders, counts = read_preflib(real_data / name)
    items = {item for order in orders for rank in order for item in rank}
    assert (sum(counts), len(items)) == ORDERS[name]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no orders"),
        ("2: 1,{2,1}\n", "line 1 ranks an alternative twice"),
        ("2: 1 2,3\n", "line 1 is not an order"),
        ("# NUMBER VOTERS: 3\n2: 1,2\n", "should have 3 voters"),
    ],
)
def test_read_preflib_raises_on_malformed_file(write_file, content, message):
    with pytest.raises(bz.InputError, match=message):
        read_preflib(write_file(content))
