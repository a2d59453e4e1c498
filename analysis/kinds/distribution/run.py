"""How often each answer was given, overall and in each group."""

from math import inf

import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.datasets.ratings import Ratings
from analysis.datasets.roles import MAX_BINS
from analysis.findings import Finding, set_findings
from analysis.kinds.distribution import DistributionOptions, plots, sample, tally
from analysis.kinds.distribution.sample import Sample
from analysis.kinds.distribution.tally import Tally
from analysis.results import (
    MAX_ROWS_LISTED,
    MAX_ROWS_SHOWN,
    Numbers,
    Result,
    TooLittleDataError,
    decimal,
    interval,
    percent,
    percent_interval,
)
from foundation import names
from foundation.options.messages import mention
from foundation.vocabulary import FEMALE
from foundation.wording import count

MAX_ANSWERS_NAMED = 3
MAX_QUESTIONS_NAMED = 3
MIN_AT_AN_END = 3
COLUMNS = ["question", "by", "group", "n", "answer", "count", "share", "low", "high"]
AFFIRMATIVE = ("yes", "true", "1", FEMALE)
SHARE_METHOD = "the share of {}, with Korn and Graubard's interval"
MAJORITY = (
    "Each face counts once, with its coders' most common answer. A tie is split equally between "
    "the tied answers. To count every answer, use {}."
)

combine_inputs = sample.combine_inputs


def run(data: Dataset, options: DistributionOptions) -> Result:
    rows = sample.build_sample(data, options)
    asked = sample.read_questions(data, options)
    for question in asked:
        data.dropped[f"no answer for {question.name}"] += int((question.codes < 0).sum())
    if not (asked := [question for question in asked if (question.codes >= 0).any()]):
        raise TooLittleDataError("No row has an answer, so there is nothing to count.")
    columns = sample.group_columns(data, options)
    result = Result("", {"counted": rows.noun, "questions": {}})
    if rows.noun == "faces" and rows.units.max() + 1 < len(rows.units):
        result.notes.append(MAJORITY.format(mention("per", "answer")))
    findings, sentences, tables = [], [], []
    for number, question in enumerate(asked, 1):
        data.progress("Counting the answers", number - 1, len(asked))
        counted = sample.in_few_categories(question)
        tallies = {column: tally.count_answers(rows, counted, column) for column in ("", *columns)}
        tables += [one.shares.assign(question=question.name, by=by) for by, one in tallies.items()]
        own, sentence = _describe(rows, question, tallies[""])
        findings.append(own)
        sentences.append(sentence)
        result.numbers["questions"][question.name] = _numbers(tallies)
        _show(result, number, question.title, rows.noun, tallies)
    result.summary = " ".join(sentences[:MAX_QUESTIONS_NAMED])
    if (more := len(asked) - MAX_QUESTIONS_NAMED) > 0:
        result.summary += f" The full result has {count(more, 'more question')}."
    result.tables["distribution"] = pd.concat(tables)[COLUMNS]
    primary = findings[0][0].name if options.primary and len(findings[0]) == 1 else ""
    set_findings(result, [one for own in findings for one in own], primary)
    return result


def _numbers(tallies: dict[str, Tally]) -> Numbers:
    overall = tallies[""].shares
    return {
        "n": overall["n"].iloc[0],
        "answers": overall.drop(columns=["group", "n"]),
        "by": {
            column: one.shares
            for column, one in tallies.items()
            if column and one.shares["group"].nunique() <= MAX_ROWS_LISTED
        },
    }


def _describe(rows: Sample, question: Ratings, overall: Tally) -> tuple[list[Finding], str]:
    """A measurement is summed up by its mean, and a question with two answers by one of them."""
    base = f"{overall.shares['n'].iloc[0]:,} {rows.noun}"
    if question.is_numeric and question.level != "nominal":
        measured = tally.measure_mean(rows, question)
        if mean := measured.estimate:
            population = rows.population(measured)
            bounds = mean.within(*_limits(question)).interval
            method = f"the mean over {rows.noun}, with a jackknife interval"
            finding = Finding(question.name, mean.estimate, bounds, None, method, str(population))
            unit = "" if question.is_other and not question.is_binned else f" {question.unit}"
            return [finding], (
                f"{question.title}: the mean of {base} is {decimal(mean.estimate, 2)}{unit} "
                f"(95% CI {interval(bounds, 2)}){population.qualifier}."
            )
    shares, method = _main_answers(overall.shares), SHARE_METHOD.format(rows.noun)
    findings = [
        Finding(
            f"{question.name}: {row['answer']}",
            *(row["share"], (row["low"], row["high"]), None, method, str(overall.population)),
        )
        for row in shares.to_dict("records")
    ]
    named = shares.nlargest(MAX_ANSWERS_NAMED, "share")
    phrases = [
        f"{percent(row['share'])} “{row['answer']}” "
        f"(95% CI {percent_interval((row['low'], row['high']))})"
        for row in named.to_dict("records")
    ]
    phrases += ["the rest other answers"] * (len(named) < len(shares))
    listed = " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
    return findings, f"{question.title}, of {base}: {listed}{overall.population.qualifier}."


def _limits(question: Ratings) -> tuple[float, float]:
    """A scale's ends: those stated, or the lowest and highest ratings if several gave them."""
    low, high = question.scale[0], question.scale[-1]
    if question.offered:
        return low, high
    is_rating = len(question.categories) <= MAX_BINS and question.key != "age"
    is_end = [is_rating and question.equals(end).sum() >= MIN_AT_AN_END for end in (low, high)]
    lowest = 0 if question.key == "age" or question.level == "ratio" else -inf
    return low if is_end[0] else lowest, high if is_end[1] else inf


def _main_answers(shares: pd.DataFrame) -> pd.DataFrame:
    """Of two answers, one says it all."""
    answers = shares["answer"].unique()
    if len(answers) != 2:
        return shares
    main = next((one for one in answers if one.casefold() in AFFIRMATIVE), answers[0])
    return shares[shares["answer"] == main]


def _show(result: Result, number: int, title: str, noun: str, tallies: dict[str, Tally]) -> None:
    """The first question's first table and figure are the ones that stay unfolded."""
    overall, columns = tallies[""].shares, filter(None, tallies)
    for position, column in enumerate(columns, 1):
        groups = tallies[column]
        _show_groups(result, groups, title, column, noun, is_check=number == position == 1)
        drawn = _main_answers(pd.concat([overall, _largest(groups)]))
        caption = f"{title}, by {column}: each answer's share, with its 95% confidence interval."
        name = names.from_text(f"distribution {number} by {position} {column}")
        result.add_figure(name, caption, plots.by_group, drawn, title, noun)
    cells = [
        [answer, f"{faces:,.2f}".rstrip("0").rstrip("."), percent(share), percent_interval(bounds)]
        for answer, faces, share, *bounds in overall[COLUMNS[4:]].to_numpy()
    ]
    headings = ["Answer", noun.capitalize(), "Share", "95% CI"]
    result.show_table(title, headings, cells, is_check=number == len(tallies) == 1)
    caption = f"{title}: each answer's share, with its 95% confidence interval."
    result.add_figure(f"distribution-{number}", caption, plots.overall, overall, title, noun)


def _largest(groups: Tally) -> pd.DataFrame:
    sizes = groups.shares.groupby("group", sort=False)["n"].first()
    return groups.shares[groups.shares["group"].isin(sizes.nlargest(MAX_ROWS_SHOWN).index)]


def _show_groups(
    result: Result, groups: Tally, title: str, column: str, noun: str, is_check: bool
) -> None:
    shown = _largest(groups)
    cells = [
        [str(group), f"{own['n'].iloc[0]:,}"]
        + [
            f"{share:.0%} ({low * 100:.0f} to {high * 100:.0f})"
            for share, low, high in own[["share", "low", "high"]].to_numpy()
        ]
        for group, own in shown.groupby("group", sort=False)
    ]
    total = groups.shares["group"].nunique()
    cut = f": the {len(cells)} largest of {total:,}" if len(cells) < total else ""
    note = f"Shares of {noun}, with 95% CI. Each speaks for {groups.population}."
    headings = [column, noun.capitalize(), *shown["answer"].unique()]
    result.show_table(f"{title}, by {column}{cut}", headings, cells, note, is_check=is_check)
