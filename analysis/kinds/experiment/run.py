"""Compare a randomised experiment's arms and, for image search, add the paper's Fig. 3."""

from analysis.datasets.dataset import Dataset
from analysis.kinds.experiment import (
    ExperimentOptions,
    arm_comparison,
    census,
    image_search,
    inputs,
    search_trials,
)
from analysis.kinds.experiment.inputs import Experiment
from analysis.results import Result

NO_GAP = "The images do not yet show enough women and men, with varying ages, to measure a gap."


def run(data: Dataset, options: ExperimentOptions) -> Result:
    experiment = inputs.read_experiment(data, options)
    trials = search_trials.read_search_trials(experiment, options)
    result, clauses = Result(""), []
    if trials is not None and len(trials):
        data.progress("Fitting the models")
        image_search.add_sections(result, trials)
        census.add_comparison(result, data, trials, options)
        if clause := image_search.describe_gap(result):
            clauses.append(clause)
        elif trials["image"].any():
            result.notes.insert(0, NO_GAP)
    elif options.bls:
        result.notes.append("Only an image-search experiment is compared with the census.")

    # Gender is not an outcome: one arm asks about an image, and the other about an occupation.
    not_outcomes = [] if trials is None else ["gender"]
    comparisons = arm_comparison.compare_arms(experiment, options, not_outcomes)
    arm_comparison.add_comparisons(result, comparisons, experiment)
    if comparisons:
        is_age = trials is not None and comparisons[0].outcome == data.column("age")
        clauses.append(arm_comparison.describe_effect(comparisons[0], is_age))
    elif clauses:
        result.notes.insert(0, _explain_no_comparison(experiment))
    sentence = ", and ".join(clauses) + "." if clauses else _explain_no_comparison(experiment)
    result.summary = sentence[0].upper() + sentence[1:]
    return result


def _explain_no_comparison(experiment: Experiment) -> str:
    if len(experiment.arms) < 2:
        return f"Only the arm {experiment.arms[0]} has data, so no arms can be compared."
    return (
        "No arms can be compared: that needs an answer that varies, from at least two finished "
        f"participants in {experiment.arms[0]} and two in another arm."
    )
