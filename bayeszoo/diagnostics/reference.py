"""Trusted draws of a posterior: all that is needed to test other draws of it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import xarray as xr

from bayeszoo.diagnostics.statistics import StatisticsCache


@dataclass(frozen=True, kw_only=True)
class Reference:
    """Independent draws from the exact posterior, or a long run of a sampler.

    Attributes
    ----------
    template : xarray.Dataset
        One draw of each variable, which gives its name, shape and labels.
    variables : set of str
        The variables of `template` that the reference has sampled. Others cannot be tested.
    extra_groups : list of str
        The groups of a fit that hold draws outside its posterior. They are not tested.
    compute_quantities : callable
        Maps draws of any of `variables` to the label-free quantities that they determine.
    draws : xarray.Dataset
        The reference draws of those quantities.
    sampler : str
        The sampler's name. The draws of "exact" are taken to be independent.
    problems : list of str
        Reasons why the draws are unreliable. With any, every verdict is inconclusive.
    is_verified : bool
        Whether the sampler is known to be correct. If not, it can confirm draws but not fail them.
    may_be_stuck : bool
        Whether a constant discrete entry may be one that the sampler is unable to move.
    """

    template: xr.Dataset
    variables: set[str]
    extra_groups: list[str] = field(default_factory=list)
    compute_quantities: Callable[[xr.Dataset], xr.Dataset] = xr.Dataset.copy
    draws: xr.Dataset
    sampler: str
    problems: list[str] = field(default_factory=list)
    is_verified: bool = True
    may_be_stuck: bool = False
    cache: StatisticsCache = field(default_factory=StatisticsCache, repr=False)

    @property
    def is_exact(self) -> bool:
        """Whether the draws are independent draws from the exact posterior."""
        return self.sampler == "exact"

    @property
    def name(self) -> str:
        """The description that verdicts and legends use."""
        if self.is_exact:
            return "the exact posterior"
        draw_count = self.draws.sizes["chain"] * self.draws.sizes["draw"]
        return f"a reference run of {draw_count:,} draws by {self.sampler}"
