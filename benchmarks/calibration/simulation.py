"""A simulated design, and how often its analysis is wrong."""

import pkgutil
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

import facetally
from analysis.findings import Finding
from benchmarks.calibration import designs

Random = np.random.Generator


@dataclass(frozen=True)
class Draw:
    """One simulated data set."""

    inputs: Sequence[pd.DataFrame]
    truth: float | Mapping[str, float]
    """The headline's true value, or each finding's by its name. One value may serve them all."""
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Design:
    kind: str
    name: str
    simulate: Callable[[Random, float], Draw]
    """Given the effect, which is 0 when there is nothing to find."""
    effect: float
    is_tested: bool = True
    """False for an estimate with no test, such as alpha. It is simulated only with the effect."""
    is_quick: bool = False
    """Whether the test suite runs a few dozen draws of it."""

    @property
    def title(self) -> str:
        return f"{self.kind}: {self.name}"


@dataclass(frozen=True)
class Outcome:
    is_significant: bool
    """Whether the summary claims an effect."""
    covered: list[bool]
    """One for each interval."""
    widths: list[float]


@dataclass(frozen=True)
class Rates:
    false_positives: float
    coverage: float
    power: float
    width: float
    """The median interval's."""
    answered: float
    """The share of draws with an interval, so that silence cannot pass for validity."""


@cache
def all_designs() -> dict[str, Design]:
    modules = (name for _, name, _ in pkgutil.iter_modules(designs.__path__))
    found = (d for name in modules for d in import_module(f"{designs.__name__}.{name}").DESIGNS)
    return {design.title: design for design in sorted(found, key=lambda design: design.kind)}


def run_draw(title: str, has_effect: bool, number: int) -> Outcome:
    """Each draw has its own seed, so the rates do not depend on how the work is divided."""
    design = all_designs()[title]
    rng = np.random.default_rng([zlib.crc32(title.encode()), has_effect, number])
    draw = design.simulate(rng, design.effect * has_effect)
    result = facetally.analyze(design.kind, *draw.inputs, **draw.settings).result
    findings = [result.headline] if result.headline else result.findings
    intervals = [(one.ci, _truth(draw, one)) for one in findings if one.ci]
    if not all(low < high for (low, high), _ in intervals):
        raise ValueError(f"Draw {number} of '{title}' has an interval of no width.")
    return Outcome(
        any(one.is_significant for one in findings),
        [low <= truth <= high for (low, high), truth in intervals],
        [high - low for (low, high), _ in intervals],
    )


def measure(design: Design, draws: int, apply: Callable[..., Any] = map) -> Rates:
    """False positives in `draws` without the effect, and the rest in as many with it."""

    def run(has_effect: bool) -> list[Outcome]:
        return list(apply(run_draw, [design.title] * draws, [has_effect] * draws, range(draws)))

    with_effect, without = run(True), run(False) if design.is_tested else []
    widths = [width for outcome in with_effect for width in outcome.widths]
    return Rates(
        _share([outcome.is_significant for outcome in without]),
        _share([hit for outcome in with_effect for hit in outcome.covered]),
        _share([outcome.is_significant for outcome in with_effect if design.is_tested]),
        float(np.median(widths)) if widths else np.nan,
        _share([bool(outcome.covered) for outcome in with_effect]),
    )


def _truth(draw: Draw, finding: Finding) -> float:
    return draw.truth[finding.name] if isinstance(draw.truth, Mapping) else draw.truth


def _share(flags: list[bool]) -> float:
    return float(np.mean(flags)) if flags else np.nan
