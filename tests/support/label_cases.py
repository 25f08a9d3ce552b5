"""Labels that release 0.2.0 saved but could not load, and a builder for each model with labels."""

import datetime

import numpy as np
import pandas as pd
from dateutil import tz

import bayeszoo as bz

_DAYS = pd.date_range("2020-03-27", periods=4, name="day")
SAVED_LABELS = {
    "before-1678": pd.DatetimeIndex(["1066-10-14", "1492-10-12", "1666-09-02", "2500-01-01"]),
    "periods-before-1678": pd.period_range("1500", periods=4, freq="Y"),
    "dates-before-1678": pd.Index([datetime.date(year, 1, 1) for year in (1, 622, 1500, 9999)]),
    "dateutil-zone": _DAYS.tz_localize(tz.gettz("Europe/London")),
    "dateutil-utc": _DAYS.tz_localize(tz.tzutc()),
    "dateutil-offset": _DAYS.tz_localize(tz.tzoffset("NST", -12600)),
    "fixed-offset": _DAYS.tz_localize(datetime.timezone(datetime.timedelta(seconds=19831))),
}


def _build_frame(labels, name):
    values = np.random.default_rng(1).normal(size=(len(labels), len(labels)))
    return pd.DataFrame(values, labels, labels), pd.Series(values[0], labels, name=name)


def _build_changepoint(labels, name):
    return bz.Changepoint(_build_frame(labels, name)[1], sigma=1)


def _build_variance(labels, name):
    return bz.NormalVariance(_build_frame(labels, name)[1])


def _build_mixture(labels, name):
    return bz.GaussianMixture(_build_frame(labels, name)[0], 1, sigma=1)


def _build_ppca(labels, name):
    return bz.PPCA(_build_frame(labels, name)[0], 1)


def _build_elastic_net(labels, name):
    return bz.ElasticNet(*_build_frame(labels, name), 0.1, sigma=1)


def _build_censored(labels, name):
    return bz.CensoredMultinomial(pd.DataFrame(2, labels, labels), 2 * len(labels))


def _build_matchmaking(labels, name):
    follows = pd.DataFrame(np.eye(len(labels), dtype=int), labels, labels)
    return bz.Matchmaking(follows, follows, follow=(0.9, 0.1), scores=(2, 1))


def _build_strengths(labels, name):
    return bz.Hyperdirichlet([({player: 1}, 2) for player in labels], list(labels))


# By model: its builder, and a function that returns the pandas objects that hold its labels.
LABELLED_MODELS = {
    "changepoint": (_build_changepoint, lambda model: [model.y]),
    "variance": (_build_variance, lambda model: [model.d]),
    "mixture": (_build_mixture, lambda model: [model.x]),
    "ppca": (_build_ppca, lambda model: [model.x]),
    "elastic-net": (_build_elastic_net, lambda model: [model.x, model.y]),
    "censored": (_build_censored, lambda model: [model.bounds[0].index, model.bounds[0].columns]),
    "matchmaking": (_build_matchmaking, lambda model: [model.x, model.y]),
    "strengths": (_build_strengths, lambda model: [model.players]),
}
