"""How well coders agreed, from a table with one row per answer or one column per coder."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.datasets import coding, compared_groups, labels, levels, parsers, ratings
from analysis.datasets.dataset import Dataset
from analysis.datasets.ratings import Ratings
from analysis.findings import Population
from analysis.kinds import comparison_report, difference_summary, label_population
from analysis.kinds.agreement import AgreementOptions, first_answers, plots, report, retest
from analysis.kinds.agreement.coefficients import (
    compare_groups,
    measure,
    measure_as_published,
    measure_by_coder,
    measure_by_group,
    measure_sampling,
)
from analysis.kinds.agreement.report import Measured
from analysis.kinds.agreement.retest import Labelling
from analysis.kinds.comparison_report import Measure
from analysis.results import MAX_ROWS_LISTED, Result
from foundation import names
from foundation.tables import values
from foundation.vocabulary import NON_BINARY

NO_PAIRS = "Nothing has labels from two coders, so agreement cannot be measured."


def run(data: Dataset, options: AgreementOptions) -> Result:
    waves = _read_waves(data.copy(), options) if data.wave else None
    labels.keep_counted(data, options, replaced=True)
    asked = ratings.read_questions(data, options)
    primary = ratings.put_first(asked, options.primary)[0].key
    units, coders = _require_units(data), labels.coder_ids(data)
    counted = ~labels.is_replaced(data)
    for answers in asked:
        data.dropped[f"no answer for {answers.name}"] += int((counted & (answers.codes < 0)).sum())
    measured, recommended, n = _measure_questions(Labelling(data, units, coders, asked), counted)
    result = Result(NO_PAIRS)
    if measured:
        result = report.build_result(measured, int((~counted).sum()), n, primary)
    if waves:
        is_counted = ~labels.is_replaced(waves.data)
        retest.add_retest(result, _restrict(waves, is_counted))
        waves = _restrict(waves, first_answers.select(waves.data, waves.units, is_counted)[0])
    if not measured:  # One coder who labelled the faces twice still has a test-retest result.
        return result

    _add_first_figure(result, measured)
    spreads = _add_groups(result, Labelling(data, units, coders, recommended), waves, options.by)
    questions = [one.question for one in measured if one.counted]
    if coders is not None:
        id_rows = labels.id_table(data, "coder", coders).to_numpy()
        coder_names = list(map(" ".join, id_rows))
        table = _stack(questions, partial(measure_by_coder, units, coders, names=coder_names))
        result.tables["agreement-by-coder"] = spreads["coder"] = table
        result.shown += report.coder_tables(table, questions)
        if len(table) <= MAX_ROWS_LISTED:
            result.numbers["by_coder"] = table
    _add_figures(result, measured, spreads)
    return result


def _measure_questions(
    labelling: Labelling, counted: np.ndarray
) -> tuple[list[Measured], list[Ratings], int | None]:
    """Those with pairs of labels, the first N answers to each of them, and N."""
    data, units, coders = labelling.data, labelling.units, labelling.coders
    asked = labelling.questions
    is_first, n = first_answers.select(data, units, counted)
    binary = counted & ~asked[0].equals(NON_BINARY) if asked[0].key == "gender" else counted
    clusters = compared_groups.read_clusters(data, units)
    noun = "units" if asked[0].is_other else "faces"
    measured, recommended = [], []
    for answers in [*asked, *filter(None, [_read_has_face(data)])]:
        first = answers.restrict_to(is_first)
        sampling = measure_sampling(units, coders, first, clusters)
        inflation = sampling.inflation if sampling else 1
        measure_all = partial(measure, units, coders, inflation=inflation)
        kept, on_counted, published = answers.restrict_to(counted), None, None
        if answers.key != "has_face":
            if not (on_counted := measure_all(kept)):
                continue
            recommended.append(first)
            offered = [category for category in answers.offered if category != NON_BINARY]
            papers = replace(answers, offered=offered).restrict_to(binary)
            published = measure_as_published(units, papers if (binary != counted).any() else kept)
        with_replaced = measure_all(answers) if n else on_counted
        on_first = measure_all(first) if n else on_counted
        population = (
            label_population.describe(data, sampling.measured, noun) if sampling else Population()
        )
        measured.append(Measured(kept, on_first, on_counted, with_replaced, published, population))
    return measured if recommended else [], recommended, n


def _restrict(labelling: Labelling, rows: np.ndarray) -> Labelling:
    return replace(labelling, questions=[each.restrict_to(rows) for each in labelling.questions])


def _require_units(data: Dataset) -> np.ndarray:
    if (units := labels.unit_ids(data)) is None:
        raise data.missing_column_error("unit")
    return units


def _read_waves(data: Dataset, options: AgreementOptions) -> Labelling:
    """A coder's last label of a face in each wave. The pooled coefficients use only their last."""
    labels.keep_counted(data, options, replaced=True, per_wave=True)
    questions = ratings.read_questions(data, options)
    return Labelling(data, _require_units(data), labels.coder_ids(data), questions)


def _read_has_face(data: Dataset) -> Ratings | None:
    """Every counted label says yes, so this is a question only with the replaced answers."""
    if not (column := data.column("has_face")):
        return None
    codes, answers = data.encode(column, values.parse_boolean, parsers.check_boolean)
    return Ratings("has_face", "Human face or not", codes, ["no", "yes"]) if answers[1:] else None


def _add_groups(
    result: Result, pooled: Labelling, waves: Labelling | None, by: list[str]
) -> dict[str, pd.DataFrame]:
    """Returns the table by category, if there is one."""
    data, category = pooled.data, pooled.data.column("category")
    compared = compared_groups.read_columns(data, by)
    if not by and waves and len(waves.data.distinct(data.wave)) > 1:
        compared.append(data.wave)
    result.numbers["by"], spreads, tests = {}, {}, {}
    for column in dict.fromkeys([*filter(None, [category]), *compared]):
        data.progress(f"Agreement by {column}")
        labelling = waves if waves and column != category else pooled
        groups = levels.groups(labelling.data, column, None if column == category else levels.BLANK)
        if labelling is waves:
            groups = _without_repeats(labelling, groups)
        measure_groups = partial(measure_by_group, labelling.units, groups=groups)
        if len(table := _stack(labelling.questions, measure_groups)):
            result.tables[names.from_text(f"agreement by {column}")] = table
            result.shown += report.group_tables(table, column, labelling.questions)
            if len(table) <= MAX_ROWS_LISTED:
                result.numbers["by"][column] = table
            if column == category:
                spreads["category"] = table
        if column in compared:
            tests[column] = _compare_alphas(labelling, column, groups)
            comparison_report.add_tests(result, column, tests[column])
    if by:
        result.summary += difference_summary.describe(tests)
    return spreads


def _without_repeats(labelling: Labelling, groups: levels.Groups) -> levels.Groups:
    """A group that spans several waves has only a coder's last label of a face."""
    if labelling.coders is None:
        return groups
    answers = compared_groups.member_codes(labelling.units, groups, labelling.coders[groups.rows])
    kept = ~coding.is_repeated_later(answers)
    return replace(groups, rows=groups.rows[kept], codes=groups.codes[kept])


def _compare_alphas(
    labelling: Labelling, column: str, groups: levels.Groups
) -> comparison_report.Tests:
    clusters = compared_groups.read_clusters(labelling.data, labelling.units, column)
    return [
        (
            Measure(question.key, f"alpha for {question.noun}"),
            compare_groups(labelling.units, labelling.coders, question, groups, clusters),
        )
        for question in labelling.questions
    ]


def _stack(questions: list[Ratings], make_table: Callable[[Ratings], pd.DataFrame]) -> pd.DataFrame:
    tables = {question.key: make_table(question) for question in questions}
    return pd.concat(tables, names=["question"]).reset_index(level=0).reset_index(drop=True)


def _add_first_figure(result: Result, measured: list[Measured]) -> None:
    points = {
        one.question.title: (one.recommended["alpha"], one.recommended["alpha_ci"])
        for one in measured
        if one.counted and one.recommended
    }
    result.add_figure("alpha", result.summary, plots.alphas, points)


def _add_figures(
    result: Result, measured: list[Measured], spreads: dict[str, pd.DataFrame]
) -> None:
    counted = [(one.question, one.counted) for one in measured if one.counted]
    counted = counted[: len(plots.QUESTION_COLOURS)]
    by_title = {question.title: report.coefficients(values) for question, values in counted}
    caption = "Each coefficient on the labels that count, with its 95% confidence interval."
    result.add_figure("agreement", caption, plots.coefficients, by_title)
    matrices = [(question, row["confusion"]) for question, row in counted if "confusion" in row]
    if matrices:
        caption = "For each answer that one coder gave, what another coder said about that unit."
        result.add_figure("agreement-confusion", caption, plots.confusion, matrices)
    min_rows = plots.MIN_FOR_HISTOGRAM * len(counted)
    if enough := {by: table for by, table in spreads.items() if len(table) >= min_rows}:
        titles = {question.key: question.title for question, _ in counted}
        caption = f"How the share of answers that agree varies by {' and by '.join(enough)}."
        result.add_figure("agreement-spread", caption, plots.spread, enough, titles)
