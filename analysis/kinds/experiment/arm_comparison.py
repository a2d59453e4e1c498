"""Compare the arms as randomised, for any design."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.kinds.experiment.inputs import Experiment
from analysis.kinds.experiment.outcomes import Outcome
from analysis.stats import arms, attrition, regression, shares
from analysis.stats.arms import Mean, Scale, Trials
from analysis.stats.attrition import Arm, Bounds
from analysis.stats.contrasts import ALPHA, MIN_SAMPLED, Estimate
from analysis.stats.multiway import Way


@dataclass(frozen=True)
class Comparison:
    outcome: str
    column: str
    arm: str
    control: str
    n: int
    n_control: int
    mean: float
    mean_control: float
    difference: Estimate
    """Among those who finished."""
    test: str
    stimuli: int
    stimuli_are_sampled: bool
    trials: int
    """The most that one participant answered."""
    completion: tuple[float, float] | None
    """The arm's rate and the control's, if the data say how many were randomised."""
    uneven_attrition: bool
    p_holm: float
    lee_bounds: Bounds
    lee_interval: Bounds
    lee_p: float
    worst_case: Bounds | None
    every_answer: Estimate | None
    """With the answers of those who did not finish, failed a check or were excluded."""
    within_stimuli: Estimate | None
    """Over trials, with an effect for each stimulus."""

    @property
    def interval(self) -> Bounds:
        """The one to report. The numbers who finished choose it, and the answers do not."""
        return self.lee_interval if self.uneven_attrition else self.difference.interval

    @property
    def p(self) -> float:
        return self.lee_p if self.uneven_attrition else self.difference.p

    @property
    def is_cause(self) -> bool:
        """Whether it is significant, and attrition cannot explain it."""
        return max(self.p_holm, self.lee_p) < ALPHA


@dataclass(frozen=True)
class _Sample:
    """The answers of an arm and of the control, in that order."""

    values: list[np.ndarray]
    """Each participant's mean."""
    scale: Scale
    stimuli: Way | None

    @classmethod
    def of(cls, outcome: Outcome, rows: list[np.ndarray]) -> "_Sample | None":
        """`rows` has a mask for each arm. None unless each has two participants."""
        treated, control = (_to_trials(outcome, own) for own in rows)
        values = [treated.means, control.means]
        if min(map(len, values)) < 2:
            return None
        scale = Scale.of(outcome.values[rows[0] | rows[1]], np.concatenate(values))
        return cls(values, scale, arms.stimulus_variance(treated, control))

    def difference(self) -> Estimate | None:
        treated, control = map(Mean.of, self.values)
        return arms.difference(treated, control, self.scale, self.stimuli)


def compare_arms(experiment: Experiment, outcomes: list[Outcome]) -> list[Comparison]:
    """Each arm against the control, on each outcome."""
    comparisons: list[Comparison] = []
    for outcome in outcomes:
        experiment.trials.data.progress(f"Comparing the arms on {outcome.name}")
        found = (_compare(outcome, arm, experiment) for arm in experiment.arms[1:])
        comparisons += filter(None, found)
    return comparisons


def correct_together(family: list[Comparison]) -> list[Comparison]:
    adjusted = shares.holm([comparison.p for comparison in family])
    return [replace(one, p_holm=p) for one, p in zip(family, adjusted, strict=True)]


def _compare(outcome: Outcome, arm: str, experiment: Experiment) -> Comparison | None:
    control = experiment.arms[0]
    listed = [outcome.arms == side for side in (arm, control)]
    answered = [rows & ~np.isnan(outcome.values) for rows in listed]
    counted = [rows & outcome.counted for rows in answered]
    if not (sample := _Sample.of(outcome, counted)) or not (difference := sample.difference()):
        return None
    finished = list(map(len, sample.values))
    if experiment.randomised:
        sizes = [experiment.randomised[side] for side in (arm, control)]
    else:
        sizes = [len(np.unique(outcome.people[rows])) for rows in listed]
    # A table in which everyone answered may list only those who finished.
    is_known = bool(experiment.randomised) or sizes != finished
    treated, untreated = map(Arm, sample.values, sizes if is_known else [max(sizes)] * 2)
    if not (lee := attrition.lee(treated, untreated, sample.scale, sample.stimuli)):
        return None
    used, every_value = counted[0] | counted[1], outcome.values[answered[0] | answered[1]]
    extremes = (every_value.min(), every_value.max())
    everyone = _Sample.of(outcome, answered) if len(every_value) > used.sum() else None
    return Comparison(
        outcome=outcome.name,
        column=outcome.column,
        arm=arm,
        control=control,
        n=finished[0],
        n_control=finished[1],
        mean=float(treated.values.mean()),
        mean_control=float(untreated.values.mean()),
        difference=difference,
        test="Newcombe" if sample.scale.needs_score_test else "Welch",
        stimuli=0 if outcome.stimuli is None else len(np.unique(outcome.stimuli[used])),
        stimuli_are_sampled=sample.stimuli is not None,
        trials=int(np.bincount(outcome.people[used]).max()),
        completion=(treated.rate, untreated.rate) if is_known else None,
        uneven_attrition=is_known and attrition.is_uneven(treated, untreated),
        p_holm=difference.p,
        lee_bounds=lee.bounds,
        lee_interval=lee.interval,
        lee_p=lee.p,
        worst_case=attrition.worst_case(treated, untreated, *extremes) if is_known else None,
        every_answer=everyone.difference() if everyone else None,
        within_stimuli=_fit_within_stimuli(outcome, arm, used, sample),
    )


def _to_trials(outcome: Outcome, rows: np.ndarray) -> Trials:
    stimuli = np.zeros(len(rows), np.int64) if outcome.stimuli is None else outcome.stimuli
    return Trials(pd.factorize(outcome.people[rows])[0], stimuli[rows], outcome.values[rows])


def _fit_within_stimuli(
    outcome: Outcome, arm: str, used: np.ndarray, sample: _Sample
) -> Estimate | None:
    """None for rare answers, where a linear model's errors fail as Welch's do."""
    is_enough = sum(map(len, sample.values)) >= MIN_SAMPLED
    if outcome.stimuli is None or not is_enough or sample.scale.needs_score_test:
        return None
    columns = {"person": outcome.people, "stimulus": outcome.stimuli, "value": outcome.values}
    rows = pd.DataFrame(columns | {"treated": outcome.arms == arm})[used]
    clusters = ["person", "stimulus"] if sample.stimuli else ["person"]
    model = regression.try_fit(rows, "value", ["treated"], effects=["stimulus"], clusters=clusters)
    estimate = model.estimate("treated") if model else None
    return sample.scale.clip(estimate) if estimate else None
