"""Format estimates for tables and sentences."""

import math
from typing import Any

from analysis.results import NO_NUMBER, decimal, interval, p_phrase, p_value, with_bounds
from analysis.stats.associations import Pearson
from analysis.stats.contrasts import ALPHA, Estimate
from foundation.wording import count

HEADINGS = ["Estimate", "Standard error", "95% CI", "p"]
STATISTIC_COLUMNS = ["n", "Estimate", "95% CI", "p"]


def to_cells(estimate: Estimate | None, places: int = 2) -> list[str]:
    if estimate is None:
        return [NO_NUMBER] * len(HEADINGS)
    numbers = [decimal(estimate.estimate, places), decimal(estimate.se, places)]
    return [*numbers, interval(estimate.interval, places), p_value(estimate.p)]


def with_interval(estimate: Estimate | None, places: int = 2) -> str:
    return with_bounds(estimate.estimate, estimate.interval, places) if estimate else NO_NUMBER


def evidence(estimate: Estimate, places: int = 2) -> str:
    return f"95% CI {interval(estimate.interval, places)}, {p_phrase(estimate.p)}"


def caveat_for(p: float) -> str:
    return "" if p < ALPHA else ", which may be due to chance"


def places_for(se: float) -> int:
    """Enough decimal places to show two digits of the standard error."""
    return min(12, max(2, 1 - math.floor(math.log10(se)))) if se > 0 else 2


def to_record(estimate: Estimate | None) -> dict[str, Any]:
    """A flat row for a downloadable table."""
    if estimate is None:
        return dict.fromkeys(["estimate", "se", "t", "df", "p", "low", "high"])
    flat = {name: value for name, value in vars(estimate).items() if name != "interval"}
    return flat | {"low": estimate.interval[0], "high": estimate.interval[1]}


def count_genders(women: int, men: int) -> str:
    return f"{count(women, 'woman', 'women')} and {count(men, 'man', 'men')}"


def statistic(n: int, estimate: Estimate | Pearson | None, places: int = 3) -> list[str]:
    """The cells under STATISTIC_COLUMNS."""
    if estimate is None:
        return [f"{n:,}", "not estimable", "", ""]
    value = estimate.r if isinstance(estimate, Pearson) else estimate.estimate
    bounds = interval(estimate.interval, places)
    return [f"{n:,}", decimal(value, places), bounds, p_value(estimate.p)]
