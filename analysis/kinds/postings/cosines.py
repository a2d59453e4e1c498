"""Postings' cosines, from an audit or from a table with columns such as cbow_50_f."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.datasets import cells, parsers
from analysis.datasets.dataset import Data, indexed
from audits.models import Audit
from audits.postings import inputs, tables
from audits.postings.models import Posting
from foundation.errors import UserError

COLUMN = re.compile(r"(?P<model>(?P<architecture>.+?)(?:[_ .](?P<size>\d+))?[_ .])f", re.IGNORECASE)
MIN_KNOWN = 0.7

Models = dict[str, dict[int, tuple[str, str]]]
"""By architecture and dimensions (0 if not given): the feminine column and the masculine."""


@dataclass
class Stored(Data):
    """An audit's cosines stay numbers: as text, millions of them would fill the memory."""

    word_cosines: pd.DataFrame | None = None

    def numbers(self, column: str) -> pd.Series:
        return self.frame[column].astype(float)


def from_audit(audit: Audit) -> Stored:
    keys, columns = tables.kept_keys(audit), tables.cosine_columns(audit)
    tests = list(inputs.TESTS) if columns else []
    ids = np.tile(np.array(keys, object), len(tests))
    frame = pd.DataFrame({"test": np.repeat(tests, len(keys)), "id": ids, **columns})
    within = tables.word_cosines(audit)
    data = Stored(audit.name, indexed(frame, audit.name, range(2, len(frame) + 2)))
    data.word_cosines = pd.DataFrame(list(within.rows), columns=list(within.columns))
    for status, reason in [(Posting.EMPTY, "empty posting"), (Posting.REPEAT, "repeated posting")]:
        data.dropped[reason] = audit.postings.filter(status=status).count()
    data.notes = _notes(audit)
    return data


def _notes(audit: Audit) -> list[str]:
    language = inputs.word_lists(audit).language
    notes = [
        f"Postings that seem to be in {inputs.LANGUAGES[other]}, and were compared with lists in "
        f"{inputs.LANGUAGES[language]} all the same: {number:,}."
        for other, number in inputs.languages(audit).items()
        if other != language and number
    ]
    for one in audit.comparisons.defer("cosines").order_by("number"):
        if lacking := one.about["unknown_list_words"]:
            notes.append(f"{one.label} lacks these words of the lists: {', '.join(lacking)}.")
        if (known := one.about["share_known"]) < MIN_KNOWN:
            notes.append(f"{one.label} knows only {known:.0%} of the words in the postings.")
    return notes


def models_of(data: Data) -> Models:
    models: Models = {}
    columns = {column.lower(): column for column in data.frame.columns}
    for found in filter(None, map(COLUMN.fullmatch, data.frame.columns)):
        if (masculine := columns.get(f"{found['model'].lower()}m")) is None:
            raise UserError(f"{data.source} has a column {found[0]}, but no {found['model']}m.")
        sizes = models.setdefault(found["architecture"], {})
        sizes[int(found["size"] or 0)] = found[0], masculine
    if not models:
        raise UserError(
            f"{data.source} has no cosines, in pairs of columns such as cbow_50_f and cbow_50_m. "
            "To get them from the postings' text, run an audit of postings."
        )
    return {name: dict(sorted(sizes.items())) for name, sizes in models.items()}


def scored(data: Data, models: Models) -> pd.DataFrame:
    """test, id and the cosines, for the rows that every model scored."""
    columns = [column for sizes in models.values() for both in sizes.values() for column in both]
    rows = pd.DataFrame({column: data.numbers(column) for column in columns})
    if (wild := (rows.abs() > 1.0001).any(axis=1)).any():
        raise UserError(f"{data.where(wild)}: a cosine must lie between -1 and 1.")
    test = data.column("test")
    tests = data.numbers(test) if test else pd.Series(1, rows.index)
    if (strange := ~tests.isin(inputs.TESTS)).any():
        raise UserError(f"{data.where(strange)}: the test must be a number from 1 to 6.")
    rows.insert(0, "test", tests.astype(int))
    cells.check_ids(data, data.require("posting"))
    rows.insert(1, "id", data.frame[data.require("posting")])
    if (again := rows.duplicated(["test", "id"])).any():
        raise UserError(f"{data.where(again)}: this posting is already listed for this test.")
    unscored = rows[columns].isna().any(axis=1)
    data.dropped["in a test, no word known to one of the models"] += int(unscored.sum())
    return rows[~unscored.to_numpy()].reset_index(drop=True)


def word_cosines(table: Data) -> pd.DataFrame:
    text = {name: table.frame[table.named(name)] for name in ("architecture", "anchor", "word")}
    sizes = table.parsed(table.named("dimensions"), parsers.count).fillna(0).astype(int)
    return pd.DataFrame(
        {**text, "dimensions": sizes, "cosine": table.numbers(table.named("cosine"))}
    )
