"""Text descriptions of the model, its posterior and its residuals."""

import numpy as np
import pandas as pd

from bayeszoo.core.formatting import format_count, format_label, format_list, format_number
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.inference.changepoint.segmentations import Segmentations
from bayeszoo.models.changepoint import summaries
from bayeszoo.models.changepoint.layout import Layout

_MAX_LISTED = 8


def _format_outliers(outliers: FloatSeries) -> list[str]:
    if outliers.empty:
        return []
    entries = [f"{format_label(label)} ({value:g})" for label, value in outliers.items()]
    return [f"{format_count(len(outliers), 'outlier')} excluded: {format_list(entries)}"]


def format_model(layout: Layout, y: FloatSeries, outliers: FloatSeries) -> str:
    prior, (first, last) = layout.posterior.prior, map(format_label, y.index[[0, -1]])
    missing = f", {y.isna().sum():,} missing" if y.hasnans else ""
    if prior.changes is None:
        location_prior = f"each gap is a change with probability {prior.probability:.3g}"
    else:
        location_prior = f"location ~ Uniform, {format_count(prior.changes, 'change')}"
    lines = [
        f"Changepoint: {format_count(len(y), 'point')}, {first} to {last}{missing}",
        *layout.posterior.model.format_prior(),
        f"{location_prior}, min_size {prior.to_arguments()['min_size']}",
    ]
    return "\n  ".join(lines + _format_outliers(outliers))


def format_headline(labels: pd.Index, changes: int | None) -> str:
    if labels.empty:
        return "The level most probably does not change."
    listing = format_list(labels, _MAX_LISTED)
    if len(labels) <= _MAX_LISTED:
        listing = " and ".join(listing.rsplit(", ", 1))
    times = {1: "once", 2: "twice"}.get(len(labels), f"{len(labels):,} times")
    if changes is None:
        return f"The level most probably changes {times}, at {listing}."
    return f"Given that the level changes {times}, it most probably does so at {listing}."


def format_changes(layout: Layout, draws: Segmentations, outliers: FloatSeries) -> str:
    posterior, model = layout.posterior, layout.posterior.model
    changes = len(locations := summaries.find_joint_mode(posterior, draws))
    means = summaries.compute_conditional_means(posterior, locations)[model.level_variable]
    step = (
        np.abs(np.diff(means)).min() if changes else np.nanstd(model.to_level_scale(posterior.data))
    )
    levels = [format_number(mean, float(step)) for mean in means[: _MAX_LISTED + 1]]
    heading = format_count(changes, "change") if changes else "No change"
    if posterior.prior.changes is None:
        heading += f" (probability {np.mean(draws.changes == changes):.2f})"
    lines = [f"{heading}:" if changes else f"{heading}: the level is {levels[0]} throughout."]
    for k, drawn in enumerate(summaries.group_locations(posterior, draws, locations)[:_MAX_LISTED]):
        sample = drawn if len(drawn) else locations[k]
        tails = np.quantile(sample, [0.025, 0.975], method="inverted_cdf")
        label, low, high = map(format_label, layout.labels[[locations[k], *tails.astype(int)]])
        probability = len(drawn) / len(draws.changes)
        prefix = f"probability {probability:.2f}, " if probability < 0.995 and changes > 1 else ""
        lines.append(
            f"  at {label} ({prefix}95% interval {low} to {high}), "
            f"the level goes from {levels[k]} to {levels[k + 1]}"
        )
    if changes > _MAX_LISTED:
        lines.append(f"  and {changes - _MAX_LISTED:,} more")
    return "\n".join(lines + _format_outliers(outliers))


def format_misfits(misfits: list[str], changes: int | None) -> str:
    listing = misfits[0] if len(misfits) == 1 else f"{', '.join(misfits[:-1])} and {misfits[-1]}"
    hint = "" if changes is None else f" The series may also have more than changes={changes}."
    return (
        f"The residuals show {listing}. The model assumes independent noise around a piecewise "
        f"constant level, so it may report spurious changes.{hint}"
    )
