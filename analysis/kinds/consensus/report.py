"""Consensus in words and small tables."""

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

SHOWN = 10
WHO = {"female": "women", "male": "men"}
TIES = (
    "The published method (Guilbeault, Delecourt and Desikan 2025) drops non-binary answers and "
    "gives a tie to the answer met first, so the order of the rows decides it. The recommended one "
    "counts every answer and reports a tie as a tie."
)
AVERAGES = (
    "The published method takes each unit’s mean, which one wild answer can move and which treats "
    "bins of unequal width as equal steps. The median needs only the order of the answers."
)


def result(numbers: Numbers, asked: list[Ratings]) -> Result:
    noun = "unit" if asked[0].key == "label" else "face"
    shown: list[DisplayTable] = []
    notes = []
    for question in asked:
        found = numbers["questions"][question.key]
        if "average_of" in found:
            shown.append(_averages(question, numbers, noun))
        else:
            shown.append(_groups(question, numbers, noun, asked[-1]))
        if not found.get("dawid_skene", {}).get("converged", True):
            notes.append(
                f"Dawid-Skene had not settled on {question.noun} after "
                f"{found['dawid_skene']['iterations']} rounds, so read its answers with care."
            )
        if score := numbers["truth"].get(question.key):
            shown += _truth(question, score)
    return Result(_summary(numbers, asked[0], noun), numbers, shown, notes)


def _summary(numbers: Numbers, question: Ratings, noun: str) -> str:
    found = numbers["questions"][question.key]
    units = count(found["units"], noun)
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
    if "average_of" in found:
        mean = decimal(found["average_of"]["mean"], 2)
        scale = f" {question.unit}" if question.key == "age" or question.is_binned else ""
        return f"Over {units}, {question.noun} averages {mean}{scale}."
    majority = {name: n for name, n in found["majority"].items() if name != TIE}
    largest = sorted(majority, key=majority.__getitem__, reverse=True)
    parts = [f"{majority[name]:,} {_said(question, name)}" for name in largest[:5]]
    parts += [f"{rest:,} other"] if (rest := sum(map(majority.__getitem__, largest[5:]))) else []
    parts += [f"{tied:,} tied"] if (tied := found["majority"].get(TIE)) else []
    return f"By majority on {question.noun}, the {units} divide into: {', '.join(parts)}."


def _said(question: Ratings, name: str) -> str:
    return f"labelled {name}" if question.is_numeric else name


def _groups(question: Ratings, numbers: Numbers, noun: str, age: Ratings) -> DisplayTable:
    found = numbers["questions"][question.key]
    columns = {
        "As published": numbers["as_published"].get(question.key, {}),
        "Recommended: majority": found["majority"],
        "Unanimous": found["unanimous"],
    }
    if model := found.get("dawid_skene"):
        columns["Dawid-Skene"] = model["answers"]
    names = [
        name
        for name in dict.fromkeys([*question.names, TIE])
        if any(name in column for column in columns.values())
    ]
    if len(names) > MAX_BINS + 1:
        names = sorted(names, key=lambda name: -found["majority"].get(name, 0))[:MAX_BINS]
    rows = [[name, *(f"{one.get(name, 0):,}" for one in columns.values())] for name in names]
    titles = [question.title, *columns]
    if ages := numbers.get("age_by_gender"):
        titles.append("Mean age bin" if age.is_binned else "Mean age")
        rows = [[*row, decimal(ages[row[0]], 2) if row[0] in ages else ""] for row in rows]
    return DisplayTable(titles, rows, f"{noun.title()}s by {question.noun}", TIES)


def _averages(question: Ratings, numbers: Numbers, noun: str) -> DisplayTable:
    found = numbers["questions"][question.key]
    published = numbers["as_published"].get(question.key, {}).get("mean")
    averages = {
        "As published: mean": published,
        "Recommended: median": found["average_of"]["median"],
        f"Mode ({found['tied']:,} tied, given to the first answer)": found["average_of"]["mode"],
    }
    return DisplayTable(
        [f"Each {noun}’s", f"Average over {count(found['units'], noun)}"],
        [[name, decimal(value)] for name, value in averages.items()],
        question.title + (f", in {question.unit}" if question.is_binned else ""),
        AVERAGES,
    )


def _truth(question: Ratings, score: Accuracy) -> Iterator[DisplayTable]:
    groups = {"": score.methods} | {f", {WHO[name]}": one for name, one in score.by_gender.items()}
    ordered = score.methods["majority"].bias is not None
    columns = ["Method", "Known", "Right", "95% CI"]
    columns += ["Bias", "95% CI", "Mean absolute error"] if ordered else []
    for number, (who, methods) in enumerate(groups.items(), 1):
        rows = [
            [
                METHODS[method],
                f"{one.n:,}",
                percent(one.accuracy),
                percent_interval(one.accuracy_interval),
                decimal(one.bias),
                interval(one.bias_interval) if one.bias_interval else "",
                decimal(one.mean_absolute_error),
            ][: len(columns)]
            for method, one in methods.items()
        ]
        note = _bias_note(question, score) if ordered and number == len(groups) else ""
        yield DisplayTable(columns, rows, f"{question.title} against the truth{who}", note)


def _bias_note(question: Ratings, score: Accuracy) -> str:
    note = f"Bias is the answer minus the truth, in {question.unit}."
    if gap := score.bias_gap:
        note += (
            f" The mean’s bias for men minus that for women is {decimal(gap.gap)} "
            f"({interval(gap.interval)}, {p_phrase(gap.p)}): what the coders add to a true gap."
        )
    return note


def skills(table: pd.DataFrame, titles: list[str]) -> DisplayTable:
    named = list(table.columns).index("labels")
    lowest = table.sort_values(table.columns[named + 1], kind="stable").head(SHOWN)
    rows = [
        [" ".join(row[:named]), f"{row[named]:,}", *map(percent, row[named + 1 :])]
        for row in lowest.itertuples(index=False)
    ]
    cut = f": the {SHOWN} lowest of {len(table):,}" if len(table) > SHOWN else ""
    return DisplayTable(
        ["Coder", "Labels", *titles],
        rows,
        f"Coders’ skill{cut}",
        "Skill is the share of a coder’s labels that Dawid-Skene expects to be right. "
        "It is rough for a coder with few labels.",
    )
