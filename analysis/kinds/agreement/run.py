"""How well coders agreed, from a table with one row per answer or one column per coder."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.datasets import labels, levels, parsers, ratings
from analysis.datasets.dataset import Dataset
from analysis.datasets.ratings import Ratings
from analysis.kinds.agreement import AgreementOptions, plots, report
from analysis.kinds.agreement.coefficients import measure, measure_by_coder, measure_by_group
from analysis.kinds.agreement.report import Measured, Methods
from analysis.results import MAX_ROWS_LISTED, Result, TooLittleDataError
from foundation import names
from foundation.tables import values
from foundation.vocabulary import NON_BINARY


def run(data: Dataset, options: AgreementOptions) -> Result:
    labels.keep_counted(data, options, replaced=True)
    asked = ratings.read_questions(data, options)
    if (units := labels.unit_ids(data, options)) is None:
        raise data.missing_column_error("unit")
    coders, counted = labels.coder_ids(data), ~labels.is_replaced(data)
    binary = counted & ~asked[0].equals(NON_BINARY) if asked[0].key == "gender" else counted
    measured: Measured = []
    methods: Methods = []
    for answers in asked:
        data.dropped[f"no answer for {answers.key}"] += int((counted & (answers.codes < 0)).sum())
        kept = answers.restrict_to(counted)
        on_counted = published = with_replaced = measure(units, coders, kept)
        if (binary != counted).any():
            offered = [category for category in answers.offered if category != NON_BINARY]
            published = measure(
                units, coders, replace(answers, offered=offered).restrict_to(binary)
            )
        if (answers.codes[~counted] >= 0).any():
            with_replaced = measure(units, coders, answers)
        methods.append((kept, published, with_replaced))
        if on_counted:
            measured.append((kept, on_counted))
    if has_face := _read_has_face(data):
        methods.append((has_face, None, measure(units, coders, has_face)))
    if not measured:
        raise TooLittleDataError(
            "Nothing has labels from two coders, so agreement cannot be measured."
        )

    result = report.build_result(measured, methods, replaced=int((~counted).sum()))
    questions = [question for question, _ in measured]
    spreads = _add_groups(result, data, units, questions, options.by)
    if coders is not None:
        id_rows = labels.id_table(data, "coder", coders, options).to_numpy()
        coder_names = list(map(" ".join, id_rows))
        table = _stack(questions, partial(measure_by_coder, units, coders, names=coder_names))
        result.tables["agreement-by-coder"] = spreads["coder"] = table
        result.shown += report.coder_tables(table, questions)
        if len(table) <= MAX_ROWS_LISTED:
            result.numbers["by_coder"] = table
    _add_figures(result, measured, spreads)
    return result


def _read_has_face(data: Dataset) -> Ratings | None:
    """Every counted label says yes, so this is a question only with the replaced answers."""
    if not (column := data.column("has_face")):
        return None
    codes, answers = data.encode(column, values.parse_boolean, parsers.check_boolean)
    return Ratings("has_face", "Human face or not", codes, ["no", "yes"]) if answers[1:] else None


def _add_groups(
    result: Result, data: Dataset, units: np.ndarray, questions: list[Ratings], by: list[str]
) -> dict[str, pd.DataFrame]:
    """Returns the table by category, if there is one."""
    category = data.column("category")
    result.numbers["by"], spreads = {}, {}
    for column in dict.fromkeys([*filter(None, [category]), *map(data.require_column, by)]):
        data.progress(f"Agreement by {column}")
        groups = levels.groups(data, column, None if column == category else levels.BLANK)
        if len(table := _stack(questions, partial(measure_by_group, units, groups=groups))):
            result.tables[names.from_text(f"agreement by {column}")] = table
            result.shown += report.group_tables(table, column, questions)
            if len(table) <= MAX_ROWS_LISTED:
                result.numbers["by"][column] = table
            if column == category:
                spreads["category"] = table
    return spreads


def _stack(questions: list[Ratings], make_table: Callable[[Ratings], pd.DataFrame]) -> pd.DataFrame:
    tables = {question.key: make_table(question) for question in questions}
    return pd.concat(tables, names=["question"]).reset_index(level=0).reset_index(drop=True)


def _add_figures(result: Result, measured: Measured, spreads: dict[str, pd.DataFrame]) -> None:
    by_title = {question.title: report.coefficients(values) for question, values in measured}
    caption = f"Each coefficient of agreement, with its 95% confidence interval. {result.summary}"
    result.add_figure("agreement", caption, plots.coefficients, by_title)
    matrices = [(question, row["confusion"]) for question, row in measured if "confusion" in row]
    if matrices:
        caption = "For each answer that one coder gave, what another coder said about that unit."
        result.add_figure("agreement-confusion", caption, plots.confusion, matrices)
    min_rows = plots.MIN_FOR_HISTOGRAM * len(measured)
    if enough := {by: table for by, table in spreads.items() if len(table) >= min_rows}:
        titles = {question.key: question.title for question, _ in measured}
        caption = f"How the share of answers that agree varies by {' and by '.join(enough)}."
        result.add_figure("agreement-spread", caption, plots.spread, enough, titles)
