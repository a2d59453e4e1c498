"""Each unit's answer from all its labels, and how close that is to a known truth."""

import numpy as np

from analysis.datasets import compared_groups, labels, ratings
from analysis.datasets.dataset import Dataset
from analysis.datasets.roles import MAX_BINS
from analysis.findings import Population
from analysis.kinds import label_population
from analysis.kinds.consensus import ConsensusOptions, plots, report, truth
from analysis.kinds.consensus.accuracy import Accuracy, Scorer
from analysis.kinds.consensus.aggregation import Combined, combine
from analysis.results import Numbers, Result, TooLittleDataError
from analysis.stats import voting
from foundation.vocabulary import NON_BINARY, TIE

combine_inputs = truth.combine_inputs


def run(data: Dataset, options: ConsensusOptions) -> Result:
    truth.attach(data, options)
    labels.keep_counted(data, options)
    labels.keep_resolved(data)
    asked = ratings.read_questions(data, options)
    primary = ratings.put_first(asked, options.primary)[0].key
    if (units := labels.unit_ids(data)) is None:
        raise data.missing_column_error("unit")
    if not len(units):
        raise TooLittleDataError("No face is resolved yet, so there is no consensus.")
    coders, questions = labels.coder_ids(data), []
    for question in asked:
        data.progress(f"Combining the answers: {question.noun}")
        data.dropped[f"no answer for {question.name}"] += int((question.codes < 0).sum())
        if (question.codes >= 0).any():
            questions.append(combine(question, units, coders, fit_model=options.dawid_skene))
    if not questions:
        raise TooLittleDataError("No row has an answer, so there is no consensus.")

    scores, populations = _against_truth(data, questions, units, coders, options)
    numbers = {
        "units": int(units.max()) + 1,
        "questions": {combined.question.key: _describe(combined) for combined in questions},
        "as_published": _as_published(questions, units),
        "recommended": {combined.question.key: _recommended(combined) for combined in questions},
        "truth": scores,
    }
    if [combined.question.key for combined in questions[:2]] in (
        ["gender", "age"],
        ["gender", "age_bin"],
    ):
        numbers["age_by_gender"] = _age_by_gender(*questions[:2])
    asked = [combined.question for combined in questions]
    result = report.build_result(numbers, asked, primary, populations)
    table = labels.id_table(data, "unit", units).assign(labels=np.bincount(units))
    for combined in questions:
        table = table.assign(**combined.columns())
    result.tables["consensus"] = table
    fits = [(combined.question, combined.model) for combined in questions if combined.model]
    if coders is not None and fits:
        skills = {f"{question.key}_skill": fit.skill for question, fit in fits}
        table = labels.id_table(data, "coder", coders)
        table = result.tables["coder-skills"] = table.assign(labels=np.bincount(coders), **skills)
        result.shown.append(report.skills_table(table, [question.title for question, _ in fits]))
    if known := [(question, scores[question.key]) for question in asked if question.key in scores]:
        caption = "The accuracy of each way of combining labels, with 95% confidence intervals."
        result.add_figure("consensus-truth", caption, plots.against_truth, known)
    caption = f"The units by their consensus, and the coders’ estimated skill. {result.summary}"
    result.add_figure("consensus", caption, plots.overview, questions)
    return result


def _count_answers(codes: np.ndarray, names: list[str]) -> dict[str, int]:
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    return {name: int(n) for name, n in zip(names, counts, strict=True) if n}


def _describe(combined: Combined) -> Numbers:
    votes, names = combined.votes, combined.question.names
    numbers: Numbers = {
        "level": combined.question.level,
        "units": int((votes.voters > 0).sum()),
        "tied": int(votes.tied.sum()),
    }
    if combined.means is None or len(names) <= MAX_BINS:
        numbers["majority"] = _count_answers(combined.majority, [*names, TIE])
        numbers["unanimous"] = _count_answers(votes.leader[votes.votes == votes.voters], names)
    if combined.means is not None and combined.medians is not None:
        modes = np.append(combined.question.scale, np.nan)[votes.leader]
        averaged = {"mean": combined.means, "median": combined.medians, "mode": modes}
        numbers["average_of"] = {name: np.nanmean(averages) for name, averages in averaged.items()}
    if combined.model and combined.weighted is not None:
        numbers["dawid_skene"] = {
            "answers": _count_answers(combined.weighted, names),
            "overrules_majority": int(((combined.weighted != votes.leader) & ~votes.tied).sum()),
            "median_skill": np.nanmedian(combined.model.skill),
            "iterations": combined.model.iterations,
            "converged": combined.model.converged,
        }
    return numbers


def _as_published(questions: list[Combined], units: np.ndarray) -> Numbers:
    first, size = questions[0].question, len(questions[0].votes.leader)
    binary = ~first.equals(NON_BINARY) if first.key == "gender" else np.ones(len(units), dtype=bool)
    numbers: Numbers = {}
    for combined in questions:
        answers, rows = combined.question, binary & (combined.question.codes >= 0)
        if not rows.any():
            continue
        if combined.means is None:
            votes = voting.majority(units[rows], answers.codes[rows], (size, len(answers.names)))
            numbers[answers.key] = _count_answers(votes.leader, answers.names)
        else:
            means = voting.means(units[rows], answers.values[rows], size)
            numbers[answers.key] = {"mean": np.nanmean(means)}
    return numbers


def _recommended(combined: Combined) -> Numbers:
    if combined.medians is None:
        return _count_answers(combined.majority, [*combined.question.names, TIE])
    return {"median": np.nanmean(combined.medians)}


def _age_by_gender(gender: Combined, age: Combined) -> dict[str, float]:
    if age.means is None:
        return {}
    names = [*gender.question.names, TIE]
    known = (gender.majority >= 0) & ~np.isnan(age.means)
    means = voting.means(gender.majority[known], age.means[known], len(names))
    return {name: mean for name, mean in zip(names, means, strict=True) if not np.isnan(mean)}


def _against_truth(
    data: Dataset,
    questions: list[Combined],
    units: np.ndarray,
    coders: np.ndarray | None,
    options: ConsensusOptions,
) -> tuple[dict[str, Accuracy], dict[str, Population]]:
    """By question, the scores and what their intervals speak for."""
    is_only = len(questions) == 1
    known = [
        truth.read_known(data, combined.question, units, options, is_only=is_only)
        for combined in questions
    ]
    if all(answers is None for answers in known):
        return {}, {}
    genders = _unit_genders(data, questions[0], known[0], units, options)
    clusters = compared_groups.read_clusters(data, units)
    noun = "units" if questions[0].question.is_other else "faces"
    scores, populations = {}, {}
    for combined, answers in zip(questions, known, strict=True):
        if answers is None:
            continue
        if measured := Scorer(combined, answers, units, coders, clusters).measure(genders):
            key = combined.question.key
            scores[key], allowed_for = measured
            populations[key] = label_population.describe(data, allowed_for, noun)
    if not scores:
        data.notes.append("No labelled unit has a known truth, so accuracy cannot be measured.")
    return scores, populations


def _unit_genders(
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
    genders = combine(answers, units, None, fit_model=False).majority
    return np.array([*answers.names, TIE, ""], dtype=object)[genders]
