"""Sort a researcher's tables into their own data and the reference tables to compare it with."""

import re
from collections.abc import Mapping, Sequence
from copy import deepcopy

import pandas as pd

from analysis.datasets import sources
from analysis.datasets.dataset import Dataset
from analysis.datasets.labour import ages, bls, cells
from analysis.datasets.labour.references import EXPECTED, PRESTIGE_COLUMNS, References
from analysis.datasets.sources import InputFile, TableInput
from analysis.interface import Role, Source
from foundation.tables.reader import Row, column_key

# A larger table is taken to be labels, which saves reading it a second time.
MAX_REFERENCE_BYTES = 20_000_000
MAX_REFERENCE_CELLS = 2_000_000
OWN_DATA_ROLES = ("gender", "label", "men", "gap", "age_women", "construct", "social_status")


def find_references(
    roles: Mapping[str, Role], tables: Mapping[str, TableInput], chosen: Mapping[str, str]
) -> tuple[References, list[str]]:
    """The reference tables among a kind's inputs, and their names."""
    references = References()
    usual = {role: [chosen[role]] if role in chosen else roles[role].usual_names for role in roles}
    names = [name for name, table in tables.items() if _add_if_reference(table, references, usual)]
    return references, names


def gather_references(
    data: Dataset, labour: Sequence[Source], matches: Source | None, year: int | None = None
) -> References:
    """The reference tables that came with the dataset, and those given as options."""
    references = deepcopy(data.facts.get("references", References()))
    for source in labour:
        references.read_labour_force(source.input)
    if matches:
        references.read_matches(matches.input)
    data.notes += references.notes
    if year:
        references.keep_year(year)
    return references


def _add_if_reference(
    table: TableInput, references: References, usual: Mapping[str, Sequence[str]]
) -> bool:
    """`usual` has the column names that each of the kind's roles may have."""
    if _is_too_large(table):
        return False
    if isinstance(table, pd.DataFrame) and _starts_as_labels(table, usual):
        return False
    name = sources.input_name(table)
    rows = sources.read_rows(table, [*EXPECTED, *(n for names in usual.values() for n in names)])
    if cells.find_header(rows, PRESTIGE_COLUMNS["prestige"][:1]) is not None:
        references.read_prestige(table)
        return True
    header = cells.find_header(rows, usual["category"])
    if header is not None and _is_own_data(rows[header:], usual):
        if benchmark := bls.read_benchmark(rows, name):
            references.occupations.append(benchmark)
        return False
    if references.add_labour_force(rows, name):
        return True
    if header is not None and _is_match_table(rows[header][1]):
        references.read_matches(table)
        return True
    return False


def _is_too_large(table: TableInput) -> bool:
    if isinstance(table, pd.DataFrame):
        return table.size > MAX_REFERENCE_CELLS
    path = table.path if isinstance(table, InputFile) else table
    return path.is_file() and path.stat().st_size > MAX_REFERENCE_BYTES


def _starts_as_labels(frame: pd.DataFrame, usual: Mapping[str, Sequence[str]]) -> bool:
    """Whether the header alone shows the user's own data, which saves turning it all into text."""
    header = list(map(str, frame.columns))
    columns = cells.find_columns(header, usual)
    others = {"benchmark": bls.BENCHMARK_COLUMNS, "prestige": PRESTIGE_COLUMNS["prestige"][:1]}
    if "category" not in columns or "images" in columns or cells.find_columns(header, others):
        return False
    return _is_own_data([(0, header)], usual)


def _is_own_data(rows: list[Row], usual: Mapping[str, Sequence[str]]) -> bool:
    (_, header), *body = rows
    columns = cells.find_columns(header, usual)
    by_sex = cells.find_columns(header, ages.COLUMN_NAMES)
    if "gender" in by_sex and by_sex.keys() & {"employed", "age"}:
        return False
    if "images" in columns and "women" in columns and "men" not in columns:
        # BLS table 11 also has a count and a column called Women, but that is a percentage.
        position = header.index(columns["women"])
        women = (row[position] for _, row in body if position < len(row))
        return not any(re.search(r"[.,]\d?[1-9]$|%", cell) for cell in women)
    return any(role in columns for role in OWN_DATA_ROLES)


def _is_match_table(header: list[str]) -> bool:
    keys = set(map(column_key, header)) - {""}
    return {"category", "occupation"} <= keys and (len(keys) == 2 or "confirmed" in keys)
