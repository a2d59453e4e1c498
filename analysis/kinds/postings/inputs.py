"""Read postings' cosines from a table with columns such as cbow_50_f and cbow_50_m."""

import re

import pandas as pd

from analysis.datasets import parsers
from analysis.datasets.dataset import Dataset
from foundation.errors import UserError
from foundation.word_lists import POSTING_TESTS

FEMININE_COLUMN = re.compile(
    r"(?P<model>(?P<architecture>.+?)(?:[_ .](?P<size>\d+))?[_ .])f", re.IGNORECASE
)

Models = dict[str, dict[int, tuple[str, str]]]
"""By architecture and dimensions (0 if not given): the feminine column and the masculine."""


def find_models(data: Dataset) -> Models:
    models: Models = {}
    columns = {column.lower(): column for column in data.frame.columns}
    for match in filter(None, map(FEMININE_COLUMN.fullmatch, data.frame.columns)):
        if (masculine := columns.get(f"{match['model'].lower()}m")) is None:
            raise UserError(f"{data.source} has a column {match[0]}, but no {match['model']}m.")
        sizes = models.setdefault(match["architecture"], {})
        sizes[int(match["size"] or 0)] = match[0], masculine
    if not models:
        raise UserError(
            f"{data.source} has no cosines, which go in pairs of columns such as cbow_50_f and "
            "cbow_50_m. To compute them from the postings' text, run a postings audit."
        )
    return {name: dict(sorted(sizes.items())) for name, sizes in models.items()}


def read_cosines(data: Dataset, models: Models) -> pd.DataFrame:
    """test, id and the cosines, for the rows that every model scored."""
    columns = [column for sizes in models.values() for pair in sizes.values() for column in pair]
    rows = pd.DataFrame({column: data.numbers(column) for column in columns})
    if (out_of_range := (rows.abs() > 1.0001).any(axis=1)).any():
        raise UserError(f"{data.locate(out_of_range)}: a cosine must lie between -1 and 1.")
    test = data.column("test")
    tests = data.numbers(test) if test else pd.Series(1, rows.index)
    if (invalid := ~tests.isin(POSTING_TESTS)).any():
        raise UserError(f"{data.locate(invalid)}: the test must be a number from 1 to 6.")
    rows.insert(0, "test", tests.astype(int))
    data.ids(data.require("posting"))
    rows.insert(1, "id", data.text(data.require("posting")))
    if (repeated := rows.duplicated(["test", "id"])).any():
        raise UserError(f"{data.locate(repeated)}: this posting is already listed for this test.")
    unscored = rows[columns].isna().any(axis=1)
    data.dropped["in a test, no word known to one of the models"] += int(unscored.sum())
    return rows[~unscored.to_numpy()].reset_index(drop=True)


def read_word_cosines(table: Dataset) -> pd.DataFrame:
    column = table.require_column
    text = {name: table.text(column(name)) for name in ("architecture", "anchor", "word")}
    sizes = table.parse(column("dimensions"), parsers.parse_count, parsers.check_count, missing=0)
    return pd.DataFrame({**text, "dimensions": sizes, "cosine": table.numbers(column("cosine"))})
