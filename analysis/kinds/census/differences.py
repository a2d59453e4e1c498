"""Images minus the labour force, averaged over occupations, and the interval of that average."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.datasets.labour import sample as samples
from analysis.datasets.labour.sample import OCCUPATIONS
from analysis.findings import Finding, Population
from analysis.stats import clustered, medians, shares
from analysis.stats.contrasts import MIN_SAMPLED, Estimate, make_estimate
from analysis.stats.jackknife import Ratios

NORMAL_WIDTH = 3.92
"""Of a 95% interval, in standard errors."""


@dataclass(frozen=True)
class Difference:
    value: float
    estimate: Estimate | None
    """None if nothing varies."""
    population: Population

    @property
    def is_sampled(self) -> bool:
        """Whether the interval speaks for other occupations."""
        return OCCUPATIONS not in self.population.fixed

    def with_variance(self, variance: float) -> "Difference":
        """With an error that the occupations' spread does not show."""
        if not (own := self.estimate) or not variance:
            return self
        total = own.se**2 + variance
        df = own.df and own.df * (total / own.se**2) ** 2
        return replace(self, estimate=make_estimate(self.value, math.sqrt(total), df))

    def to_finding(self, name: str, method: str) -> Finding:
        bounds, p = (self.estimate.interval, self.estimate.p) if self.estimate else (None, None)
        return Finding(name, self.value, bounds, p, method, str(self.population))


def select(sample: pd.DataFrame, occupations: pd.Series) -> pd.DataFrame:
    """The labels of these categories. Those matched to one occupation are one cluster."""
    positions = occupations.index.get_indexer(pd.Index(sample["category"]))
    clusters = pd.factorize(occupations)[0][positions]
    return sample.assign(cell=positions, **{OCCUPATIONS: clusters})[positions >= 0]


def of_rows(values: pd.Series, occupations: pd.Series) -> Difference:
    """From one figure for each category."""
    clusters = {OCCUPATIONS: pd.factorize(occupations)[0]}
    found = clustered.measure(Ratios.of_means(values.to_numpy(), np.arange(len(values)), clusters))
    if len(values) == 1:
        return Difference(found.value, None, Population.of({OCCUPATIONS: 1}))
    return Difference(found.value, found.estimate, samples.describe_population(found, OCCUPATIONS))


def of_labels(
    labels: pd.DataFrame,
    values: np.ndarray,
    of_faces: np.ndarray | None = None,
    *,
    is_gap: bool = False,
) -> Difference:
    """The mean of `values`, or men's minus women's, in which every `cell` counts equally."""
    ratios, faces = samples.to_ratios(labels, values, of_faces)
    cells = faces["cell"].to_numpy()
    weights = 1 / np.bincount(cells)[cells]
    if lost := ratios.labels:
        own = weights[lost.rows]
        lost = replace(lost, numerators=lost.numerators * own, denominators=lost.denominators * own)
    ratios = replace(
        ratios, numerators=ratios.numerators * weights, denominators=weights, labels=lost
    )
    found = clustered.measure(ratios, faces["woman"].to_numpy() if is_gap else None)
    population = samples.describe_population(found)
    if (n := faces[OCCUPATIONS].nunique()) < MIN_SAMPLED:
        population = replace(population, fixed={OCCUPATIONS: n, **population.fixed})
    return Difference(found.value, found.estimate, population)


def weigh_labels(labels: pd.DataFrame) -> np.ndarray:
    """So that every `cell` counts equally, and so does every face in it."""
    per_face = labels.groupby("entry")["entry"].transform("size").to_numpy()
    cells = labels["cell"].to_numpy()
    return np.asarray(1 / per_face / np.bincount(cells, 1 / per_face)[cells])


def to_medians(labels: pd.DataFrame, values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Values whose mean in each of `cells` is their median there."""
    step = float(has_whole_ages(labels))
    return medians.pseudo_values(values, weigh_labels(labels), pd.factorize(cells)[0], step)


def has_whole_ages(labels: pd.DataFrame) -> bool:
    return bool((labels["age"] % 1 == 0).all())


def of_shares(rows: pd.DataFrame, sample: pd.DataFrame | None) -> Difference:
    """In the share of women, from 0 to 1. `rows` is the table by occupation."""
    if (n := rows["occupation"].nunique()) < MIN_SAMPLED:
        return _of_few_shares(rows, sample, n)
    if sample is None:
        found = of_rows(rows["share_women"] - rows["bls_share_women"], rows["occupation"])
    else:
        labels, panel = samples.set_panel_aside(select(sample, rows["occupation"]))
        actual = rows["bls_share_women"].to_numpy()[labels["cell"]]
        found = of_labels(labels, *(labels[name].to_numpy() - actual for name in ("vote", "woman")))
        fixed = {**found.population.fixed, **samples.name_clusters(panel)}
        found = replace(found, population=replace(found.population, fixed=fixed))
    if not (estimate := found.estimate):
        return found
    return replace(found, estimate=estimate.within(-1, 1))


def _of_few_shares(rows: pd.DataFrame, sample: pd.DataFrame | None, occupations: int) -> Difference:
    images = samples.measure_shares(rows, sample)
    # Categories that are matched to one occupation share its respondents.
    respondents = rows["bls_employed"] / rows.groupby("occupation")["occupation"].transform("size")
    value, (low, high), p = shares.against_survey(
        images.values,
        images.effective_n,
        rows["bls_share_women"].to_numpy(),
        respondents.to_numpy(),
    )
    se = (high - low) / NORMAL_WIDTH
    population = samples.describe_population(images)
    population = replace(population, fixed={OCCUPATIONS: occupations, **population.fixed})
    return Difference(value, Estimate(value, se, value / se, None, p, (low, high)), population)
