"""How well coders agreed, from a table with one row per answer or one column per coder."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.datasets import labels, levels, parsers, ratings
from analysis.datasets.dataset import Dataset
from analysis.datasets.ratings import Ratings
from analysis.kinds.agreement import AgreementOptions, coefficients, plots, report
from analysis.kinds.agreement.coefficients import Design
from analysis.results import MAX_ROWS_LISTED, Numbers, Result, TooLittleData
from foundation import names
from foundation.tables import values
from foundation.vocabulary import NON_BINARY


@dataclass(frozen=True)
class Measurement:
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
    questions = [_measure(design, answers, counted, binary) for answers in asked]
    if has_face := _read_has_face(data):
        every = coefficients.measure(design, has_face)
        questions.append(Measurement(has_face, None, None, every))
    if not (measured := [question for question in questions if question.counted]):
        raise TooLittleData("Nothing has labels from two coders, so agreement cannot be measured.")

    result = report.build_result(
        [(question.answers, question.counted) for question in measured if question.counted],
        [
            (question.answers, question.as_published, question.with_replaced)
            for question in questions
        ],
        replaced=int((~counted).sum()),
    )
    rated = [question.answers for question in measured]
    spreads = _add_groups(result, data, design, rated, options)
    if design.coders is not None:
        spreads["coder"] = _add_coders(result, data, design.coders, units, rated, options)
    _add_figures(result, rated, spreads)
    return result


def _measure(
    design: Design, answers: Ratings, counted: np.ndarray, binary: np.ndarray
) -> Measurement:
    kept = answers.restrict_to(counted)
    on_counted = published = with_replaced = coefficients.measure(design, kept)
    if (binary != counted).any():
        binary_answers = replace(
            answers, offered=[category for category in answers.offered if category != NON_BINARY]
        )
        published = coefficients.measure(design, binary_answers.restrict_to(binary))
    if (answers.codes[~counted] >= 0).any():
        with_replaced = coefficients.measure(design, answers)
    return Measurement(kept, on_counted, published, with_replaced)


def _read_has_face(data: Dataset) -> Ratings | None:
    """Every counted label says yes, so this is a question only with the replaced answers."""
    if not (column := data.column("has_face")):
        return None
    codes, answers = data.encode(column, values.yes_or_no, parsers.check_boolean)
    return Ratings("has_face", "Human face or not", codes, ["no", "yes"]) if answers[1:] else None


def _add_groups(
    result: Result,
    data: Dataset,
    design: Design,
    questions: list[Ratings],
    options: AgreementOptions,
) -> dict[str, pd.DataFrame]:
    category = data.column("category")
    tables = {}
    for column in dict.fromkeys([*filter(None, [category]), *map(data.require_column, options.by)]):
        data.progress(f"Agreement by {column}")
        groups = levels.groups(data, column, None if column == category else levels.BLANK)
        table = _stack(
            {
                question.key: coefficients.measure_by_group(design, question, groups)
                for question in questions
            }
        )
        if len(table):
            tables[column] = table
            result.tables[names.from_text(f"agreement by {column}")] = table
            result.shown += report.group_tables(table, column, questions)
    result.numbers["by"] = {
        name: table for name, table in tables.items() if len(table) <= MAX_ROWS_LISTED
    }
    return {"category": tables[category]} if category in tables else {}


def _add_coders(
    result: Result,
    data: Dataset,
    coders: np.ndarray,
    units: np.ndarray,
    questions: list[Ratings],
    options: AgreementOptions,
) -> pd.DataFrame:
    id_rows = labels.id_table(data, "coder", coders, options).to_numpy().tolist()
    coder_names = dict(enumerate(map(" ".join, id_rows)))
    table = _stack(
        {
            question.key: coefficients.measure_by_coder(units, coders, question)
            .rename(coder_names)
            .reset_index(names="coder")
            for question in questions
        }
    )
    result.tables["agreement-by-coder"] = table
    result.shown += report.coder_tables(table, questions)
    if len(table) <= MAX_ROWS_LISTED:
        result.numbers["by_coder"] = table
    return table


def _stack(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["question"]).reset_index(level=0).reset_index(drop=True)


def _add_figures(
    result: Result, questions: list[Ratings], spreads: dict[str, pd.DataFrame]
) -> None:
    measured = result.numbers["questions"]
    coefficients = {
        question.title: report.coefficients(measured[question.key]) for question in questions
    }
    result.add_figure(
        "agreement",
        f"Each coefficient of agreement, with its 95% confidence interval. {result.summary}",
        plots.coefficients,
        coefficients,
    )
    if small := [question for question in questions if "confusion" in measured[question.key]]:
        result.add_figure(
            "agreement-confusion",
            "For each answer that one coder gave, what another coder said about the same unit.",
            plots.confusion,
            [(question, measured[question.key]["confusion"]) for question in small],
        )
    enough = {
        by: table
        for by, table in spreads.items()
        if len(table) >= plots.MIN_FOR_HISTOGRAM * len(questions)
    }
    if enough:
        result.add_figure(
            "agreement-spread",
            f"How the share of answers that agree varies by {' and by '.join(enough)}.",
            plots.spread,
            enough,
            {question.key: question.title for question in questions},
        )
