"""A result before and after people corrected the models, as Ulloa and colleagues compared."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from analysis.datasets.dataset import Data
from analysis.datasets.search_results import UNNAMED
from analysis.results import MAX_ROWS_SHOWN, NO_NUMBER, DisplayTable, Result, TooLittleData
from analysis.stored.search_results import Stored


class Figures(NamedTuple):
    """A result's main number, in words."""

    name: str
    overall: str
    by_search: dict[tuple[str, str], str]


def before_and_after(
    data: Data, run: Callable[[Data], Result], figures: Callable[[Result], Figures]
) -> Result:
    if not isinstance(data, Stored):
        return run(data)
    if (column := data.column("gender")) != "gender":  # Such as a labelled set's own.
        data.machine, data.notes = False, [n for n in data.notes if "The gender of" not in n]
        data.notes.append(f"Gender is read from the column {column}.")
    if not (own := data.uncorrected):
        return run(data)
    earlier = replace(data.copy(), frame=own.frame, dropped=own.dropped.copy())
    earlier.machine = own.machine and column == "gender"
    result = run(data)
    try:
        before = run(earlier)
    except TooLittleData as why:
        result.notes.append(f"There is no result before correction. {why}")
        return result
    data.machine |= earlier.machine
    result.numbers["before_correction"] = {
        "summary": before.summary,
        **before.numbers,
        "dropped": dict(+earlier.dropped),
    }
    result.tables |= {f"{name}-before-correction": one for name, one in before.tables.items()}
    result.shown.insert(min(1, len(result.shown)), _compared(figures(before), figures(result)))
    return result


def _compared(before: Figures, after: Figures) -> DisplayTable:
    searches = list({**after.by_search, **before.by_search})
    rows = [
        [
            ", ".join(part for part in search if part != UNNAMED),
            *(one.by_search.get(search, NO_NUMBER) for one in (before, after)),
        ]
        for search in searches[: MAX_ROWS_SHOWN if len(searches) > 1 else 0]
    ]
    return DisplayTable(
        ["Search", "Before correction", "After correction"],
        [["All", before.overall, after.overall], *rows],
        f"Before and after correction: {after.name}",
        "Before is from the models' own boxes and labels. Every other table here is after.",
    )
