"""How estimates are put into tables."""

import math
from typing import Any

from analysis.results import decimal, interval, p_phrase, p_value
from analysis.stats.contrasts import Estimate

HEADINGS = ["Estimate", "Standard error", "95% interval", "p"]
NO_NUMBER = "—"
FEW_CLUSTERS = 30


def cells(found: Estimate | None, places: int = 2) -> list[str]:
    if found is None:
        return [NO_NUMBER] * len(HEADINGS)
    numbers = [decimal(found.estimate, places), decimal(found.se, places)]
    return [*numbers, interval(found.interval, places), p_value(found.p)]


def with_interval(found: Estimate | None, places: int = 2) -> str:
    if found is None:
        return NO_NUMBER
    return f"{decimal(found.estimate, places)} ({interval(found.interval, places)})"


def evidence(found: Estimate, places: int = 2) -> str:
    return f"95% interval {interval(found.interval, places)}, {p_phrase(found.p)}"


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
