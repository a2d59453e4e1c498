"""How well coders agreed, from a table with a row an answer or a column a coder."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from analysis import cells, labels, levels, ratings
from analysis.data import Data
from analysis.kinds.agreement import AgreementSettings, drawings, measuring, showing
from analysis.kinds.agreement.measuring import Design
from analysis.labels import from_study, pack_arguments
from analysis.ratings import Ratings
from analysis.results import MOST_ROWS_LISTED, Drawing, Numbers, Result, TooLittleData
from annotation.scheme import NON_BINARY
from foundation import names
from foundation.tables import values

__all__ = ["from_study", "pack_arguments", "run"]


@dataclass(frozen=True)
class Question:
    """One question, measured on three sets of answers."""

    answers: Ratings
    counted: Numbers | None
    as_published: Numbers | None
    with_replaced: Numbers | None


def run(data: Data, settings: AgreementSettings) -> Result:
    labels.make_long(data, settings)
    labels.keep_what_counts(data, settings, replaced=True)
    asked = ratings.all_in(data, settings)
    if (units := labels.units(data, settings)) is None:
        raise data.missing("unit")
    design, counted = Design(units, labels.coders(data)), ~labels.were_replaced(data)
    binary = counted & ~asked[0].gave(NON_BINARY) if asked[0].key == "gender" else counted
    for answers in asked:
        data.dropped[f"no answer for {answers.key}"] += int((counted & (answers.codes < 0)).sum())
    questions = [_measured(design, answers, counted, binary) for answers in asked]
    if has_face := _has_face(data):
        every = measuring.overall(design, has_face)
        questions.append(Question(has_face, None, None, every))
    if not (measured := [one for one in questions if one.counted]):
        raise TooLittleData("Nothing has labels from two coders, so agreement cannot be measured.")

    result = showing.result(
        [(one.answers, one.counted) for one in measured if one.counted],
        [(one.answers, one.as_published, one.with_replaced) for one in questions],
        replaced=int((~counted).sum()),
    )
    kept = [one.answers for one in measured]
    spreads = _by_groups(result, data, design, kept, settings)
    if design.coders is not None:
        spreads["coder"] = _by_coder(result, data, design.coders, units, kept, settings)
    _draw(result, kept, spreads)
    return result


def _measured(
    design: Design, answers: Ratings, counted: np.ndarray, binary: np.ndarray
) -> Question:
    kept = answers.within(counted)
    found = published = every = measuring.overall(design, kept)
    if (binary != counted).any():
        two = replace(answers, offered=[one for one in answers.offered if one != NON_BINARY])
        published = measuring.overall(design, two.within(binary))
    if (answers.codes[~counted] >= 0).any():
        every = measuring.overall(design, answers)
    return Question(kept, found, published, every)


def _has_face(data: Data) -> Ratings | None:
    """Every counted label says yes, so this is a question only with the replaced answers."""
    if not (column := data.column("has_face")):
        return None
    codes, found = cells.coded(data, column, lambda cell: "yes" if values.yes_or_no(cell) else "no")
    return Ratings("has_face", "Human face or not", codes, found) if len(found) > 1 else None


def _by_groups(
    result: Result, data: Data, design: Design, asked: list[Ratings], settings: AgreementSettings
) -> dict[str, pd.DataFrame]:
    category = data.column("category")
    tables = {}
    for column in dict.fromkeys([*filter(None, [category]), *map(data.named, settings.by)]):
        data.step(f"Agreement by {column}")
        groups = levels.groups(data, column, None if column == category else levels.BLANK)
        table = _stacked({one.key: measuring.by_group(design, one, groups) for one in asked})
        if len(table):
            tables[column] = table
            result.tables[names.from_text(f"agreement by {column}")] = table
            result.shown += showing.by_group(table, column, asked)
    result.numbers["by"] = {
        name: one for name, one in tables.items() if len(one) <= MOST_ROWS_LISTED
    }
    return {"category": tables[category]} if category in tables else {}


def _by_coder(
    result: Result,
    data: Data,
    coders: np.ndarray,
    units: np.ndarray,
    asked: list[Ratings],
    settings: AgreementSettings,
) -> pd.DataFrame:
    spelt = labels.names(data, "coder", coders, settings).to_numpy().tolist()
    named = dict(enumerate(map(" ".join, spelt)))
    table = _stacked(
        {
            one.key: measuring.by_coder(units, coders, one).rename(named).reset_index(names="coder")
            for one in asked
        }
    )
    result.tables["agreement-by-coder"] = table
    result.shown += showing.by_coder(table, asked)
    if len(table) <= MOST_ROWS_LISTED:
        result.numbers["by_coder"] = table
    return table


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["question"]).reset_index(level=0).reset_index(drop=True)


def _draw(result: Result, asked: list[Ratings], spreads: dict[str, pd.DataFrame]) -> None:
    measured = result.numbers["questions"]
    coefficients = {one.title: showing.coefficients(measured[one.key]) for one in asked}
    result.figures["agreement"] = Drawing(
        f"Each coefficient of agreement, with its 95% interval. {result.summary}",
        partial(drawings.coefficients, coefficients),
    )
    if small := [one for one in asked if "confusion" in measured[one.key]]:
        result.figures["agreement-confusion"] = Drawing(
            "When one coder gave the row’s answer, what another said of the same unit.",
            partial(drawings.confusion, [(one, measured[one.key]["confusion"]) for one in small]),
        )
    enough = {by: one for by, one in spreads.items() if len(one) >= drawings.FEWEST * len(asked)}
    if enough:
        result.figures["agreement-spread"] = Drawing(
            f"How the share of answers that agree varies by {' and by '.join(enough)}.",
            partial(drawings.spread, enough, {one.key: one.title for one in asked}),
        )
