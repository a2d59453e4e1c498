"""The summary, notes and tables of the consensus analysis."""

from collections.abc import Iterator

import pandas as pd

from analysis.datasets.ratings import Ratings
from analysis.datasets.roles import MAX_BINS
from analysis.kinds.consensus.truth import METHODS, Accuracy
from analysis.results import (
    DisplayTable,
    Numbers,
    Result,
    decimal,
    interval,
    p_phrase,
    percent,
    percent_interval,
)
from foundation.vocabulary import TIE
from foundation.wording import count

MAX_ROWS = 10
GENDER_NAMES = {"female": "women", "male": "men"}
TIES_NOTE = (
    "The published method (Guilbeault, Delecourt and Desikan 2025) drops non-binary answers and "
    "gives a tie to the first answer, so the order of the rows decides it. The recommended one "
    "counts every answer and reports a tie as a tie."
)
AVERAGES_NOTE = (
    "The published method takes each unit’s mean, which one outlier can move and which treats "
    "bins of unequal width as equal steps. The median needs only the order of the answers."
)


def build_result(numbers: Numbers, questions: list[Ratings]) -> Result:
    noun = "unit" if questions[0].is_other else "face"
    shown: list[DisplayTable] = []
    notes = []
    for question in questions:
        values = numbers["questions"][question.key]
        if "average_of" in values:
            shown.append(_averages_table(question, numbers, noun))
        else:
            shown.append(_majority_table(question, numbers, noun, questions[-1]))
        if not values.get("dawid_skene", {}).get("converged", True):
            notes.append(
                f"Dawid-Skene did not converge for {question.noun} after "
                f"{values['dawid_skene']['iterations']} iterations, so its answers are uncertain."
            )
        if score := numbers["truth"].get(question.key):
            shown += _truth_tables(question, score)
    return Result(_summary(numbers, questions[0], noun), numbers, shown, notes)


def _summary(numbers: Numbers, question: Ratings, noun: str) -> str:
    values = numbers["questions"][question.key]
    units = count(values["units"], noun)
    if score := numbers["truth"].get(question.key):
        known, mean = count(score.methods["majority"].n, noun), score.methods.get("mean")
        if mean and not question.is_binned:
            return (
                f"On {known} with a known truth, the mean of the labels is off by "
                f"{decimal(mean.mean_absolute_error, 2)} {question.unit} on average, with a bias "
                f"of {decimal(mean.bias, 2)}."
            )
        names = {"majority": "the majority", "dawid_skene": "Dawid-Skene", "median": "the median"}
        parts = [
            f"{percent(score.methods[method].accuracy)} for {name}"
            for method, name in names.items()
            if method in score.methods
        ]
        return f"On {known} with a known truth, accuracy on {question.noun} is {', '.join(parts)}."
    if "average_of" in values:
        mean = decimal(values["average_of"]["mean"], 2)
        scale = f" {question.unit}" if question.key == "age" or question.is_binned else ""
        return f"Over {units}, {question.noun} averages {mean}{scale}."
    majority = {name: n for name, n in values["majority"].items() if name != TIE}
    largest = sorted(majority, key=majority.__getitem__, reverse=True)
    prefix = "labelled " if question.is_numeric else ""
    parts = [f"{majority[name]:,} {prefix}{name}" for name in largest[:5]]
    parts += [f"{rest:,} other"] if (rest := sum(map(majority.__getitem__, largest[5:]))) else []
    parts += [f"{tied:,} tied"] if (tied := values["majority"].get(TIE)) else []
    return f"By majority on {question.noun}, the {units} divide into: {', '.join(parts)}."


def _majority_table(question: Ratings, numbers: Numbers, noun: str, age: Ratings) -> DisplayTable:
    values = numbers["questions"][question.key]
    columns = {
        "As published": numbers["as_published"].get(question.key, {}),
        "Recommended: majority": values["majority"],
        "Unanimous": values["unanimous"],
    }
    if model := values.get("dawid_skene"):
        columns["Dawid-Skene"] = model["answers"]
    names = [
        name
        for name in dict.fromkeys([*question.names, TIE])
        if any(name in column for column in columns.values())
    ]
    if len(names) > MAX_BINS + 1:
        names = sorted(names, key=lambda name: -values["majority"].get(name, 0))[:MAX_BINS]
    rows = [[name, *(f"{counts.get(name, 0):,}" for counts in columns.values())] for name in names]
    titles = [question.title, *columns]
    if ages := numbers.get("age_by_gender"):
        titles.append("Mean age bin" if age.is_binned else "Mean age")
        rows = [[*row, decimal(ages[row[0]], 2) if row[0] in ages else ""] for row in rows]
    return DisplayTable(titles, rows, f"{noun.title()}s by {question.noun}", TIES_NOTE)


def _averages_table(question: Ratings, numbers: Numbers, noun: str) -> DisplayTable:
    values = numbers["questions"][question.key]
    published = numbers["as_published"].get(question.key, {}).get("mean")
    averages = {
        "As published: mean": published,
        "Recommended: median": values["average_of"]["median"],
        f"Mode ({values['tied']:,} tied, given to the first answer)": values["average_of"]["mode"],
    }
    return DisplayTable(
        [f"Statistic per {noun}", f"Average over {count(values['units'], noun)}"],
        [[name, decimal(value)] for name, value in averages.items()],
        question.title + (f", in {question.unit}" if question.is_binned else ""),
        AVERAGES_NOTE,
    )


def _truth_tables(question: Ratings, score: Accuracy) -> Iterator[DisplayTable]:
    groups = {"": score.methods} | {
        f", {GENDER_NAMES[name]}": scores for name, scores in score.by_gender.items()
    }
    ordered = score.methods["majority"].bias is not None
    columns = ["Method", "Known", "Correct", "95% CI"]
    columns += ["Bias", "95% CI", "Mean absolute error"] if ordered else []
    for number, (who, methods) in enumerate(groups.items(), 1):
        rows = [
            [
                METHODS[method],
                f"{method_score.n:,}",
                percent(method_score.accuracy),
                percent_interval(method_score.accuracy_interval),
                decimal(method_score.bias),
                interval(method_score.bias_interval) if method_score.bias_interval else "",
                decimal(method_score.mean_absolute_error),
            ][: len(columns)]
            for method, method_score in methods.items()
        ]
        note = _bias_note(question, score) if ordered and number == len(groups) else ""
        yield DisplayTable(columns, rows, f"{question.title} against the truth{who}", note)


def _bias_note(question: Ratings, score: Accuracy) -> str:
    note = f"Bias is the answer minus the truth, in {question.unit}."
    if gap := score.bias_gap:
        note += (
            f" The mean’s bias for men minus that for women is {decimal(gap.gap)} "
            f"({interval(gap.interval)}, {p_phrase(gap.p)}): the amount that the coders "
            "add to a true gap."
        )
    return note


def skills_table(table: pd.DataFrame, titles: list[str]) -> DisplayTable:
    id_columns = list(table.columns).index("labels")
    lowest = table.sort_values(table.columns[id_columns + 1], kind="stable").head(MAX_ROWS)
    rows = [
        [" ".join(row[:id_columns]), f"{row[id_columns]:,}", *map(percent, row[id_columns + 1 :])]
        for row in lowest.itertuples(index=False)
    ]
    cut = f": the {MAX_ROWS} lowest of {len(table):,}" if len(table) > MAX_ROWS else ""
    return DisplayTable(
        ["Coder", "Labels", *titles],
        rows,
        f"Coders’ skill{cut}",
        "Skill is the share of a coder’s labels that Dawid-Skene expects to be correct. "
        "It is imprecise for a coder with few labels.",
    )
