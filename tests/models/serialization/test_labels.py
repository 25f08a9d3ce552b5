"""`load` returns every label that `save` accepts, with its type."""

import datetime
import enum
import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from dateutil import tz
from hypothesis import assume, example, given, reject, settings
from hypothesis import strategies as st
from support.label_cases import LABELLED_MODELS, SAVED_LABELS

import bayeszoo as bz
from bayeszoo.core.storage.json_codec import decode_value, encode_value

pytestmark = pytest.mark.filterwarnings("ignore::bayeszoo.BayeszooWarning")
SIZE = 4
FIT_ARGUMENTS = {"draws": 5, "tune": 0, "chains": 1, "compute_convergence_checks": False}

OFFSETS = st.integers(-86_399, 86_399).map(lambda seconds: datetime.timedelta(seconds=seconds))
KEYS = st.sampled_from(["UTC", "Europe/London", "Asia/Kolkata", "America/St_Johns"])
ZONES = st.one_of(
    KEYS.map(lambda key: pd.Timestamp(0, tz=key).tz),
    KEYS.map(tz.gettz),
    st.just(tz.tzutc()),
    st.builds(tz.tzoffset, st.sampled_from([None, "X"]), OFFSETS),
    st.builds(datetime.timezone, OFFSETS),
    st.builds(datetime.timezone, OFFSETS, st.just("CET")),
)
STRINGS = st.text(st.sampled_from("a1 é'\\\0\ud83d\ude00"), max_size=3)
SCALARS = [
    st.integers(-5, 5),
    st.integers(-(2**80), 2**80),
    st.floats(),
    st.booleans(),
    STRINGS,
    st.binary(max_size=2),
    st.dates(),
    st.times(),
    st.datetimes(datetime.datetime(1900, 1, 1), datetime.datetime(2100, 1, 1), timezones=ZONES),
    st.timedeltas(),
    st.decimals(allow_nan=False, places=2, min_value=-9, max_value=9),
    st.sampled_from([None, np.nan, pd.NA, pd.NaT, 1, "1", np.float32(0.1), pd.Period("1500-01")]),
]
OBJECTS = st.one_of(*SCALARS, st.tuples(st.one_of(SCALARS), st.tuples(STRINGS)))
NAMES = st.none() | STRINGS | st.integers() | st.dates() | st.tuples(st.integers(), STRINGS)


def draw_lists(elements, size=SIZE):
    return st.lists(elements, min_size=size, max_size=size, unique_by=repr)


def draw_integers(limit, size=SIZE):
    return draw_lists(st.integers(-limit, limit), size).map(sorted).map(np.array)


@st.composite
def draw_times(draw):
    unit, per_second = draw(st.sampled_from([("s", 1), ("ms", 1e3), ("us", 1e6), ("ns", 1e9)]))
    if zone := draw(st.none() | ZONES):
        values = draw(draw_integers(int(9e9 * per_second))).astype(f"M8[{unit}]")
        return pd.DatetimeIndex(values, tz="UTC").tz_convert(zone)
    values = draw(draw_integers(min(int(1e12 * per_second), 2**63 - 1)))
    index = pd.Index(values.astype(f"{draw(st.sampled_from('Mm'))}8[{unit}]"))
    return index.insert(0, pd.NaT)[:SIZE] if draw(st.booleans()) else index


FLAT_INDEXES = st.one_of(
    st.sampled_from([*SCALARS, OBJECTS])
    .flatmap(lambda elements: st.lists(elements, min_size=SIZE, max_size=SIZE))
    .map(lambda values: pd.Index(values, object, tupleize_cols=False)),
    draw_lists(OBJECTS).map(lambda values: pd.Index(values, object, tupleize_cols=False)),
    draw_lists(st.text("a\0é ", max_size=2)).map(pd.Index),
    draw_lists(st.floats()).map(pd.Index),
    st.builds(pd.Index, draw_integers(100), st.sampled_from(["int8", "int64", "float32", "Int64"])),
    st.just(pd.Index([2**62, 2**62 + 1, None, 0], "Int64")),
    st.just(pd.Index([True, False, True, True])),
    st.just(pd.RangeIndex(3, 3 + 2 * SIZE, 2)),
    st.just(pd.date_range("2020-01-31", periods=SIZE, freq="ME", tz="Asia/Tokyo")),
    draw_times(),
    st.builds(
        pd.PeriodIndex.from_ordinals,
        draw_integers(1500),
        freq=st.sampled_from(["Y", "Q-MAR", "W", "D", "ns"]),
    ),
    st.builds(
        pd.IntervalIndex.from_breaks, draw_integers(9, SIZE + 1), st.sampled_from(["left", "both"])
    ),
)
INDEXES = st.one_of(
    st.builds(pd.Index.rename, FLAT_INDEXES, NAMES),
    st.builds(pd.CategoricalIndex, draw_times() | draw_integers(9), ordered=st.booleans()),
    st.just(pd.CategoricalIndex(list("dcba"), list("abcde"), name=1)),
    st.builds(
        pd.MultiIndex.from_arrays,
        st.tuples(draw_times(), draw_lists(st.dates()) | draw_lists(st.text("ab", max_size=2))),
        names=st.sampled_from([[None, None], [1, ("a", 2)]]),
    ),
)


def assert_identical_labels(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, pd.Index):
        assert (repr(actual.names), actual.dtype) == (repr(expected.names), expected.dtype)
        assert getattr(actual, "freq", None) == getattr(expected, "freq", None)
        if isinstance(expected, pd.DatetimeIndex):  # repr fails outside the years 1 to 9999
            assert (str(actual.tz), actual.asi8.tolist()) == (
                str(expected.tz),
                expected.asi8.tolist(),
            )
        elif isinstance(expected, pd.MultiIndex):
            for level in range(expected.nlevels):
                assert_identical_labels(*(x.get_level_values(level) for x in (actual, expected)))
        elif expected.dtype == object:
            assert list(map(repr, actual)) == list(map(repr, expected))
        else:
            assert actual.equals(expected)
        return
    if isinstance(expected, pd.Series):
        assert repr(actual.name) == repr(expected.name)
    for actual_axis, expected_axis in zip(actual.axes, expected.axes, strict=True):
        assert_identical_labels(actual_axis, expected_axis)


@settings(max_examples=400)
@given(labels=INDEXES)
def test_index_survives_json(labels):
    assert_identical_labels(decode_value(json.loads(json.dumps(encode_value(labels)))), labels)


@pytest.mark.slow
@pytest.mark.parametrize("case", LABELLED_MODELS)
@settings(max_examples=25)
@given(labels=INDEXES, name=NAMES)
@example(labels=pd.Index([1, "1", "\ud83d", "a\0"]), name=7)
@example(labels=pd.CategoricalIndex(pd.date_range("2020", periods=SIZE)), name=(0, ""))
@example(labels=pd.DatetimeIndex(["1678", "1900", "2000", "2262"]).as_unit("ns"), name=None)
def test_load_returns_labels_that_were_saved(case, tmp_path_factory, labels, name):
    build_model, get_labelled_data = LABELLED_MODELS[case]
    if case == "strengths":  # players are looked up by label
        assume(labels.is_unique)
    try:
        model = build_model(labels, name)
    except bz.InputError:
        reject()
    idata, path = model.fit(**FIT_ARGUMENTS), tmp_path_factory.mktemp("labels") / "fit.nc"
    bz.save(model, idata, path)
    loaded = bz.load(path)
    for actual, expected in zip(*map(get_labelled_data, (loaded.model, model)), strict=True):
        assert_identical_labels(actual, expected)
    xr.testing.assert_identical(loaded.idata, idata)


@pytest.mark.parametrize("case", SAVED_LABELS)
def test_load_returns_old_dates_and_time_zones(case, tmp_path):
    model = bz.NormalVariance(pd.Series([1, 2, 3, 4], SAVED_LABELS[case]))
    bz.save(model, model.fit(draws=5), tmp_path / "fit.nc")
    assert_identical_labels(bz.load(tmp_path / "fit.nc").model.d.index, SAVED_LABELS[case])


def test_players_with_equal_strings_stay_distinct(tmp_path):
    model = bz.Hyperdirichlet([(1, 90), ("1", 10)])
    bz.save(model, model.fit(random_seed=1), tmp_path / "fit.nc")
    model, idata = bz.load(tmp_path / "fit.nc")
    assert model.players.tolist() == [1, "1"]
    assert idata["posterior"]["player"].to_numpy().tolist() == ["1", "'1'"]
    assert model.win_probability(1, "1", idata) == pytest.approx(91 / 102, abs=0.01)


class CustomZone(datetime.tzinfo):
    def utcoffset(self, _):
        return datetime.timedelta(hours=1)

    def dst(self, _):
        return datetime.timedelta(0)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (list(enum.Enum("Season", "SPRING SUMMER")), "type Season"),
        ([datetime.time(hour, tzinfo=CustomZone()) for hour in (1, 2)], "no IANA key"),
    ],
)
@pytest.mark.slow
def test_unsupported_labels_are_refused_by_save_but_reported(labels, message, tmp_path):
    model = bz.NormalVariance(pd.Series([1, 2], labels))
    idata = model.fit(draws=50)
    with pytest.raises(bz.InputError, match=message):
        bz.save(model, idata, tmp_path / "fit.nc")
    with pytest.warns(bz.BayeszooWarning, match=message):
        page = bz.report(model, idata, tmp_path)
    assert "The report has no fit.nc" in page.read_text()
    assert not (tmp_path / "fit.nc").exists()
