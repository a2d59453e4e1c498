"""How well coders agreed, from a table with a row an answer or a column a coder."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.datasets import labels, levels, parsers, ratings
from analysis.datasets.dataset import Dataset
from analysis.datasets.ratings import Ratings
from analysis.kinds.agreement import AgreementOptions, coefficients, plots, report
from analysis.kinds.agreement.coefficients import Design
from analysis.results import MAX_ROWS_LISTED, FigureSpec, Numbers, Result, TooLittleData
from foundation import names
from foundation.tables import values
from foundation.vocabulary import NON_BINARY


@dataclass(frozen=True)
class Question:
    """One question, measured on three sets of answers."""

    answers: Ratings
    counted: Numbers | None
    as_published: Numbers | None
    with_replaced: Numbers | None


def run(data: Dataset, options: AgreementOptions) -> Result:
    labels.make_long(data, options)
    labels.keep_counted(data, options, replaced=True)
    asked = ratings.read_questions(data, options)
    if (units := labels.unit_ids(data, options)) is None:
        raise data.missing_column_error("unit")
    design, counted = Design(units, labels.coder_ids(data)), ~labels.is_replaced(data)
    binary = counted & ~asked[0].equals(NON_BINARY) if asked[0].key == "gender" else counted
    for answers in asked:
        data.dropped[f"no answer for {answers.key}"] += int((counted & (answers.codes < 0)).sum())
    questions = [_measured(design, answers, counted, binary) for answers in asked]
    if has_face := _has_face(data):
        every = coefficients.overall(design, has_face)
        questions.append(Question(has_face, None, None, every))
    if not (measured := [one for one in questions if one.counted]):
        raise TooLittleData("Nothing has labels from two coders, so agreement cannot be measured.")

    result = report.result(
        [(one.answers, one.counted) for one in measured if one.counted],
        [(one.answers, one.as_published, one.with_replaced) for one in questions],
        replaced=int((~counted).sum()),
    )
    kept = [one.answers for one in measured]
    spreads = _by_groups(result, data, design, kept, options)
    if design.coders is not None:
        spreads["coder"] = _by_coder(result, data, design.coders, units, kept, options)
    _draw(result, kept, spreads)
    return result


def _measured(
    design: Design, answers: Ratings, counted: np.ndarray, binary: np.ndarray
) -> Question:
    kept = answers.restrict_to(counted)
    found = published = every = coefficients.overall(design, kept)
    if (binary != counted).any():
        two = replace(answers, offered=[one for one in answers.offered if one != NON_BINARY])
        published = coefficients.overall(design, two.restrict_to(binary))
    if (answers.codes[~counted] >= 0).any():
        every = coefficients.overall(design, answers)
    return Question(kept, found, published, every)


def _has_face(data: Dataset) -> Ratings | None:
    """Every counted label says yes, so this is a question only with the replaced answers."""
    if not (column := data.column("has_face")):
        return None
    codes, answers = data.encode(column, values.yes_or_no, parsers.check_boolean)
    return Ratings("has_face", "Human face or not", codes, ["no", "yes"]) if answers[1:] else None


def _by_groups(
    result: Result, data: Dataset, design: Design, asked: list[Ratings], options: AgreementOptions
) -> dict[str, pd.DataFrame]:
    category = data.column("category")
    tables = {}
    for column in dict.fromkeys([*filter(None, [category]), *map(data.require_column, options.by)]):
        data.progress(f"Agreement by {column}")
        groups = levels.groups(data, column, None if column == category else levels.BLANK)
        table = _stacked({one.key: coefficients.by_group(design, one, groups) for one in asked})
        if len(table):
            tables[column] = table
            result.tables[names.from_text(f"agreement by {column}")] = table
            result.shown += report.by_group(table, column, asked)
    result.numbers["by"] = {
        name: one for name, one in tables.items() if len(one) <= MAX_ROWS_LISTED
    }
    return {"category": tables[category]} if category in tables else {}


def _by_coder(
    result: Result,
    data: Dataset,
    coders: np.ndarray,
    units: np.ndarray,
    asked: list[Ratings],
    options: AgreementOptions,
) -> pd.DataFrame:
    spelt = labels.id_table(data, "coder", coders, options).to_numpy().tolist()
    named = dict(enumerate(map(" ".join, spelt)))
    table = _stacked(
        {
            one.key: coefficients.by_coder(units, coders, one)
            .rename(named)
            .reset_index(names="coder")
            for one in asked
        }
    )
    result.tables["agreement-by-coder"] = table
    result.shown += report.by_coder(table, asked)
    if len(table) <= MAX_ROWS_LISTED:
        result.numbers["by_coder"] = table
    return table


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["question"]).reset_index(level=0).reset_index(drop=True)


def _draw(result: Result, asked: list[Ratings], spreads: dict[str, pd.DataFrame]) -> None:
    measured = result.numbers["questions"]
    coefficients = {one.title: report.coefficients(measured[one.key]) for one in asked}
    result.figures["agreement"] = FigureSpec(
        f"Each coefficient of agreement, with its 95% CI. {result.summary}",
        partial(plots.coefficients, coefficients),
    )
    if small := [one for one in asked if "confusion" in measured[one.key]]:
        result.figures["agreement-confusion"] = FigureSpec(
            "When one coder gave the row’s answer, what another said of the same unit.",
            partial(plots.confusion, [(one, measured[one.key]["confusion"]) for one in small]),
        )
    enough = {by: one for by, one in spreads.items() if len(one) >= plots.FEWEST * len(asked)}
    if enough:
        result.figures["agreement-spread"] = FigureSpec(
            f"How the share of answers that agree varies by {' and by '.join(enough)}.",
            partial(plots.spread, enough, {one.key: one.title for one in asked}),
        )
