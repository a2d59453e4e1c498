"""What images are compared with: the tables that a researcher gives beside them."""

from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.datasets.labour import ages, bls, cells
from analysis.datasets.labour.ages import Ages
from analysis.datasets.labour.bls import Occupations
from analysis.datasets.labour.matcher import (
    LABOUR_FORCE,
    PRESTIGE,
    Decision,
    Matching,
    name_key,
    replaced,
)
from analysis.datasets.parsers import FEMALE, MALE
from analysis.stats.age_scales import AgeScale
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.header_detection import NOTE
from foundation.tables.reader import Row, read_rows, read_table

PRESTIGE_NAMES = {
    "occupation": ["OPR Job Title", "job title", "occupation", "title", "category"],
    "prestige": ["OPR Job Rating", "prestige", "prestige_score", "rating", "score"],
}
MATCH_NAMES = {
    "category": ["category", "social_category", "search_term"],
    "occupation": ["occupation", "bls_occupation", "match"],
    "confirmed": ["confirmed"],
    "source": ["source"],
}
EXPECTED = [
    *bls.EXPECTED,
    *ages.EXPECTED,
    *(name for names in (*PRESTIGE_NAMES.values(), *MATCH_NAMES.values()) for name in names),
]
COMPARED = ("share_women", "median_age")
TICKS = {"x", "ok", "✓", "✔"}


@dataclass
class References:
    occupations: list[Occupations] = field(default_factory=list)
    ages: list[Ages] = field(default_factory=list)
    prestige: pd.DataFrame | None = None
    """occupation, key and prestige."""
    decisions: list[Decision] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def copy(self) -> "References":
        return deepcopy(self)

    def add_labour_force(self, rows: list[Row], name: str) -> bool:
        """False if the rows are no table of the labour force."""
        if by_sex := ages.read(rows, name):
            self.ages.append(by_sex)
        elif table := bls.read(rows, name):
            self.occupations.append(table)
            self.notes += table.notes
        return bool(by_sex or table)

    def read_labour_force(self, path: Path) -> None:
        rows = read_rows(path, EXPECTED)
        if not self.add_labour_force(rows, path.name):
            raise UserError(
                f"{path.name} is not a table of the labour force. That is BLS table 11, 11b or 39; "
                "or a table of occupation with percent_women, median_age or earnings; or one of "
                "gender with age_band and employed, or with median_age."
            )

    def read_prestige(self, path: Path) -> None:
        table = _cells(path, PRESTIGE_NAMES, "prestige ratings")
        frame = pd.DataFrame(
            {"occupation": table.text("occupation"), "prestige": table.numbers("prestige")}
        )
        # A title is repeated for each code that it has.
        frame = frame[frame["occupation"] != ""].dropna().drop_duplicates()
        by_key = frame.groupby(frame["occupation"].map(name_key).rename("key"))
        self.prestige = by_key.agg({"occupation": "first", "prestige": "mean"}).reset_index()

    def read_matches(self, path: Path) -> None:
        """Without a column `confirmed` every row is; with one, an empty cell confirms nothing."""
        table = _cells(path, MATCH_NAMES, "matches")
        confirmed = pd.Series(True, table.frame.index, dtype=object)
        if "confirmed" in table.columns:
            confirmed = table.parsed("confirmed", _ticked)
        sources = pd.Series("", table.frame.index)
        if "source" in table.columns:  # In someone's own table it may mean something else.
            given = table.text("source").str.casefold()
            sources = given.where(given.isin([LABOUR_FORCE, PRESTIGE]), "")
        columns = table.names("category"), table.text("occupation"), confirmed, sources
        read = [
            Decision(category, occupation, bool(said) if pd.notna(said) else None, source)
            for category, occupation, said, source in zip(*columns, strict=True)
        ]
        self.decisions = replaced(self.decisions, read)

    def keep_year(self, year: int) -> None:
        tables: list[Occupations | Ages] = [*self.occupations, *self.ages]
        years = sorted({one for table in tables for one in table.frame["year"]} - {bls.NO_YEAR})
        if years and year not in years:
            raise UserError(f"The tables have no year {year}, only {', '.join(map(str, years))}.")
        for table in tables:
            table.frame = table.frame[table.frame["year"].isin([year, bls.NO_YEAR])]
        self.occupations = [table for table in self.occupations if len(table.frame)]
        self.ages = [table for table in self.ages if len(table.frame)]

    def having(self, measure: str) -> pd.DataFrame:
        """Every row, suppressed or not, of the years in which a table gives this measure."""
        parts = [
            rows.assign(file=table.name)
            for table in self.occupations
            for _, rows in table.frame.groupby("year")
            if rows[measure].notna().any()
        ]
        if not parts:
            return pd.DataFrame(columns=["year", "occupation", "key", "level", "group", measure])
        rows = pd.concat(parts, ignore_index=True).drop_duplicates(["year", "key", measure])
        if (again := rows.duplicated(["year", "key"], keep=False)).any():
            first = rows[again].iloc[0]
            raise UserError(
                f"{' and '.join(rows['file'][again].unique())} give different figures for "
                f"'{first['occupation']}' in the same year. Give one of them, or, if their years "
                "differ, put the year in each file's name."
            )
        return rows

    def latest(self, measure: str) -> pd.DataFrame:
        rows = self.having(measure)
        return rows[rows["year"] == rows["year"].max()]

    def age_gaps(self, scale: AgeScale) -> pd.DataFrame:
        """year, group, women, men and gap (men minus women), on the scale."""
        means = pd.concat([table.means(scale) for table in self.ages]).drop_duplicates()
        if means.duplicated(ages.CELL).any():
            names = " and ".join(table.name for table in self.ages)
            raise UserError(f"{names} give different ages for the same year and group. Give one.")
        women, men = (
            means[means["gender"] == gender].drop(columns="gender").rename(columns={"age": name})
            for gender, name in ((FEMALE, "women"), (MALE, "men"))
        )
        gaps = women.merge(men, on=["year", "group"])[["year", "group", "women", "men"]]
        return gaps.assign(gap=gaps["men"] - gaps["women"]).sort_values(["year", "group"])

    def groups(self) -> dict[str, str]:
        """Each occupation's group, by its key; where years differ, the latest."""
        frames = [table.frame[["year", "key", "group"]] for table in self.occupations]
        if not frames:
            return {}
        rows = pd.concat(frames).query("group != ''").sort_values("year", kind="stable")
        return dict(zip(rows["key"], rows["group"], strict=True))

    def titles(self) -> list[str]:
        """Those of each measure's latest year. A title that was given up has no figure there."""
        if not self.occupations:
            return []
        rows = pd.concat(table.frame for table in self.occupations)
        years = [rows["year"][rows[name].notna()].max() for name in COMPARED]
        return titles_of(rows[rows["year"].isin([*years, rows["year"].max(), bls.NO_YEAR])])


def titles_of(rows: pd.DataFrame) -> list[str]:
    return rows["occupation"][rows["level"] != "total"].unique().tolist()


def matched(matching: Matching, rows: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    """A row a category and year. Several occupations are pooled by their numbers of workers."""
    pairs = pd.DataFrame(matching.pairs(), columns=["category", "key"])
    joined = pairs.merge(rows, on="key").dropna(subset=measures[:1]).sort_values("occupation")
    cell = [joined["category"], joined["year"]]
    weights = joined["employed"].fillna(1).clip(lower=0.5) if len(joined) else 1
    pooled = joined.groupby(cell)["occupation"].agg("; ".join).to_frame()
    for measure in measures:
        figures = joined[measure].astype(float)
        share = figures.notna() * weights
        share /= share.groupby(cell).transform("sum").replace(0, np.nan)
        pooled[measure] = (figures * share).groupby(cell).sum(min_count=1)
    return pooled.reset_index()


def _cells(path: Path, names: dict[str, list[str]], what: str) -> cells.Cells:
    expected = [name for usual in names.values() for name in usual]
    sheet = read_table(path, expected)
    if sheet.notes:  # A last row with only its first cell is data here: a category with no match.
        below = {at for at in sheet.notes if at > sheet.rows[-1][0]}
        lone = [(at, [*filter(None, row)]) for at, row in read_rows(path, expected) if at in below]
        width = len(sheet.columns)
        sheet.rows.extend(
            (at, [row[0], *[""] * (width - 1)]) for at, row in lone if not NOTE.match(row[0])
        )
    found = cells.columns_of(sheet.columns, names)
    first, second = list(names)[:2]
    if not {first, second} <= found.keys():
        raise UserError(
            f"{path.name} is not a table of {what}, which has the columns {first} and {second}. "
            f"Its columns are: {', '.join(sheet.columns)}."
        )
    return cells.Cells(sheet, found)


def _ticked(cell: str) -> bool:
    return cell.casefold() in TICKS or values.yes_or_no(cell)
