"""Tables of the labour force's age by sex, and optionally by group and year."""

import re
from dataclasses import dataclass

import pandas as pd

from analysis.datasets import parsers
from analysis.datasets.labour import cells
from analysis.datasets.labour.bls import NO_YEAR
from analysis.datasets.labour.groups import ALL, find_group, is_total
from analysis.stats.age_scales import AgeScale
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import Row, find_table
from foundation.vocabulary import FEMALE, MALE, AgeRange, parse_age_range

COLUMN_NAMES = {
    "gender": ["gender", "sex"],
    "year": ["year"],
    "group": ["group", "major_group", "industry", "occupation group", "sector"],
    "band": ["age_band", "age_group", "age_range", "band", "age"],
    "employed": ["employed_k", "employed", "total employed", "workers", "workers_k"],
    "age": ["median_age", "mean_age"],
}
EXPECTED = [name for names in COLUMN_NAMES.values() for name in names]
KEYS = ["year", "group", "gender"]
WORKING_AGE = 16
BOTH_SEXES = re.compile(r"both( sexes)?|total|all", re.IGNORECASE)


@dataclass
class AgeTable:
    name: str
    frame: pd.DataFrame
    """year, group, gender, employed (in thousands), and age or band (first year, last year)."""
    left_out: int
    """How many rows were totals, had no figure, or were in a set of bands with a missing figure."""
    has_medians: bool = False

    @property
    def has_bands(self) -> bool:
        return "band" in self.frame

    def rule(self, scale: AgeScale) -> str:
        return scale.rule_for_bands if self.has_bands else scale.rule_for_ages

    def respondents(self, group: str) -> list[float]:
        """About how many women and men the survey asked in a year. NaN if it is not known."""
        rows = self.frame[self.frame["group"] == group]
        by_year = rows.groupby(["gender", "year"])["employed"].sum(min_count=1)
        return by_year.groupby("gender").mean().tolist()

    def means(self, scale: AgeScale) -> pd.DataFrame:
        """year, group, gender and age, on the scale."""
        frame = self.frame
        if not self.has_bands:
            return frame[KEYS].assign(age=frame["age"].map(scale.of_age))
        weighted = frame["employed"] * [scale.of_band(*band) for band in frame["band"]]
        sums = frame.assign(age=weighted).groupby(KEYS, sort=False)[["age", "employed"]].sum()
        return (sums["age"] / sums["employed"]).dropna().rename("age").reset_index()


def read_ages(rows: list[Row], name: str) -> AgeTable | None:
    """Return None if the rows are not a table of age by sex."""
    header = cells.find_header(rows, COLUMN_NAMES["gender"])
    columns = {} if header is None else cells.find_columns(rows[header][1], COLUMN_NAMES)
    has_bands = {"band", "employed"} <= columns.keys()
    if not has_bands and "age" not in columns:
        return None
    table = cells.SheetCells(find_table(rows, name, EXPECTED), columns)
    frame = pd.DataFrame({"gender": table.parse("gender", _parse_gender)})
    frame["year"] = table.years("year") if "year" in columns else NO_YEAR
    frame["group"] = table.text("group").map(find_group) if "group" in columns else ""
    frame["group"] = frame["group"].replace("", ALL)
    frame["employed"] = table.amounts("employed") if "employed" in columns else float("nan")
    if has_bands:
        frame["band"] = table.parse("band", _parse_band)
    else:
        frame["age"] = table.ages("age")
    kept = frame.dropna(subset=["gender", "band" if has_bands else "age"]).drop_duplicates()
    if (repeated := kept.duplicated([*KEYS, "band"] if has_bands else KEYS)).any():
        raise UserError(
            f"{table.locate(repeated)} gives different figures for the same year, group and sex as "
            "an earlier row. Add a column called year or group to distinguish them."
        )
    if has_bands:
        kept = _drop_subtotals(kept, table)
        # A mean with one band missing would be wrong but look plausible.
        kept = kept[~kept["employed"].isna().groupby([kept[key] for key in KEYS]).transform("any")]
    # All the women or men of the labour force are over 50,000 even in thousands.
    unit = cells.per_thousand(kept["employed"] / (1 if has_bands else 10))
    has_medians = not has_bands and "median" in columns["age"].casefold()
    kept = kept.assign(employed=kept["employed"] / unit)
    return AgeTable(name, kept, len(frame) - len(kept), has_medians)


def _parse_gender(cell: str) -> str | None:
    if values.looks_like_number(cell):
        raise ValueError(f"'{cell}' is a numeric code. Write female or male")
    gender = None if BOTH_SEXES.fullmatch(cell) else parsers.parse_gender(cell)
    return gender if gender in (FEMALE, MALE) else None


def _parse_band(cell: str) -> AgeRange | None:
    """'25 to 34 years', '25-34', '65 and over', '65+', 'under 20' or one year."""
    if is_total(cell):
        return None
    if values.looks_like_number(cell):
        return int(values.number(cell)), int(values.number(cell))
    values.reject_date(cell)
    first, last = parse_age_range(cell) or (0, 0)
    if not first and (last or 0) < WORKING_AGE:
        raise ValueError(f"'{cell}' is not an age range, such as 25 to 34 or 65 and over")
    return first or WORKING_AGE, last


def _drop_subtotals(frame: pd.DataFrame, table: cells.SheetCells) -> pd.DataFrame:
    """BLS prints '25 to 54' above '25 to 34' and the rest, which would count people twice."""
    kept = []
    for _, rows in frame.groupby(KEYS):
        years = {
            row: set(range(first, 121 if last is None else last + 1))
            for row, (first, last) in rows["band"].items()
        }
        covered: set[int] = set()
        for row in sorted(years, key=lambda row: len(years[row])):
            if years[row] <= covered:
                continue
            if years[row] & covered:
                is_row = pd.Series(table.frame.index == row, table.frame.index)
                table.reject("band", is_row, "'{}' overlaps other age ranges but is not their sum")
            covered |= years[row]
            kept.append(row)
    return frame[frame.index.isin(kept)]
