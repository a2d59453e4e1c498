"""Regressions with few and uneven clusters, crossed samples, and rare or ordered answers."""

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.calibration.simulation import Design, Draw, Random

ICC = 0.2
UNEVEN = [4, 5, 6, 8, 10, 12, 15, 20, 25, 35, 50, 80]


def _sites(rng: Random, sizes: list[int], treated: int) -> pd.DataFrame:
    """Whole sites are randomised. `noise` is standard normal, and correlated within them."""
    site = np.repeat(np.arange(len(sizes)), sizes)
    noise = rng.normal(0, ICC**0.5, len(sizes))[site] + rng.normal(0, (1 - ICC) ** 0.5, len(site))
    arm = np.where(rng.permutation(len(sizes))[site] < treated, "treated", "control")
    return pd.DataFrame({"site": site, "arm": arm, "noise": noise})


def _log_odds(rows: pd.DataFrame, effect: float) -> np.ndarray:
    """A latent answer with logistic noise, so that `effect` is the population's log odds ratio."""
    return special.logit(special.ndtr(rows["noise"])) + effect * (rows["arm"] == "treated")


def _draw(rows: pd.DataFrame, truth: float, **settings: object) -> Draw:
    model = {"outcome": "y", "terms": ["arm"], **settings}
    return Draw([rows.drop(columns="noise", errors="ignore")], truth, model)


def uneven(rng: Random, effect: float) -> Draw:
    rows = _sites(rng, UNEVEN[:4] + UNEVEN[-4:], 4)
    rows["y"] = rows["noise"] + effect * (rows["arm"] == "treated")
    return _draw(rows, effect, clusters=["site"])


def few_treated(rng: Random, effect: float) -> Draw:
    rows = _sites(rng, [15] * 20, 3)
    rows["y"] = rows["noise"] + effect * (rows["arm"] == "treated")
    return _draw(rows, effect, clusters=["site"])


def logistic(rng: Random, effect: float) -> Draw:
    rows, baseline = _sites(rng, UNEVEN + UNEVEN[4:8], 8), 0.3
    shift = special.logit(baseline + effect) - special.logit(baseline)
    rows["y"] = np.where(_log_odds(rows, shift) + special.logit(baseline) > 0, "yes", "no")
    return _draw(rows, effect, clusters=["site"], family="logistic")


def ordinal(rng: Random, effect: float) -> Draw:
    rows = _sites(rng, UNEVEN, 6)
    rows["y"] = 1 + np.digitize(_log_odds(rows, effect), [-1.5, -0.3, 0.8, 2.2])
    return _draw(rows, effect, clusters=["site"], family="ordinal")


def rare(rng: Random, effect: float) -> Draw:
    is_treated = np.arange(50) < 10
    y = np.where(rng.random(50) < 0.1 + effect * is_treated, "yes", "no")
    return _draw(pd.DataFrame({"arm": np.where(is_treated, "treated", "control"), "y": y}), effect)


def _trials(rng: Random, effect: float, people: int, stimuli: int) -> pd.DataFrame:
    """Everyone rates every stimulus, and the arm's effect differs between stimuli."""
    person, stimulus = np.divmod(np.arange(people * stimuli), stimuli)
    is_treated = person % 2 == 1
    y = 40 + rng.normal(0, 3, people)[person] + rng.normal(0, 5, stimuli)[stimulus]
    y += (effect + rng.normal(0, 3, stimuli)[stimulus]) * is_treated + rng.normal(0, 6, len(y))
    arm = np.where(is_treated, "treated", "control")
    return pd.DataFrame({"participant": person, "stimulus": stimulus, "arm": arm, "y": y})


def crossed(rng: Random, effect: float) -> Draw:
    return _draw(_trials(rng, effect, 100, 20), effect)


def mixed(rng: Random, effect: float) -> Draw:
    return _draw(_trials(rng, effect, 40, 8), effect, random=["participant", "stimulus"])


DESIGNS = [
    Design("regress", "8 uneven clusters", uneven, 1.5),
    Design("regress", "3 of 20 clusters treated", few_treated, 1.3, is_quick=True),
    Design("regress", "100 participants × 20 stimuli, no clusters named", crossed, 2.6),
    Design("regress", "Mixed, 40 participants × 8 stimuli", mixed, 4.5),
    Design("regress", "Logistic, 16 uneven clusters", logistic, 0.35),
    Design("regress", "Ordinal, 12 uneven clusters", ordinal, 2),
    Design("regress", "Linear, a rare yes, arms of 10 and 40", rare, 0.5),
]
