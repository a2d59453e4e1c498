"""Each unit's answer from all its labels, and how near that comes to a known truth."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.datasets import labels, ratings
from analysis.datasets.dataset import Dataset
from analysis.datasets.roles import MAX_BINS
from analysis.kinds.consensus import ConsensusOptions, plots, report, truth
from analysis.kinds.consensus.aggregation import Combined, combine
from analysis.results import FigureSpec, Numbers, Result, TooLittleData
from analysis.stats import voting
from foundation.vocabulary import NON_BINARY, TIE


def run(data: Dataset, options: ConsensusOptions) -> Result:
    truth.attach(data, options)
    labels.keep_counted(data, options)
    labels.keep_resolved(data)
    asked = ratings.read_questions(data, options)
    if (units := labels.unit_ids(data, options)) is None:
        raise data.missing_column_error("unit")
    if not len(units):
        raise TooLittleData("No face is resolved yet, so there is no consensus.")
    coders, questions = labels.coder_ids(data), []
    for one in asked:
        data.progress(f"Combining the answers: {one.title.lower()}")
        data.dropped[f"no answer for {one.key}"] += int((one.codes < 0).sum())
        if (one.codes >= 0).any():
            questions.append(combine(one, units, coders, weigh=options.dawid_skene))
    if not questions:
        raise TooLittleData("No row holds an answer, so there is no consensus.")

    numbers = {
        "units": int(units.max()) + 1,
        "questions": {one.question.key: _described(one) for one in questions},
        "as_published": _as_published(questions, units),
        "recommended": {one.question.key: _recommended(one) for one in questions},
        "truth": _against_truth(data, questions, units, options),
    }
    if len(questions) == 2:
        numbers["age_by_gender"] = _age_by_gender(*questions)
    result = report.result(numbers, [one.question for one in questions])
    table = labels.id_table(data, "unit", units, options).assign(labels=np.bincount(units))
    result.tables["consensus"] = table.assign(
        **{name: column for one in questions for name, column in one.columns().items()}
    )
    if coders is not None and any(one.model for one in questions):
        _add_skills(result, labels.id_table(data, "coder", coders, options), coders, questions)
    _draw(result, questions)
    return result


def _counts(codes: np.ndarray, names: list[str]) -> dict[str, int]:
    found = np.bincount(codes[codes >= 0], minlength=len(names))
    return {name: int(n) for name, n in zip(names, found, strict=True) if n}


def _described(one: Combined) -> Numbers:
    votes, names = one.votes, one.question.names
    numbers: Numbers = {
        "level": one.question.level,
        "units": int((votes.voters > 0).sum()),
        "tied": int(votes.tied.sum()),
    }
    if one.means is None or len(names) <= MAX_BINS:
        numbers["majority"] = _counts(one.majority, [*names, TIE])
        numbers["unanimous"] = _counts(votes.leader[votes.votes == votes.voters], names)
    if one.means is not None and one.medians is not None:
        modes = np.append(one.question.scale, np.nan)[votes.leader]
        averaged = {"mean": one.means, "median": one.medians, "mode": modes}
        numbers["average_of"] = {name: np.nanmean(found) for name, found in averaged.items()}
    if one.model and one.weighed is not None:
        numbers["dawid_skene"] = {
            "answers": _counts(one.weighed, names),
            "overrules_majority": int(((one.weighed != votes.leader) & ~votes.tied).sum()),
            "median_skill": np.nanmedian(one.model.skill),
            "iterations": one.model.iterations,
            "converged": one.model.converged,
        }
    return numbers


def _as_published(questions: list[Combined], units: np.ndarray) -> Numbers:
    first, size = questions[0].question, len(questions[0].votes.leader)
    binary = ~first.equals(NON_BINARY) if first.key == "gender" else np.ones(len(units), dtype=bool)
    numbers: Numbers = {}
    for one in questions:
        answers, rows = one.question, binary & (one.question.codes >= 0)
        if not rows.any():
            continue
        if one.means is None:
            votes = voting.majority(units[rows], answers.codes[rows], (size, len(answers.names)))
            numbers[answers.key] = _counts(votes.leader, answers.names)
        else:
            means = voting.means(units[rows], answers.values[rows], size)
            numbers[answers.key] = {"mean": np.nanmean(means)}
    return numbers


def _recommended(one: Combined) -> Numbers:
    if one.medians is None:
        return _counts(one.majority, [*one.question.names, TIE])
    return {"median": np.nanmean(one.medians)}


def _age_by_gender(gender: Combined, age: Combined) -> dict[str, float]:
    if age.means is None:
        return {}
    names = [*gender.question.names, TIE]
    known = (gender.majority >= 0) & ~np.isnan(age.means)
    means = voting.means(gender.majority[known], age.means[known], len(names))
    return {name: mean for name, mean in zip(names, means, strict=True) if not np.isnan(mean)}


def _against_truth(
    data: Dataset, questions: list[Combined], units: np.ndarray, options: ConsensusOptions
) -> dict[str, truth.Accuracy]:
    only = len(questions) == 1
    known = [truth.known(data, one.question, units, options, only=only) for one in questions]
    if all(one is None for one in known):
        return {}
    genders = _genders(data, questions[0], known[0], units, options)
    scores = {
        one.question.key: score
        for one, answers in zip(questions, known, strict=True)
        if answers is not None and (score := truth.accuracy(one, units, answers, genders))
    }
    if not scores:
        data.notes.append("No labelled unit has a known truth, so accuracy cannot be measured.")
    return scores


def _genders(
    data: Dataset,
    first: Combined,
    known: np.ndarray | None,
    units: np.ndarray,
    options: ConsensusOptions,
) -> np.ndarray | None:
    """Each unit's known gender if the truth gives it, or else the majority's."""
    if first.question.key == "gender" and known is not None:
        names = first.question.names
        codes = np.where(known <= len(names), known - 1, -1).astype(int)
        return np.array([*names, ""], dtype=object)[codes]
    stated = ratings.read_gender(data, options, "true_gender")
    if (answers := stated or ratings.read_gender(data, options)) is None:
        return None
    if not stated:
        data.notes.append("The truth has no gender, so units are split by their perceived gender.")
    genders = combine(answers, units, None, weigh=False).majority
    return np.array([*answers.names, TIE, ""], dtype=object)[genders]


def _add_skills(
    result: Result, names: pd.DataFrame, coders: np.ndarray, questions: list[Combined]
) -> None:
    skills = {f"{one.question.key}_skill": one.model.skill for one in questions if one.model}
    table = names.assign(labels=np.bincount(coders), **skills)
    result.tables["coder-skills"] = table
    titles = [one.question.title for one in questions if one.model]
    result.shown.append(report.skills(table, titles))


def _draw(result: Result, questions: list[Combined]) -> None:
    result.figures["consensus"] = FigureSpec(
        f"How the units divide, and how skilled the coders seem. {result.summary}",
        partial(plots.overview, questions),
    )
    if scores := result.numbers["truth"]:
        asked = (one.question for one in questions)
        known = [(one, scores[one.key]) for one in asked if one.key in scores]
        result.figures["consensus-truth"] = FigureSpec(
            "How near each way of combining labels comes to the truth, with 95% CIs.",
            partial(plots.against_truth, known),
        )
