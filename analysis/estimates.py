"""How estimates are put into tables."""

import math
from typing import Any

from analysis.results import NO_NUMBER, decimal, interval, p_phrase, p_value, with_bounds
from analysis.stats.associations import Pearson
from analysis.stats.contrasts import ALPHA, Estimate

HEADINGS = ["Estimate", "Standard error", "95% interval", "p"]
STATISTIC_COLUMNS = ["n", "Estimate", "95% interval", "p"]
FEW_CLUSTERS = 30


def cells(found: Estimate | None, places: int = 2) -> list[str]:
    if found is None:
        return [NO_NUMBER] * len(HEADINGS)
    numbers = [decimal(found.estimate, places), decimal(found.se, places)]
    return [*numbers, interval(found.interval, places), p_value(found.p)]


def with_interval(found: Estimate | None, places: int = 2) -> str:
    return with_bounds(found.estimate, found.interval, places) if found else NO_NUMBER


def evidence(found: Estimate, places: int = 2) -> str:
    return f"95% interval {interval(found.interval, places)}, {p_phrase(found.p)}"


def doubt(p: float) -> str:
    return "" if p < ALPHA else ", which may be chance"


def places_for(se: float) -> int:
    """Enough decimals to show two digits of the error."""
    return min(12, max(2, 1 - math.floor(math.log10(se)))) if se > 0 else 2


def record(found: Estimate | None) -> dict[str, Any]:
    """Flat, for a row of a table to download."""
    if found is None:
        return dict.fromkeys(["estimate", "se", "t", "df", "p", "low", "high"])
    flat = {name: value for name, value in vars(found).items() if name != "interval"}
    return flat | {"low": found.interval[0], "high": found.interval[1]}


def few_clusters(count: int, what: str) -> list[str]:
    if count >= FEW_CLUSTERS:
        return []
    return [f"With only {count} clusters ({what}), clustered intervals may be too narrow."]


def statistic(n: int, found: Estimate | Pearson | None, places: int = 3) -> list[str]:
    """Cells under STATISTIC_COLUMNS."""
    if found is None:
        return [f"{n:,}", "not estimable", "", ""]
    value = found.r if isinstance(found, Pearson) else found.estimate
    return [f"{n:,}", decimal(value, places), interval(found.interval, places), p_value(found.p)]
