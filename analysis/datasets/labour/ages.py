"""Tables of the workforce's age by sex, and perhaps by group and year."""

import re
from dataclasses import dataclass

import pandas as pd

from analysis.datasets import parsers
from analysis.datasets.labour import cells
from analysis.datasets.labour.bls import NO_YEAR
from analysis.datasets.labour.groups import ALL, group_of, is_total
from analysis.datasets.parsers import Band
from analysis.stats.age_scales import AgeScale
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import Row, find_table

NAMES = {
    "gender": ["gender", "sex"],
    "year": ["year"],
    "group": ["group", "major_group", "industry", "occupation group", "sector"],
    "band": ["age_band", "age_group", "age_range", "band", "age"],
    "employed": ["employed_k", "employed", "total employed", "workers", "workers_k"],
    "age": ["median_age", "mean_age"],
}
EXPECTED = [name for names in NAMES.values() for name in names]
CELL = ["year", "group", "gender"]
WORKING_AGE = 16
BOTH = re.compile(r"both( sexes)?|total|all", re.IGNORECASE)


@dataclass
class Ages:
    name: str
    frame: pd.DataFrame
    """year, group and gender; then either age, or band (first year, last year) and employed."""
    left_out: int
    """Rows that are totals of others, or lack a figure, or whose fellow bands do."""

    @property
    def in_bands(self) -> bool:
        return "band" in self.frame

    def rule(self, scale: AgeScale) -> str:
        return scale.rule_for_bands if self.in_bands else scale.rule_for_ages

    def means(self, scale: AgeScale) -> pd.DataFrame:
        """year, group, gender and age, on the scale."""
        frame = self.frame
        if not self.in_bands:
            return frame.assign(age=frame["age"].map(scale.of_age))
        weighted = frame["employed"] * [scale.of_band(*band) for band in frame["band"]]
        sums = frame.assign(age=weighted).groupby(CELL, sort=False)[["age", "employed"]].sum()
        return (sums["age"] / sums["employed"]).dropna().rename("age").reset_index()


def read(rows: list[Row], name: str) -> Ages | None:
    """None if the rows are not such a table."""
    at = cells.header_at(rows, NAMES["gender"])
    found = {} if at is None else cells.columns_of(rows[at][1], NAMES)
    in_bands = {"band", "employed"} <= found.keys()
    if not in_bands and "age" not in found:
        return None
    table = cells.Cells(find_table(rows, name, EXPECTED), found)
    frame = pd.DataFrame({"gender": table.parsed("gender", _gender)})
    frame["year"] = table.years("year") if "year" in found else NO_YEAR
    frame["group"] = table.text("group").map(group_of).replace("", ALL) if "group" in found else ALL
    if in_bands:
        frame["band"], frame["employed"] = table.parsed("band", band), table.amounts("employed")
    else:
        frame["age"] = table.ages("age")
    kept = frame.dropna(subset=["gender", "band" if in_bands else "age"]).drop_duplicates()
    if (again := kept.duplicated([*CELL, "band"] if in_bands else CELL)).any():
        raise UserError(
            f"{table.where(again)} gives other figures for the same year, group and sex as an "
            "earlier row. Tell them apart by a column called year or group."
        )
    if in_bands:
        kept = _without_sums(kept, table)
        # Without one of its bands a mean would be wrong, and would not look it.
        kept = kept[~kept["employed"].isna().groupby([kept[one] for one in CELL]).transform("any")]
    return Ages(name, kept, len(frame) - len(kept))


def _gender(cell: str) -> str | None:
    if values.looks_like_number(cell):
        raise ValueError(f"'{cell}' is a code. Write female and male")
    gender = None if BOTH.fullmatch(cell) else parsers.gender(cell)
    return gender if gender in (parsers.FEMALE, parsers.MALE) else None


def band(cell: str) -> Band | None:
    """'25 to 34 years', '25-34', '65 and over', '65+', 'under 20' or one year."""
    if is_total(cell):
        return None
    if values.looks_like_number(cell):
        return int(values.number(cell)), int(values.number(cell))
    values.refuse_date(cell)
    first, last = parsers.band(cell) or (0, 0)
    if not first and (last or 0) < WORKING_AGE:
        raise ValueError(f"'{cell}' is not a band of ages, such as 25 to 34 or 65 and over")
    return first or WORKING_AGE, last


def _without_sums(frame: pd.DataFrame, table: cells.Cells) -> pd.DataFrame:
    """BLS prints '25 to 54' above '25 to 34' and the rest, which would count people twice."""
    kept = []
    for _, rows in frame.groupby(CELL):
        years = {
            row: set(range(a, 121 if b is None else b + 1)) for row, (a, b) in rows["band"].items()
        }
        taken: set[int] = set()
        for row in sorted(years, key=lambda row: len(years[row])):
            if years[row] <= taken:
                continue
            if years[row] & taken:
                here = pd.Series(table.frame.index == row, table.frame.index)
                table.refuse("band", here, "'{}' overlaps other bands, and is not their sum")
            taken |= years[row]
            kept.append(row)
    return frame[frame.index.isin(kept)]
