"""The reference tables that images are compared with: labour force, prestige and matches."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.datasets.labour import ages, bls, cells, matcher
from analysis.datasets.labour.ages import AgeTable
from analysis.datasets.labour.bls import OccupationTable
from analysis.datasets.labour.matcher import LABOUR_FORCE, PRESTIGE, Decision, Matching, name_key
from analysis.datasets.sources import TableInput, input_name, read_rows
from analysis.stats.age_scales import AgeScale
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.header_detection import NOTE
from foundation.tables.reader import Row, find_table
from foundation.vocabulary import FEMALE, MALE

PRESTIGE_COLUMNS = {
    "occupation": ["OPR Job Title", "job title", "occupation", "title", "category"],
    "prestige": ["OPR Job Rating", "prestige", "prestige_score", "rating", "score"],
}
MATCH_COLUMNS = {
    "category": ["category", "social_category", "search_term"],
    "occupation": ["occupation", "bls_occupation", "match"],
    "confirmed": ["confirmed"],
    "source": ["source"],
}
EXPECTED = [
    *bls.EXPECTED,
    *ages.EXPECTED,
    *(name for names in (*PRESTIGE_COLUMNS.values(), *MATCH_COLUMNS.values()) for name in names),
]
COMPARED_MEASURES = ("share_women", "median_age", bls.A_BAND)
CHECK_MARKS = {"x", "ok", "✓", "✔"}


@dataclass
class References:
    occupations: list[OccupationTable] = field(default_factory=list)
    ages: list[AgeTable] = field(default_factory=list)
    prestige: pd.DataFrame | None = None
    """occupation, key and prestige."""
    decisions: list[Decision] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_labour_force(self, rows: list[Row], name: str) -> bool:
        """Return False if the rows are not a labour force table."""
        if by_sex := ages.read_ages(rows, name):
            self.ages.append(by_sex)
        elif table := bls.read_occupations(rows, name):
            self.occupations.append(table)
            self.notes += table.notes
        return bool(by_sex or table)

    def read_labour_force(self, source: TableInput) -> None:
        name = input_name(source)
        if not self.add_labour_force(read_rows(source, EXPECTED), name):
            raise UserError(
                f"{name} is not a table of the labour force. Give BLS table 11, 11b or 39; a table "
                "of occupation with percent_women, median_age or earnings; or a table of gender "
                "with either age_band and employed, or median_age."
            )

    def read_prestige(self, source: TableInput) -> None:
        table = _read_cells(source, PRESTIGE_COLUMNS, "prestige ratings")
        titles = table.text("occupation")
        frame = pd.DataFrame({"occupation": titles, "prestige": table.numbers("prestige")})
        # A title is repeated for each code that it has.
        frame = frame[titles != ""].dropna().drop_duplicates()
        by_key = frame.groupby(frame["occupation"].map(name_key).rename("key"))
        self.prestige = by_key.agg({"occupation": "first", "prestige": "mean"}).reset_index()

    def read_matches(self, source: TableInput) -> None:
        """Without a column `confirmed`, every row is confirmed. With one, a blank is undecided."""
        table = _read_cells(source, MATCH_COLUMNS, "matches")
        confirmed = pd.Series(True, table.frame.index, dtype=object)
        if "confirmed" in table.columns:
            confirmed = table.parse("confirmed", _parse_confirmed)
        sources = pd.Series("", table.frame.index)
        if "source" in table.columns:  # In a user's own table it may mean something else.
            given = table.text("source").str.casefold()
            sources = given.where(given.isin([LABOUR_FORCE, PRESTIGE]), "")
        columns = table.names("category"), table.text("occupation"), confirmed, sources
        decisions = [
            Decision(category, occupation, bool(answer) if pd.notna(answer) else None, titles)
            for category, occupation, answer, titles in zip(*columns, strict=True)
        ]
        self.decisions = matcher.merge_decisions(self.decisions, decisions)

    def keep_year(self, year: int) -> None:
        tables: list[OccupationTable | AgeTable] = [*self.occupations, *self.ages]
        years = sorted({y for table in tables for y in table.frame["year"]} - {bls.NO_YEAR})
        if years and year not in years:
            raise UserError(f"The tables have no year {year}, only {', '.join(map(str, years))}.")
        for table in tables:
            table.frame = table.frame[table.frame["year"].isin([year, bls.NO_YEAR])]
        self.occupations = [table for table in self.occupations if len(table.frame)]
        self.ages = [table for table in self.ages if len(table.frame)]

    def rows_with(self, measure: str) -> pd.DataFrame:
        """Every row, suppressed or not, of the years in which a table gives this measure."""
        parts = []
        for table in self.occupations:
            frame = table.frame
            if (is_given := frame[measure].notna().to_numpy()).any():
                years = frame["year"].to_numpy()
                rows = frame[np.isin(years, years[is_given])].sort_values("year", kind="stable")
                parts.append(rows.assign(file=table.name))
        if not parts:
            columns = ["year", "occupation", "key", "level", "group", "employed", measure]
            return pd.DataFrame(columns=columns)
        if len(parts) == 1:
            return parts[0].reset_index(drop=True)
        rows = pd.concat(parts, ignore_index=True).drop_duplicates(["year", "key", measure])
        if (repeated := rows.duplicated(["year", "key"], keep=False)).any():
            first = rows[repeated].iloc[0]
            raise UserError(
                f"{' and '.join(rows['file'][repeated].unique())} give different figures for "
                f"'{first['occupation']}' in the same year. Give one of them, or, if their years "
                "differ, put the year in each file's name."
            )
        return rows

    def latest(self, measure: str) -> pd.DataFrame:
        rows = self.rows_with(measure)
        return rows[rows["year"] == rows["year"].max()] if len(rows) else rows

    def age_gaps(self, scale: AgeScale) -> pd.DataFrame:
        """year, group, women, men and gap (men minus women), on the scale."""
        means = pd.concat([table.means(scale) for table in self.ages]).drop_duplicates()
        if means.duplicated(ages.KEYS).any():
            names = " and ".join(table.name for table in self.ages)
            raise UserError(f"{names} give different ages for the same year and group. Give one.")
        wide = means.pivot(index=["year", "group"], columns="gender", values="age")
        gaps = wide.reindex(columns=[FEMALE, MALE]).dropna().set_axis(["women", "men"], axis=1)
        return gaps.assign(gap=gaps["men"] - gaps["women"]).sort_index().reset_index()

    def groups(self) -> dict[str, str]:
        """Each occupation's group, by its key; where years differ, the latest."""
        rows = pd.concat(table.frame for table in self.occupations)
        rows = rows.query("group != ''").sort_values("year", kind="stable")
        return dict(zip(rows["key"], rows["group"], strict=True))

    def titles(self) -> list[str]:
        """The titles of each measure's latest year, which excludes discontinued ones."""
        if not self.occupations:
            return []
        rows = pd.concat(table.frame for table in self.occupations)
        years = [rows["year"][rows[name].notna()].max() for name in COMPARED_MEASURES]
        return list_titles(rows[rows["year"].isin([*years, rows["year"].max(), bls.NO_YEAR])])


def list_titles(rows: pd.DataFrame) -> list[str]:
    return rows["occupation"][rows["level"] != "total"].unique().tolist()


def join_matches(matching: Matching, rows: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    """One row per category and year. Several occupations are averaged, weighted by workers.

    If `employed` is among the measures, it is summed.
    """
    pairs = pd.DataFrame(matching.pairs(), columns=["category", "key"])
    columns = list(dict.fromkeys(["key", "year", "occupation", "employed", *measures]))
    joined = pairs.merge(rows.loc[rows[measures[0]].notna(), columns], on="key")
    joined = joined.sort_values(["category", "year", "occupation"], ignore_index=True)
    is_first = ~joined.duplicated(["category", "year"]).to_numpy()
    cells, size = is_first.cumsum() - 1, int(is_first.sum())
    pooled = joined.loc[is_first, ["category", "year", "occupation"]].reset_index(drop=True)
    if size < len(joined):
        pooled["occupation"] = joined["occupation"].groupby(cells).agg("; ".join)
    weights = np.nan_to_num(joined["employed"].to_numpy(float), nan=1).clip(0.5)
    for measure in measures:
        figures = joined[measure].to_numpy(float)
        own = np.where(np.isnan(figures), 0, weights)
        totals = np.bincount(cells, own, size)
        shares = own / np.where(totals > 0, totals, 1)[cells]
        parts = own if measure == "employed" else np.nan_to_num(figures) * shares
        pooled[measure] = np.where(totals > 0, np.bincount(cells, parts, size), np.nan)
    return pooled


def read_percent_women(path: Path, titles: list[str]) -> list[float]:
    """For planning an audit. Titles must match by name, since a wrong guess would cost money."""
    references = References()
    references.read_labour_force(path)
    if (labour := references.latest("share_women")).empty:
        raise UserError(f"{path.name} has no share of women by occupation. Give BLS table 11.")
    matching = matcher.match_categories(dict.fromkeys(titles), list_titles(labour))
    shares = join_matches(matching, labour, ["share_women"]).set_index("category")["share_women"]
    for title in titles:
        if title not in shares:
            near = [match.occupation for match in matching.by_category[title] if not match.is_used]
            raise UserError(
                f"{path.name} gives no share of women for '{title}'. In the document, give that "
                f"occupation a bls_title{f', such as {near[0]!r}' if near else ''}."
            )
    return [round(100 * float(shares[title]), 6) for title in titles]


def _read_cells(source: TableInput, names: dict[str, list[str]], contents: str) -> cells.SheetCells:
    """The first two roles in `names` are required."""
    expected = [name for usual in names.values() for name in usual]
    rows = read_rows(source, expected)
    sheet = find_table(rows, input_name(source), expected)
    # A trailing row with only its first cell is not a footnote here, but a category with no match.
    trailing = {number for number in sheet.notes if number > sheet.rows[-1][0]}
    for number, row in rows:
        if number in trailing and not NOTE.match(first_cell := next(filter(None, row))):
            sheet.rows.append((number, [first_cell, *[""] * (len(sheet.columns) - 1)]))
    columns = cells.find_columns(sheet.columns, names)
    first, second = list(names)[:2]
    if not {first, second} <= columns.keys():
        raise UserError(
            f"{sheet.name} is not a table of {contents}, which needs the columns {first} and "
            f"{second}. Its columns are: {', '.join(sheet.columns)}."
        )
    return cells.SheetCells(sheet, columns)


def _parse_confirmed(cell: str) -> bool:
    return cell.casefold() in CHECK_MARKS or values.parse_boolean(cell)
