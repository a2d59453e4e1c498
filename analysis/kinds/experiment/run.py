"""A randomised experiment: its arms compared and, for image search, the paper's Fig. 3."""

from analysis.datasets.dataset import Data
from analysis.kinds.experiment import (
    ExperimentSettings,
    arm_comparison,
    census,
    inputs,
    search_report,
    search_trials,
)
from analysis.kinds.experiment.inputs import Experiment, from_study
from analysis.results import Result
from analysis.stats.arms import Comparison

__all__ = ["from_study", "run"]

NO_GAP = "The images do not yet show enough women and men, with varying ages, to measure a gap."


def run(data: Data, settings: ExperimentSettings) -> Result:
    experiment = inputs.read(data, settings)
    trials = search_trials.read(experiment, settings)
    result, clauses = Result(""), []
    if trials is not None and len(trials):
        data.step("Fitting the models")
        search_report.add_to(result, trials)
        census.add_to(result, data, trials, settings)
        if clause := search_report.finding(result):
            clauses.append(clause)
        elif trials["image"].any():
            result.notes.insert(0, NO_GAP)
    elif settings.bls:
        result.notes.append("Only an image-search experiment is compared with the census.")

    # The arms ask different things of gender: that of an image, and that of an occupation.
    comparisons = arm_comparison.compare(
        experiment, settings, skip=["gender"] * (trials is not None)
    )
    arm_comparison.add_to(result, comparisons, experiment)
    if comparisons:
        clauses.append(_effect(comparisons[0], data, is_search=trials is not None))
    elif clauses:
        result.notes.insert(0, _why_no_comparison(experiment))
    sentence = ", and ".join(clauses)
    result.summary = (
        f"{sentence[0].upper()}{sentence[1:]}." if clauses else _why_no_comparison(experiment)
    )
    return result


def _effect(first: Comparison, data: Data, is_search: bool) -> str:
    if is_search and first.outcome == data.column("age"):
        return arm_comparison.finding(first, "the age estimate", " years")
    return arm_comparison.finding(first, first.outcome)


def _why_no_comparison(experiment: Experiment) -> str:
    if len(experiment.arms) < 2:
        return f"Only the arm {experiment.arms[0]} is here, so no arms can be compared."
    return (
        "No arms can be compared: that needs an answer that varies, from at least two finished "
        f"participants in {experiment.arms[0]} and two in another arm."
    )
