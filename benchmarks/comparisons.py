"""Simulate studies with a known difference between groups, and count how often its test is wrong.

python -m benchmarks.comparisons [--runs 600] [--only WORD]
"""

import argparse
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from analysis.stats import alpha_ratios, voting
from analysis.stats.comparisons import Bounds, Comparison, compare, estimate
from analysis.stats.contrasts import ALPHA
from analysis.stats.jackknife import Labels, Ratios

Random = np.random.Generator
LABELS_PER_FACE = 3
MIN_RELIABILITY = 0.7
"""Of a coder or a category, relative to the best."""
NAMES = list(map(str, range(12)))


@dataclass(frozen=True)
class Outcome:
    p: float | None
    interval: Bounds | None
    truth: float

    @classmethod
    def of(cls, comparison: Comparison, truth: float) -> "Outcome":
        """The second group is the one that differs, so the first pair's interval should cover."""
        return cls(comparison.p, comparison.pairs[0].interval if comparison.pairs else None, truth)


@dataclass(frozen=True)
class Study:
    """One row per face and group. Each array is a column, and `coder` has one for each label."""

    group: np.ndarray
    face: np.ndarray
    image: np.ndarray
    category: np.ndarray
    coder: np.ndarray

    @property
    def clusters(self) -> dict[str, np.ndarray]:
        return {"category": self.category.ravel(), "image": self.image.ravel()}

    @property
    def label_rows(self) -> np.ndarray:
        return np.arange(len(self.face)).repeat(LABELS_PER_FACE)

    def means(self, by_face: np.ndarray, by_label: np.ndarray) -> Ratios:
        values = np.broadcast_to(by_label, self.coder.shape).ravel().astype(float)
        labels = Labels.of_means(self.label_rows, self.coder.ravel(), values)
        ratios = Ratios.of_means(by_face.ravel(), self.face.ravel(), self.clusters)
        return replace(ratios, labels=labels)


def draw_study(
    rng: Random,
    sizes: tuple[int, ...],
    categories: int = 1,
    coders: int = 30,
    *,
    uneven: bool = False,
    paired: bool = False,
    per_image: int = 1,
) -> Study:
    """With `paired`, the groups hold the same faces, and each has its own coders."""
    group = np.repeat(np.arange(len(sizes)), sizes)[:, None]
    face = np.concatenate(list(map(np.arange, sizes))) if paired else np.arange(len(group))
    image = face[:, None] // per_image
    shares = rng.lognormal(0, 1, categories) if uneven else np.ones(categories)
    category = rng.choice(categories, len(group), p=shares / shares.sum())[image]
    coder = rng.random((len(group), coders)).argsort(axis=1)[:, :LABELS_PER_FACE]
    return Study(group, face[:, None], image, category, coder + paired * coders * group)


def for_each(draw: Callable[..., Any], *keys: np.ndarray) -> np.ndarray:
    """One draw for each combination of the keys, given to all its rows."""
    return np.asarray(draw(size=[key.max() + 1 for key in keys])[keys])


def draw_ages(
    rng: Random, study: Study, gap: float, is_female: np.ndarray | bool = False
) -> np.ndarray:
    """In years. Categories differ by 4 in each group's gap and level, and coders by 2."""

    def normal(sd: float, *keys: np.ndarray) -> np.ndarray:
        return for_each(partial(rng.normal, 0, sd), *keys)

    def spread() -> np.ndarray:
        by_category = normal(4 * bool(study.category.any()), study.category, study.group)
        return by_category + normal(2, study.coder)

    level = 45 + spread() + normal(5, study.image) + normal(5, study.face)
    gaps = 3 + gap * (study.group == 1) + spread()
    return np.asarray(level - gaps * is_female + rng.normal(0, 4, study.coder.shape))


def age_gap(rng: Random, effect: float, **design: Any) -> Outcome:
    study = draw_study(rng, **design)
    shares = for_each(partial(rng.uniform, 0.15, 0.55), study.category)
    is_female = for_each(rng.random, study.image) < shares
    ages = draw_ages(rng, study, effect, is_female)
    ratios = study.means(ages.mean(axis=1), ages)
    found = compare(ratios, study.group.ravel(), NAMES, subtracted=is_female.ravel())
    return Outcome.of(found, effect)


def shift(rng: Random, effect: float, **design: Any) -> Outcome:
    study = draw_study(rng, **design)
    ages = draw_ages(rng, study, 0) + effect * study.group
    found = compare(study.means(ages.mean(axis=1), ages), study.group.ravel(), NAMES)
    return Outcome.of(found, effect)


def share(rng: Random, effect: float, **design: Any) -> Outcome:
    study = draw_study(rng, **design)
    shares = for_each(partial(rng.uniform, 0.15, 0.55), study.category, study.group)
    is_female = for_each(rng.random, study.image) < shares + effect * study.group
    found = compare(study.means(is_female, is_female), study.group.ravel(), NAMES)
    return Outcome.of(found, effect)


def draw_answers(rng: Random, study: Study, chance: np.ndarray | float, size: int) -> np.ndarray:
    """A label is the face's true answer with some chance r, or else a guess. Alpha is then r²."""
    truth = for_each(partial(rng.integers, size), study.face)
    shape = study.coder.shape
    return np.where(rng.random(shape) < chance, truth, rng.integers(size, size=shape))


def alpha(rng: Random, effect: float, *, size: int = 2, **design: Any) -> Outcome:
    """With several categories, they and the coders differ in reliability."""
    study = draw_study(rng, **design)
    best = np.array([0.95, 0.95 - effect])
    chance, scale = best[study.group], 1.0
    if study.category.any():
        draw = partial(rng.uniform, MIN_RELIABILITY, 1)
        chance = chance * for_each(draw, study.coder) * for_each(draw, study.category, study.group)
        mean, variance = (1 + MIN_RELIABILITY) / 2, (1 - MIN_RELIABILITY) ** 2 / 12
        scale = mean**2 * (mean**2 + variance)
    answers, rows = draw_answers(rng, study, chance, size).ravel(), study.label_rows
    ratios = alpha_ratios.of_labels(
        voting.tally(rows, answers, (len(study.face), size)),
        study.group.ravel(),
        study.face.ravel(),
        study.clusters,
        "nominal" if size == 2 else "ordinal",
        np.arange(size),
        (rows, study.coder.ravel(), answers),
    )
    found = compare(ratios, study.group.ravel(), NAMES)
    return Outcome.of(found, scale * (best[1] ** 2 - best[0] ** 2))


def retest_alpha(rng: Random, reliability: float, *, faces: int) -> Outcome:
    """It has an interval and no test. The truth is that of the majority of three."""
    study = draw_study(rng, (faces, faces), paired=True)
    first, second = np.median(draw_answers(rng, study, reliability, 2), axis=1).reshape(2, -1)
    ratios = alpha_ratios.of_pairs(first, second, np.arange(faces), {}, "nominal")
    found = estimate(ratios) if ratios else None
    right = (1 + reliability) / 2
    majority = right**3 + 3 * right**2 * (1 - right)
    return Outcome(None, found.interval if found else None, (2 * majority - 1) ** 2)


def waves(
    rng: Random,
    effect: float,
    *,
    searches: int = 4,
    images: int = 40,
    count: int = 2,
    women: Bounds = (0.15, 0.6),
    is_faceism: bool = False,
) -> Outcome:
    """Half of a wave's images were in the first, and each is shown up to three times.

    The second wave's new images have twice the `effect`, and the waves' mixes of searches differ.
    """
    sizes = rng.integers(images // 2, 3 * images // 2, searches * count)
    search, wave = np.divmod(np.repeat(np.arange(len(sizes)), sizes), count)
    origin = wave * (rng.random(len(wave)) < 0.5)
    image = (search * count + origin) * 2 * images + np.concatenate(list(map(np.arange, sizes)))
    rows = np.repeat(np.arange(len(image)), rng.integers(1, 4, len(image)))
    search, wave, image, change = search[rows], wave[rows], image[rows], 2 * effect * (origin == 1)
    shares = for_each(partial(rng.uniform, *women), search) + change[rows] * (not is_faceism)
    values = is_female = for_each(rng.random, image) < shares
    if is_faceism:
        values = for_each(partial(rng.normal, 0.4, 0.1), image) + change[rows] * is_female
    subtracted = ~is_female if is_faceism else None
    ratios = Ratios.of_means(values, image, {})
    return Outcome.of(compare(ratios, wave, NAMES, strata=search, subtracted=subtracted), effect)


def rate(rng: Random, effect: float, *, sizes: tuple[int, ...]) -> Outcome:
    group = np.repeat(np.arange(len(sizes)), sizes)
    hits = rng.random(len(group)) < 0.93 - effect * group
    found = compare(Ratios.of_means(hits, np.arange(len(group)), {}), group, NAMES)
    return Outcome.of(found, -effect)


@dataclass(frozen=True)
class Design:
    name: str
    effect: float
    simulate: Callable[[Random, float], Outcome]


def design(name: str, effect: float, simulate: Callable[..., Outcome], **settings: Any) -> Design:
    return Design(name, effect, partial(simulate, **settings))


TWO = {"sizes": (300, 300)}
TWENTY = {"categories": 20, "uneven": True}
PAIRED = {"sizes": (150, 150), "paired": True}
SMALL = {"searches": 1, "images": 30, "women": (0.15, 0.15)}
DESIGNS = [
    design("Gap, 5 categories", 12, age_gap, **TWO, categories=5),
    design("Gap, 20 uneven categories", 8, age_gap, **TWO, **TWENTY),
    design("Gap, 100 uneven categories", 5, age_gap, sizes=(200, 600), categories=100, uneven=True),
    design("Gap, 4 groups, 20 uneven categories", 8, age_gap, sizes=(80, 160, 160, 320), **TWENTY),
    design("Gap, same faces, 3 other coders", 6, age_gap, **PAIRED, coders=3),
    design("Gap, 4 faces a photograph", 8, age_gap, sizes=(160, 160), per_image=4),
    design("Gap, 15 faces against 60", 15, age_gap, sizes=(15, 60)),
    design("Share, 20 uneven categories", 0.2, share, **TWO, **TWENTY),
    design("Alpha, 5 categories", 0.4, alpha, **TWO, categories=5),
    design(
        "Alpha, ordinal, same faces, 6 other coders",
        0.3,
        alpha,
        size=7,
        coders=6,
        **PAIRED,
        **TWENTY,
    ),
    design("Alpha of 0.9, 20 faces against 100", 0.25, alpha, sizes=(20, 100)),
    design("Shift, 8 other coders", 4, shift, **PAIRED, coders=8),
    design("Test-retest alpha, 40 faces", 0.8, retest_alpha, faces=40),
    design("Waves, share, 4 searches", 0.15, waves),
    design("Waves, share, 4 searches, 4 waves", 0.15, waves, count=4),
    design("Waves, share, 30 images, 15% women", 0.3, waves, **SMALL),
    design("Waves, face-ism, 4 searches", 0.08, waves, is_faceism=True),
    design("Waves, face-ism, 30 images, 15% women", 0.3, waves, is_faceism=True, **SMALL),
    design("Rate of 93%, 30 images against 300", 0.2, rate, sizes=(30, 300)),
]


def significant(outcomes: list[Outcome]) -> float:
    tested = [outcome.p < ALPHA for outcome in outcomes if outcome.p is not None]
    return float(np.mean(tested)) if tested else np.nan


def coverage(outcomes: list[Outcome]) -> float:
    covered = [
        bounds[0] <= outcome.truth <= bounds[1]
        for outcome in outcomes
        if (bounds := outcome.interval)
    ]
    return float(np.mean(covered)) if covered else np.nan


def measure(chosen: Design, runs: int) -> tuple[float, float, float]:
    """False positives with no effect; coverage and power in half as many runs with one."""
    rng = np.random.default_rng(zlib.crc32(chosen.name.encode()))
    with_effect = [chosen.simulate(rng, chosen.effect) for _ in range(runs // 2)]
    has_test = any(outcome.p is not None for outcome in with_effect)
    without = [chosen.simulate(rng, 0) for _ in range(runs * has_test)]
    return significant(without), coverage(with_effect), significant(with_effect)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=600)
    parser.add_argument("--only", default="", help="Run the designs whose names contain this.")
    options, began = parser.parse_args(), time.process_time()
    print("| Design | Effect | False positives | Coverage | Power |\n|---|---|---|---|---|")
    for chosen in DESIGNS:
        if options.only in chosen.name:
            rates = measure(chosen, options.runs)
            cells = " | ".join("—" if np.isnan(one) else f"{one:.1%}" for one in rates)
            print(f"| {chosen.name} | {chosen.effect:g} | {cells} |", flush=True)
    print(f"{time.process_time() - began:.0f} s of CPU")


if __name__ == "__main__":
    main()
