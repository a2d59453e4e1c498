"""The summary, notes and tables of the consensus analysis."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from analysis.datasets import ratings
from analysis.datasets.ratings import Ratings
from analysis.datasets.roles import MAX_BINS
from analysis.findings import Finding, Population
from analysis.kinds.consensus.accuracy import (
    METHODS,
    Accuracy,
    Score,
    is_continuous,
    recommended_method,
)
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


def build_result(
    numbers: Numbers, questions: list[Ratings], primary: str, populations: dict[str, Population]
) -> Result:
    """`populations` has an entry for each question whose truth is known."""
    noun, is_papers = "unit" if questions[0].is_other else "face", ratings.are_papers(questions)
    in_order = sorted(questions, key=lambda question: question.key != primary)
    known = [question for question in in_order if question.key in populations]
    result = Result(_summary(numbers, in_order[0], noun), numbers)
    if known:
        scores = [numbers["truth"][one.key].methods[recommended_method(one)] for one in known]
        result.summary = _truth_summary(known, scores, noun, populations[known[0].key])
        result.headline, *result.findings = (
            _finding(question, score, populations[question.key])
            for question, score in zip(known, scores, strict=True)
        )
    for number, question in enumerate(in_order):
        values = numbers["questions"][question.key]
        if "average_of" in values:
            table = _averages_table(question, numbers, noun, is_papers=is_papers)
        else:
            table = _majority_table(question, numbers, noun, questions[-1], is_papers=is_papers)
        result.shown.append(replace(table, is_check=not known and not number))
        if not values.get("dawid_skene", {}).get("converged", True):
            result.details.append(
                f"Dawid-Skene did not converge for {question.noun} after "
                f"{values['dawid_skene']['iterations']} iterations, so its answers are uncertain."
            )
        if score := numbers["truth"].get(question.key):
            overall, *by_gender = _truth_tables(question, score)
            result.shown += [replace(overall, is_check=question is known[0]), *by_gender]
    result.details += [TIES_NOTE, AVERAGES_NOTE] if is_papers else []
    return result


def _finding(question: Ratings, score: Score, population: Population) -> Finding:
    if is_continuous(question) and score.mean_absolute_error is not None:
        estimate, bounds = score.mean_absolute_error, score.mean_absolute_error_interval
        method = "the median’s mean absolute error, with a jackknife interval"
    else:
        estimate, bounds = score.accuracy, score.accuracy_interval
        is_vote = question.level == "nominal"
        rule = "majority, with ties to the first answer," if is_vote else "rounded median"
        method = f"the share that the {rule} gets right, with Korn and Graubard’s interval"
    return Finding(question.name, estimate, bounds, None, method, str(population))


def _truth_summary(
    known: list[Ratings], scores: list[Score], noun: str, population: Population
) -> str:
    parts = []
    for question, score in zip(known, scores, strict=True):
        if is_continuous(question):
            bounds = score.mean_absolute_error_interval
            text = f"is off by {decimal(score.mean_absolute_error, 2)} {question.unit} on average"
            text += f" (95% CI {interval(bounds, 2)})" if bounds else ""
        else:
            text = f"is right for {percent(score.accuracy)}"
            text += f" (95% CI {percent_interval(score.accuracy_interval)})"
        parts.append(f"the {recommended_method(question)} on {question.noun} {text}")
    units = count(scores[0].n, noun)
    return f"On {units} with a known truth, {', and '.join(parts)}{population.qualifier}."


def _summary(numbers: Numbers, question: Ratings, noun: str) -> str:
    values = numbers["questions"][question.key]
    units = count(values["units"], noun)
    if "average_of" in values:
        average = decimal(values["average_of"]["median"], 2)
        scale = f" {question.unit}" if question.key == "age" or question.is_binned else ""
        return f"Over {units}, the median answer for {question.noun} averages {average}{scale}."
    majority = {name: n for name, n in values["majority"].items() if name != TIE}
    largest = sorted(majority, key=majority.__getitem__, reverse=True)
    prefix = "labelled " if question.is_numeric else ""
    parts = [f"{majority[name]:,} {prefix}{name}" for name in largest[:5]]
    parts += [f"{rest:,} other"] if (rest := sum(map(majority.__getitem__, largest[5:]))) else []
    parts += [f"{tied:,} tied"] if (tied := values["majority"].get(TIE)) else []
    return f"By majority on {question.noun}, the {units} divide into: {', '.join(parts)}."


def _majority_table(
    question: Ratings, numbers: Numbers, noun: str, age: Ratings, *, is_papers: bool
) -> DisplayTable:
    values = numbers["questions"][question.key]
    columns = {"Recommended: majority": values["majority"], "Unanimous": values["unanimous"]}
    if is_papers:
        columns["As published"] = numbers["as_published"].get(question.key, {})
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
    return DisplayTable(titles, rows, f"{noun.title()}s by {question.noun}")


def _averages_table(
    question: Ratings, numbers: Numbers, noun: str, *, is_papers: bool
) -> DisplayTable:
    values = numbers["questions"][question.key]
    published = numbers["as_published"].get(question.key, {}).get("mean")
    mean = (
        {"As published: mean": published} if is_papers else {"Mean": values["average_of"]["mean"]}
    )
    averages = {
        "Recommended: median": values["average_of"]["median"],
        **mean,
        f"Mode ({values['tied']:,} tied, given to the first answer)": values["average_of"]["mode"],
    }
    return DisplayTable(
        [f"Statistic per {noun}", f"Average over {count(values['units'], noun)}"],
        [[name, decimal(value)] for name, value in averages.items()],
        question.title + (f", in {question.unit}" if question.is_binned else ""),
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
        ["Coder", "Answers", *titles],
        rows,
        f"Coders’ skill{cut}",
        "Skill is the share of a coder’s labels that Dawid-Skene expects to be correct. "
        "It is imprecise for a coder with few labels.",
    )
