"""Rows and phrases for the statistics that census and status both report."""

from analysis.results import decimal, interval, p_value
from analysis.stats.associations import Pearson
from analysis.stats.contrasts import Estimate

STATISTIC_COLUMNS = ["n", "Estimate", "95% interval", "p"]


def statistic(n: int, found: Estimate | Pearson | None, places: int = 3) -> list[str]:
    """Cells under STATISTIC_COLUMNS."""
    if found is None:
        return [f"{n:,}", "not estimable", "", ""]
    value = found.r if isinstance(found, Pearson) else found.estimate
    return [f"{n:,}", decimal(value, places), interval(found.interval, places), p_value(found.p)]


def in_year(year: int) -> str:
    return f" in {year}" if year else ""
