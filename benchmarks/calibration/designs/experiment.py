"""Randomised experiments. Ages are in years, and other outcomes in standard deviations."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.calibration.simulation import Design, Draw, Random

STIMULUS_SD, PARTICIPANT_SD, TRIAL_SD, EFFECT_SD = 6, 4, 6, 2
RARE_SHARE = 0.08


def with_stimuli(
    rng: Random, effect: float, *, per_arm: int, stimuli: int, per_participant: int
) -> Draw:
    """Each participant sees a random subset of the stimuli, and the effect varies between them."""
    n = 2 * per_arm
    who = np.arange(n).repeat(per_participant)
    seen = rng.random((n, stimuli)).argsort(axis=1)[:, :per_participant].ravel()
    is_treated, effects = who < per_arm, rng.normal(effect, EFFECT_SD, stimuli)
    if stimuli < 5:  # The result is for these stimuli, so the truth is their own mean effect.
        effects += effect - effects.mean()
    age = rng.normal(40, STIMULUS_SD, stimuli)[seen] + rng.normal(0, PARTICIPANT_SD, n)[who]
    age += is_treated * effects[seen] + rng.normal(0, TRIAL_SD, len(who))
    arm = np.where(is_treated, "treatment", "control")
    trials = {"participant": who, "arm": arm, "stimulus": seen, "age": age.round()}
    return Draw([pd.DataFrame(trials)], effect)


def with_attrition(rng: Random, effect: float, *, per_arm: int, is_selective: bool) -> Draw:
    """If selective, the treated with the highest answers leave: the worst case for Lee's bounds."""
    is_treated, answer = np.arange(2 * per_arm) < per_arm, rng.normal(size=2 * per_arm)
    finished = rng.random(2 * per_arm) < (0.95 if is_selective else 0.85)
    if is_selective:
        finished &= ~is_treated | (answer < special.ndtri(0.75 / 0.95))
    people = {
        "arm": np.where(is_treated, "treatment", "control"),
        "status": np.where(finished, "finished", "dropped_out"),
        "trust": np.where(finished, answer + is_treated * effect, np.nan),
    }
    return Draw([pd.DataFrame(people)], effect)


def rare_answer(rng: Random, effect: float) -> Draw:
    is_treated = np.arange(50) < 10
    people = {
        "arm": np.where(is_treated, "treatment", "control"),
        "complained": (rng.random(50) < RARE_SHARE + is_treated * effect).astype(int),
    }
    return Draw([pd.DataFrame(people)], effect)


def several_outcomes(rng: Random, effect: float) -> Draw:
    """Only the high dose has an effect, and only on trust."""
    arm = np.repeat(["placebo", "low", "high"], 30)
    people = {
        "arm": arm,
        "trust": rng.normal(size=90) + effect * (arm == "high"),
        "liking": rng.normal(5, 1.5, 90).round().clip(1, 7),
        "choice": rng.choice(["a", "b", "c"], 90, p=[0.6, 0.3, 0.1]),
    }
    outcomes = ["trust", "liking", *(f"the share with choice = {option}" for option in "abc")]
    truth = {f"{outcome}: {dose}": 0.0 for outcome in outcomes for dose in ("low", "high")}
    return Draw([pd.DataFrame(people)], truth | {"trust: high": effect})


DESIGNS = [
    Design(
        "experiment",
        "20 an arm, all of 4 stimuli (for these stimuli)",
        partial(with_stimuli, per_arm=20, stimuli=4, per_participant=4),
        4,
    ),
    Design(
        "experiment",
        "100 an arm, all of 6 stimuli whose effects vary",
        partial(with_stimuli, per_arm=100, stimuli=6, per_participant=6),
        3.5,
        is_quick=True,
    ),
    Design(
        "experiment",
        "230 an arm, 22 of 54 stimuli whose effects vary",
        partial(with_stimuli, per_arm=230, stimuli=54, per_participant=22),
        1.4,
    ),
    Design(
        "experiment",
        "50 an arm, 75% against 95% finish, selectively",
        partial(with_attrition, per_arm=50, is_selective=True),
        1.3,
    ),
    Design(
        "experiment",
        "100 an arm, 85% of each finish, at random",
        partial(with_attrition, per_arm=100, is_selective=False),
        0.45,
    ),
    Design("experiment", "Yes or no, 8% yes, arms of 10 and 40", rare_answer, 0.35),
    Design("experiment", "3 arms of 30; a score, a rating and a choice", several_outcomes, 0.9),
]
