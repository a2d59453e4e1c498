"""Tables 11, 11b and 39 of the US Current Population Survey: as downloaded, re-saved or tidied.

The published workbooks mark their hierarchy only by indentation, which a CSV file loses. Headings
are therefore recognised by name, and the result is checked against the file's own totals.
"""

import re
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets.labour import cells
from analysis.datasets.labour.groups import find_group, find_major_group, is_heading, is_total
from analysis.datasets.labour.matcher import name_key
from analysis.stats.age_scales import AgeScale
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import Row, Sheet, find_table

CLOSED_BANDS = [(16, 19), (20, 24), (25, 34), (35, 44), (45, 54), (55, 64)]
BANDS: dict[str, tuple[int, int | None]] = {f"age_{a}_{b}": (a, b) for a, b in CLOSED_BANDS}
BANDS["age_65_up"] = (65, None)
A_BAND = "age_35_44"
"""A table that has this measure has table 11b's age bands."""
BENCHMARK_COLUMNS = ["bls_p_women", "bls_women_pct", "bls_percent_women", "bls_share_women"]
"""Columns in which a table of images may give the labour force's share of women."""
COLUMN_NAMES = {
    "occupation": ["occupation", "occupations", "occupation title", "search_term", "category"],
    "year": ["year"],
    "group": ["major_group", "group", "industry"],
    "detailed": ["detailed"],
    "employed": [
        *("total employed", "employed", "employed_k", "count", "total"),
        *("total, 16 years and over", "total number of workers", "workers_k", "bls_n"),
    ],
    "share_women": [
        *BENCHMARK_COLUMNS,
        *("percent of total employed women", "percent_women", "women_pct", "pct_women", "women"),
    ],
    "median_age": ["median age"],
    "earnings": [
        "total median weekly earnings",
        "weekly_all",
        "median weekly earnings",
        "earnings",
    ],
    "earnings_men": ["men median weekly earnings", "weekly_men", "earnings_men"],
    "earnings_women": ["women median weekly earnings", "weekly_women", "earnings_women"],
    "earnings_error": ["earnings_error", "earnings_se"],
    "men": ["men number of workers", "men_k"],
    "women": ["women number of workers", "women_k"],
    **{
        f"age_{a}_{b}": [f"{a} to {b} years", f"k_{a}_{b}", f"age_{a}_{b}"] for a, b in CLOSED_BANDS
    },
    "age_65_up": ["65 years and over", "k_65_up", "age_65_up"],
}
EXPECTED = [name for names in COLUMN_NAMES.values() for name in names]
MEASURES = [
    name for name in COLUMN_NAMES if name not in ("occupation", "year", "group", "detailed")
]
TABLE_BY_MEASURE = {
    "earnings": "39",
    "earnings_men": "39",
    "median_age": "11b",
    A_BAND: "11b",
    "share_women": "11",
}
YEAR = re.compile(r"(?<!\d)(19[4-9]\d|20\d\d)(?!\d)")
NO_YEAR = 0
BENCHMARK = "own"
SUM_TOLERANCE = 0.005
"""The share by which rows, each rounded to a thousand, may differ from their total."""


@dataclass
class OccupationTable:
    name: str
    table: str
    """11 (women), 11b (age), 39 (earnings) or BENCHMARK."""
    frame: pd.DataFrame
    """year, occupation, key, level (total, heading or detailed), group and the MEASURES.

    Workers are in thousands, which is also about the number of the survey's respondents.
    """
    notes: list[str] = field(default_factory=list)

    def totals(self) -> list[dict[str, object]]:
        """For each year, the figures that show whether the file was read correctly."""
        return [
            {
                "file": self.name,
                "table": self.table,
                "year": year or None,
                "rows": len(rows),
                "detailed": int((rows["level"] == "detailed").sum()),
                "total": _sum_employed(rows, "total"),
                "sum_of_detailed": _sum_employed(rows, "detailed"),
            }
            for year, rows in self.frame.groupby("year")
        ]


def year_phrase(year: int) -> str:
    return "" if year == NO_YEAR else f" in {year}"


def mean_ages(rows: pd.DataFrame, scale: AgeScale) -> pd.Series:
    """From table 11b's bands. A band with no figure is empty, if the others make up the total."""
    counts = rows[list(BANDS)].to_numpy(float)
    total = np.nansum(counts, axis=1)
    is_complete = ~np.isnan(counts).any(axis=1) | (total >= 0.98 * rows["employed"].to_numpy() - 2)
    sums = np.nan_to_num(counts) @ [scale.of_band(*band) for band in BANDS.values()]
    return pd.Series(sums / np.where(is_complete & (total > 0), total, np.nan), rows.index)


def _sum_employed(rows: pd.DataFrame, level: str) -> float | None:
    employed = rows["employed"][rows["level"] == level].dropna()
    if level == "total":  # A second total is a sum that someone added below the table.
        employed = employed.head(1)
    return float(employed.sum()) if len(employed) else None


def read_occupations(rows: list[Row], name: str) -> OccupationTable | None:
    """Return None if the rows are not a table of occupations."""
    header_index = cells.find_header(rows, COLUMN_NAMES["occupation"])
    if header_index is None:
        return None
    header, below, year = _flatten_header(rows, header_index)
    columns = cells.find_columns(header, COLUMN_NAMES)
    table = next((table for role, table in TABLE_BY_MEASURE.items() if role in columns), None)
    if table is None:
        return None
    if table == "39" and header != rows[header_index][1]:
        _check_column_order(header, columns, name)
    body = [row for row in below if not _is_note(row[1])]
    # The table's total may have been sorted to the end, where it would be read as a note.
    body.sort(key=lambda row: not any(map(is_total, row[1][:2])))
    sheet = find_table([(rows[header_index][0], header), *body], name, EXPECTED)
    frame = _build_frame(sheet, columns, year or _year_in_name(name))
    occupations = OccupationTable(name, table, frame)
    if "group" not in columns:
        _assign_groups(occupations)
    occupations.notes += filter(None, map(_check_total, occupations.totals()))
    return occupations


def read_benchmark(rows: list[Row], name: str) -> OccupationTable | None:
    """Read the labour force's share of women from a table of images, if it has that column."""
    header_index = cells.find_header(rows, BENCHMARK_COLUMNS)
    names = {"occupation": COLUMN_NAMES["occupation"], "share_women": BENCHMARK_COLUMNS}
    columns = {} if header_index is None else cells.find_columns(rows[header_index][1], names)
    if header_index is None or len(columns) < len(names):
        return None
    columns |= cells.find_columns(rows[header_index][1], {"employed": ["bls_n"]})
    sheet = find_table(rows, name, EXPECTED)
    return OccupationTable(name, BENCHMARK, _build_frame(sheet, columns, NO_YEAR))


def build_benchmark(name: str, titles: pd.Series, shares: pd.Series) -> OccupationTable:
    """A table of the labour force's shares of women, from values that are already numbers."""
    frame = _start_frame(titles, NO_YEAR).assign(share_women=shares)
    return OccupationTable(name, BENCHMARK, frame)


def _flatten_header(rows: list[Row], header_index: int) -> tuple[list[str], list[Row], int | None]:
    """Merge BLS's two or three header rows. Also return the rows below, and the header's year."""
    first = rows[header_index][1]
    column = first.index(cells.find_columns(first, COLUMN_NAMES)["occupation"])
    below = rows[header_index + 1 :]
    extra_rows = list(takewhile(lambda row: _continues_header(row[1], first, column), below[:3]))
    if not extra_rows:
        return first, below, None
    width = max(len(row) for _, row in [rows[header_index], *extra_rows])
    top, *layers = [row + [""] * (width - len(row)) for _, row in [rows[header_index], *extra_rows]]
    years = [cell.removesuffix(".0") for cell in top if YEAR.match(cell)]
    layers.insert(0, ["" if YEAR.match(cell) else cell for cell in top])
    names = layers[-1]
    for layer in reversed(layers[:-1]):
        names = _prefix_headings([*layer[:column], "", *layer[column + 1 :]], names)
    names[column] = first[column]
    year = int(years[0][:4]) if years else None
    return names, below[len(extra_rows) :], year


def _check_column_order(header: list[str], columns: dict[str, str], name: str) -> None:
    """In table 39, only a column's position says whose earnings it holds."""
    published = ["occupation", "employed", "earnings"]
    published += ["men", "earnings_men", "women", "earnings_women"]
    positions = [header.index(columns[role]) for role in published if role in columns]
    if positions != sorted(positions):
        raise UserError(
            f"The columns of {name} have been moved, so the headings Total, Men and Women may be "
            "above the wrong columns. Use the table as downloaded, or give it a single header row: "
            "occupation, earnings, earnings_men, earnings_women."
        )


def _continues_header(row: list[str], header: list[str], column: int) -> bool:
    """An extra header row has no occupation, and contains the names of measures."""
    title = row[column] if column < len(row) else ""
    words = re.search(r"total|women|median|percent", " ".join(row), re.IGNORECASE)
    return title in ("", header[column]) and bool(words)


def _prefix_headings(upper: list[str], lower: list[str]) -> list[str]:
    """A merged cell has its text in its first column, and also covers the empty ones after it."""
    names, heading = [], ""
    for above, name in zip(upper, lower, strict=True):
        heading = above or (heading if name else "")
        names.append(name if heading == name else f"{heading} {name}".strip())
    return names


def _is_note(row: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    return any(cell.casefold().startswith(("note:", "source:")) for cell in filled[:2])


def _year_in_name(name: str) -> int:
    years = set(YEAR.findall(name))
    return int(years.pop()) if len(years) == 1 else NO_YEAR


def _start_frame(titles: pd.Series, year: pd.Series | int) -> pd.DataFrame:
    """Every column of `OccupationTable.frame`, with no groups or figures yet."""
    levels = [
        "total" if is_total(t) else "heading" if is_heading(t) else "detailed" for t in titles
    ]
    known = {"occupation": titles, "key": titles.map(name_key), "year": year, "level": levels}
    return pd.DataFrame({**known, "group": "", **dict.fromkeys(MEASURES, np.nan)})


def _build_frame(sheet: Sheet, columns: dict[str, str], year: int) -> pd.DataFrame:
    table = cells.SheetCells(sheet, columns)
    table.frame = table.frame[(table.frame[list(columns.values())] != "").any(axis=1)]
    titles = table.names("occupation")
    frame = _start_frame(titles, table.years("year") if "year" in columns else year)
    if "detailed" in columns:
        is_summary = table.parse("detailed", values.parse_boolean).eq(False)
        frame.loc[is_summary & ~titles.map(is_total), "level"] = "heading"
    if "group" in columns:
        frame["group"] = table.text("group").map(find_group)
    for measure in filter(columns.__contains__, MEASURES):
        parse = {"share_women": table.shares, "median_age": table.ages}.get(measure, table.amounts)
        frame[measure] = parse(measure)
    if (unit := cells.per_thousand(frame["employed"][frame["level"] == "detailed"])) > 1:
        frame[["employed", "men", "women", *BANDS]] /= unit
    frame = frame if frame["key"].is_unique else frame.drop_duplicates()
    if (repeated := frame.duplicated(["year", "key"])).any():
        raise UserError(
            f"{table.locate(repeated)}: '{frame['occupation'][repeated].iloc[0]}' is listed twice, "
            "with different figures. If the table covers several years, it needs a column called "
            "year."
        )
    return frame.sort_index()


def _assign_groups(occupations: OccupationTable) -> None:
    """An occupation belongs to the last major heading above it, if the sums confirm that."""
    frame = occupations.frame
    major = frame["occupation"].map(find_major_group)
    if (major == "").all():
        return
    groups = major.where(major != "").groupby(frame["year"]).ffill().fillna("")
    detailed = frame["employed"].where(frame["level"] == "detailed")
    sums = detailed.groupby([frame["year"], groups]).transform("sum")
    # A filtered table sums to less; only rows that are out of order can sum to more.
    is_too_large = sums > frame["employed"] * (1 + SUM_TOLERANCE) + 5
    if is_too_large[major != ""].any() or not _is_in_published_order(major):
        occupations.notes.append(
            f"The rows of {occupations.name} are not in the published order, so its occupations "
            "cannot be assigned to the five major groups."
        )
    else:
        frame["group"] = groups.where(frame["level"] != "total", "")


def _is_in_published_order(major: pd.Series) -> bool:
    """Sorting by size puts major headings next to each other, which they never are in print."""
    return not ((major != "") & (major.shift(fill_value="") != "")).any()


def _check_total(totals: dict[str, Any]) -> str | None:
    total, parts, year = totals["total"], totals["sum_of_detailed"], totals["year"]
    if not (total and parts and abs(parts - total) > SUM_TOLERANCE * total):
        return None
    cause = "rows are missing" if parts < total else "some rows are sums of others"
    source = f"{totals['file']} for {year}" if year else totals["file"]
    return (
        f"The occupations in {source} sum to {parts:,.0f}, and its total is {total:,.0f}: {cause}."
    )
