"""Tables 11, 11b and 39 of the US Current Population Survey: as downloaded, re-saved or tidied.

The published workbooks mark their hierarchy by indentation alone, which a CSV file loses. So
the headings are known by name, and each file's own totals check the result.
"""

import re
from dataclasses import dataclass, field
from itertools import takewhile

import pandas as pd

from analysis.datasets.labour import cells
from analysis.datasets.labour.groups import group_of, is_heading, is_total
from analysis.datasets.labour.matcher import name_key
from foundation.errors import UserError
from foundation.tables.reader import Row, Sheet, find_table

BANDS = {
    "age_16_19": (16, 19),
    "age_20_24": (20, 24),
    "age_25_34": (25, 34),
    "age_35_44": (35, 44),
    "age_45_54": (45, 54),
    "age_55_64": (55, 64),
}
OLDEST_BAND = "age_65_up"
OWN_BENCHMARK = ["bls_p_women", "bls_women_pct", "bls_percent_women", "bls_share_women"]
"""The labour force's share of women, where a table of images carries it."""
NAMES = {
    "occupation": ["occupation", "occupations", "occupation title", "search_term", "category"],
    "year": ["year"],
    "group": ["major_group", "group", "industry"],
    "detailed": ["detailed"],
    "employed": [
        *("total employed", "employed", "employed_k", "count", "total"),
        *("total, 16 years and over", "total number of workers", "workers_k"),
    ],
    "share_women": [
        *OWN_BENCHMARK,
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
    **{band: [f"{a} to {b} years", f"k_{a}_{b}"] for band, (a, b) in BANDS.items()},
    OLDEST_BAND: ["65 years and over", "k_65_up"],
}
EXPECTED = [name for names in NAMES.values() for name in names]
MEASURES = [name for name in NAMES if name not in ("occupation", "year", "group", "detailed")]
TABLE_BY_MEASURE = {
    "earnings": "39",
    "earnings_men": "39",
    "median_age": "11b",
    "share_women": "11",
}
YEAR = re.compile(r"(?<!\d)(19[4-9]\d|20\d\d)(?!\d)")
NO_YEAR = 0
OWN = "own"
ROUNDING = 0.005
"""How far rows that are each rounded to a thousand may sum from their total, as a share."""


@dataclass
class Occupations:
    name: str
    table: str
    """11 (women), 11b (age), 39 (earnings) or OWN."""
    frame: pd.DataFrame
    """year, occupation, key, level (total, heading or detailed), group and the MEASURES."""
    notes: list[str] = field(default_factory=list)

    def totals(self) -> list[dict[str, object]]:
        """For each year, the figures by which to check that the file was read rightly."""
        return [
            {
                "file": self.name,
                "table": self.table,
                "year": year or None,
                "rows": len(rows),
                "detailed": int((rows["level"] == "detailed").sum()),
                "total": _employed(rows, "total"),
                "sum_of_detailed": _employed(rows, "detailed"),
            }
            for year, rows in self.frame.groupby("year")
        ]


def in_year(year: int) -> str:
    return "" if year == NO_YEAR else f" in {year}"


def _employed(rows: pd.DataFrame, level: str) -> float | None:
    employed = rows["employed"][rows["level"] == level].dropna()
    if level == "total":  # A further one is a sum that someone added below the table.
        employed = employed.head(1)
    return float(employed.sum()) if len(employed) else None


def read(rows: list[Row], name: str) -> Occupations | None:
    """None if the rows are not a table of occupations."""
    at = cells.header_at(rows, NAMES["occupation"])
    if at is None:
        return None
    header, below, year = _flat_header(rows, at)
    found = cells.columns_of(header, NAMES)
    table = next((table for role, table in TABLE_BY_MEASURE.items() if role in found), None)
    if table is None:
        return None
    if table == "39" and header != rows[at][1]:
        _check_order(header, found, name)
    body = [row for row in below if not _is_note(row[1])]
    # The table's total may have been sorted to the end, where it would be taken for a note.
    body.sort(key=lambda row: not any(map(is_total, row[1][:2])))
    sheet = find_table([(rows[at][0], header), *body], name, EXPECTED)
    occupations = Occupations(name, table, _frame(sheet, found, year or _year_in_name(name)))
    if "group" not in found:
        _assign_groups(occupations)
    _check_totals(occupations)
    return occupations


def read_benchmark(rows: list[Row], name: str) -> Occupations | None:
    """The share of women that a table of images gives for its own categories, if it does."""
    at = cells.header_at(rows, OWN_BENCHMARK)
    names = {"occupation": NAMES["occupation"], "share_women": OWN_BENCHMARK}
    if at is None or len(found := cells.columns_of(rows[at][1], names)) < len(names):
        return None
    return Occupations(name, OWN, _frame(find_table(rows, name, EXPECTED), found, NO_YEAR))


def _flat_header(rows: list[Row], at: int) -> tuple[list[str], list[Row], int | None]:
    """One row of names out of BLS's two or three, the rows below it, and the year above it."""
    first = rows[at][1]
    column = first.index(cells.columns_of(first, NAMES)["occupation"])
    further = list(takewhile(lambda row: _continues(row[1], first, column), rows[at + 1 : at + 4]))
    if not further:
        return first, rows[at + 1 :], None
    width = max(len(row) for _, row in [rows[at], *further])
    top, *layers = [row + [""] * (width - len(row)) for _, row in [rows[at], *further]]
    years = [cell.removesuffix(".0") for cell in top if YEAR.match(cell)]
    layers.insert(0, ["" if YEAR.match(cell) else cell for cell in top])
    names = layers[-1]
    for layer in reversed(layers[:-1]):
        names = _under([*layer[:column], "", *layer[column + 1 :]], names)
    names[column] = first[column]
    year = int(years[0][:4]) if years else None
    return names, rows[at + 1 + len(further) :], year


def _check_order(header: list[str], found: dict[str, str], name: str) -> None:
    """Only their places say whose earnings table 39's columns hold."""
    published = [
        "occupation",
        "employed",
        "earnings",
        "men",
        "earnings_men",
        "women",
        "earnings_women",
    ]
    places = [header.index(found[role]) for role in published if role in found]
    if places != sorted(places):
        raise UserError(
            f"The columns of {name} have been moved, so the headings Total, Men and Women may "
            "stand over the wrong ones. Use the table as downloaded, or give it one row of names: "
            "occupation, earnings, earnings_men, earnings_women."
        )


def _continues(row: list[str], header: list[str], column: int) -> bool:
    """A further row of the header names no occupation, and holds the names of measures."""
    own = row[column] if column < len(row) else ""
    words = re.search(r"total|women|median|percent", " ".join(row), re.IGNORECASE)
    return own in ("", header[column]) and bool(words)


def _under(upper: list[str], lower: list[str]) -> list[str]:
    """A merged cell holds its text in its first column, and stands over the empty ones after."""
    names, over = [], ""
    for above, name in zip(upper, lower, strict=True):
        over = above or (over if name else "")
        names.append(name if over == name else f"{over} {name}".strip())
    return names


def _is_note(row: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    return any(cell.casefold().startswith(("note:", "source:")) for cell in filled[:2])


def _year_in_name(name: str) -> int:
    years = set(YEAR.findall(name))
    return int(years.pop()) if len(years) == 1 else NO_YEAR


def _frame(sheet: Sheet, found: dict[str, str], year: int) -> pd.DataFrame:
    table = cells.Cells(sheet, found)
    table.frame = table.frame[(table.frame[list(found.values())] != "").any(axis=1)]
    frame = pd.DataFrame({"occupation": table.names("occupation")})
    frame["key"] = frame["occupation"].map(name_key)
    frame["year"] = table.years("year") if "year" in found else year
    frame["level"] = "detailed"
    frame.loc[frame["occupation"].map(is_heading), "level"] = "heading"
    if "detailed" in found:
        frame.loc[table.flags("detailed").eq(False), "level"] = "heading"
    frame.loc[frame["occupation"].map(is_total), "level"] = "total"
    frame["group"] = table.text("group").map(group_of) if "group" in found else ""
    for measure in MEASURES:
        parse = {"share_women": table.shares, "median_age": table.ages}.get(measure, table.amounts)
        frame[measure] = parse(measure) if measure in found else float("nan")
    frame = frame.drop_duplicates()
    if (again := frame.duplicated(["year", "key"])).any():
        raise UserError(
            f"{table.where(again)}: '{frame['occupation'][again].iloc[0]}' is listed twice, with "
            "different figures. If the table holds several years, it needs a column called year."
        )
    return frame.sort_index()


def _assign_groups(occupations: Occupations) -> None:
    """An occupation belongs to the last major heading above it, if the sums bear that out."""
    frame = occupations.frame
    major = frame["occupation"].map(lambda title: group_of(title, in_full=True))
    groups = major.where(major != "").groupby(frame["year"]).ffill().fillna("")
    detailed = frame["employed"].where(frame["level"] == "detailed")
    sums = detailed.groupby([frame["year"], groups]).transform("sum")
    # A filtered table sums to less; only rows that are out of their order can sum to more.
    if (sums > frame["employed"] * (1 + ROUNDING) + 5)[major != ""].any() or not _in_order(major):
        occupations.notes.append(
            f"The rows of {occupations.name} are not in the published order, so its occupations "
            "cannot be put in the five groups."
        )
    else:
        frame["group"] = groups.where(frame["level"] != "total", "")


def _in_order(major: pd.Series) -> bool:
    """Sorting by size brings the major headings together, which they never are as published."""
    return not ((major != "") & (major.shift(fill_value="") != "")).any()


def _check_totals(occupations: Occupations) -> None:
    for year, rows in occupations.frame.groupby("year"):
        total, parts = _employed(rows, "total"), _employed(rows, "detailed")
        if total and parts and abs(parts - total) > ROUNDING * total:
            occupations.notes.append(
                f"The occupations in {occupations.name}{f' for {year!s}' if year else ''} sum to "
                f"{parts:,.0f}, and its total is {total:,.0f}: "
                + ("rows are missing." if parts < total else "some rows are sums of others.")
            )
