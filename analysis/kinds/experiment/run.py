"""Compare a randomised experiment's arms and, for image search, add the paper's Fig. 3."""

from collections.abc import Sequence

from analysis.datasets import stacking, trial_tables
from analysis.datasets.dataset import Dataset
from analysis.kinds.experiment import (
    ExperimentOptions,
    arm_comparison,
    arm_report,
    census,
    image_search,
    inputs,
    outcomes,
    search_trials,
)
from analysis.kinds.experiment.inputs import Experiment
from analysis.results import Result


def combine_inputs(parts: Sequence[Dataset], options: ExperimentOptions) -> Dataset:
    data = stacking.stack(parts, mixed=True)
    if not data.is_own:
        answers = [*options.outcomes, *filter(None, [options.primary])]
        trial_tables.find_participant(data, data.column("arm"), answers)
        trial_tables.find_stimulus(data, "stimulus", data.column("arm"), answers)
        for part in parts:
            part.found |= data.found
    return data


def run(data: Dataset, options: ExperimentOptions) -> Result:
    experiment = inputs.read_experiment(data, options)
    trials = search_trials.read_search_trials(experiment, options)
    # Image search is designed to measure the age estimate. Gender is not an outcome of it: one arm
    # asks about an image, and the other about an occupation.
    age = None if trials is None else data.require("age")
    skip = ["gender"] if age else []
    declared = outcomes.find_column(experiment, options.primary)[1] if options.primary else None
    primary = declared or (None if options.outcomes else age)
    found = outcomes.find_outcomes(experiment, options.outcomes, primary, skip)
    comparisons = arm_comparison.compare_arms(experiment, found)

    result = Result(_explain_no_comparison(experiment, primary))
    arm_report.add_participants(result, experiment)
    if any(primary in (None, comparison.column) for comparison in comparisons):
        ages = {age: "the age estimate"} if age else {}
        arm_report.add_comparisons(result, comparisons, primary, ages)

    if trials is not None and len(trials):
        data.progress("Fitting the models")
        image_search.add_sections(result, trials, has_other_arm=len(experiment.arms) > 1)
        census.add_comparison(result, data, trials, options)
    elif options.bls:
        result.notes.append("Only an image-search experiment is compared with the census.")
    return result


def _explain_no_comparison(experiment: Experiment, primary: str | None) -> str:
    if len(experiment.arms) < 2:
        return f"Only the arm {experiment.arms[0]} has data, so no arms can be compared."
    on = f" on {primary}" if primary else ""
    return (
        f"No arms can be compared{on}: that needs an answer that varies, from at least two "
        f"finished participants in {experiment.arms[0]} and two in another arm."
    )
