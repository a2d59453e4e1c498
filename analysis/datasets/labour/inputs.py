"""Sort a researcher's files into their own data and the tables to compare it with."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from analysis.datasets import dataset as tables
from analysis.datasets.dataset import Data
from analysis.datasets.labour import ages, bls, cells
from analysis.datasets.labour.references import EXPECTED, PRESTIGE_NAMES, References
from analysis.datasets.labour.settings import ReferenceSettings
from analysis.interface import Role, Source
from foundation.tables.reader import Row, column_key, read_rows

LARGEST_REFERENCE = 20_000_000
"""Bytes. A larger file is taken for labels without being read a second time to find out."""
OWN_ROLES = ("gender", "label", "men", "gap", "age_women", "construct", "social_status")


@dataclass
class Inputs(Data):
    references: References = field(default_factory=References)


def from_files(
    paths: Sequence[Path], roles: Mapping[str, Role], chosen: Mapping[str, str]
) -> Inputs:
    references = References()
    own = [path for path in paths if not _taken(path, references, roles, chosen)]
    data = tables.from_files(own, roles, chosen, mixed=True) if own else Data("", pd.DataFrame())
    data.source = ", ".join(path.name for path in paths)
    return Inputs(**vars(data), references=references)


def references_of(data: Data, settings: ReferenceSettings) -> References:
    references = references_named(data, settings.bls, settings.matches)
    if settings.year:
        references.keep_year(settings.year)
    return references


def references_named(data: Data, labour: Sequence[Source], matches: Source | None) -> References:
    """Those among the files, and these."""
    references = data.references.copy() if isinstance(data, Inputs) else References()
    for source in labour:
        references.read_labour_force(source.file)
    if matches:
        references.read_matches(matches.file)
    data.notes += references.notes
    return references


def _taken(
    path: Path, references: References, roles: Mapping[str, Role], chosen: Mapping[str, str]
) -> bool:
    """Add the file to the references if it is one."""
    if path.is_file() and path.stat().st_size > LARGEST_REFERENCE:
        return False
    usual = {role: [chosen[role]] if role in chosen else roles[role].usual_names for role in roles}
    rows = read_rows(path, [*EXPECTED, *(name for names in usual.values() for name in names)])
    if cells.header_at(rows, PRESTIGE_NAMES["prestige"][:1]) is not None:
        references.read_prestige(path)
        return True
    at = cells.header_at(rows, usual["category"])
    if at is not None and _is_own(rows, at, usual):
        if benchmark := bls.read_benchmark(rows, path.name):
            references.occupations.append(benchmark)
        return False
    if references.add_labour_force(rows, path.name):
        return True
    if at is not None and _are_matches(rows[at][1]):
        references.read_matches(path)
        return True
    return False


def _is_own(rows: list[Row], at: int, usual: Mapping[str, Sequence[str]]) -> bool:
    found = cells.columns_of(rows[at][1], usual)
    by_sex = cells.columns_of(rows[at][1], ages.NAMES)
    if "gender" in by_sex and by_sex.keys() & {"employed", "age"}:
        return False
    if "images" in found and "women" in found and "men" not in found:
        # BLS's own table has a count and a column Women too, but that one is a percentage.
        column = rows[at][1].index(found["women"])
        given = (row[column] for _, row in rows[at + 1 :] if column < len(row))
        return not any(re.search(r"[.,]\d?[1-9]$|%", cell) for cell in given)
    return any(role in found for role in OWN_ROLES)


def _are_matches(header: list[str]) -> bool:
    keys = set(map(column_key, header)) - {""}
    return {"category", "occupation"} <= keys and (len(keys) == 2 or "confirmed" in keys)
