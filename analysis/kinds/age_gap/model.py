"""The gap as a regression of age on being male, with fixed effects, clusters and controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from analysis.datasets import coding, levels
from analysis.datasets.compared_groups import take_rows
from analysis.datasets.dataset import Dataset
from analysis.kinds.age_gap.sample import Sample
from analysis.stats import gaps, regression, voting
from analysis.stats.clustered import Measurement
from analysis.stats.contrasts import MIN_SAMPLED, Estimate, ModelFitError
from analysis.stats.fixed_effects import count_used
from analysis.stats.jackknife import CODER, Ratios
from foundation.errors import UserError
from foundation.tables.reader import column_key

AGE, MALE, FACE = "age", "male gender", "face"
IMAGE_FEATURES = {"facesize", "facescore", "drawing", "avatar", "width", "height", "cropped"}
TOGETHER = "all together"

Columns = dict[str, np.ndarray]
"""Floats are numbers, with NaN for missing. Integers are codes, with -1 for missing."""


@dataclass(frozen=True)
class Model:
    """The gap is men minus women, and t is women minus men, as in Welch's test."""

    n: int = 0
    gap: float | None = None
    se: float | None = None
    interval: tuple[float, float] | None = None
    t: float | None = None
    df: float | None = None
    p: float | None = None
    effects: dict[str, int] = field(default_factory=dict)
    clusters: dict[str, int] = field(default_factory=dict)
    slopes: dict[str, Estimate] = field(default_factory=dict)
    """Of the numeric controls."""
    why_not: str = ""
    fixed: list[str] = field(default_factory=list)
    """The clusters that are too few, so that the interval is about these alone."""

    @classmethod
    def of(cls, n: int, gap: Estimate, widest: float) -> "Model":
        widest = max(widest, abs(gap.estimate))
        bounds = max(gap.interval[0], -widest), min(gap.interval[1], widest)
        return cls(n, gap.estimate, gap.se, bounds, -gap.t, gap.df, gap.p)


@dataclass(frozen=True)
class Controlled:
    controls: list[str]
    model: Model
    without: Model
    """On the same rows."""


def _regress(
    ages: np.ndarray, male: np.ndarray, controls: Columns, clusters: Columns, widest: float
) -> Model:
    """With CR2 errors. Numeric controls are terms, and coded ones are fixed effects."""
    fixed = [
        name for name, codes in clusters.items() if name != FACE and count_used(codes) < MIN_SAMPLED
    ]
    clusters = {name: codes for name, codes in clusters.items() if name not in fixed}
    if clusters.keys() - {FACE, CODER}:  # Any other cluster holds whole faces.
        clusters.pop(FACE, None)
    # The prefixes keep a user's column apart from the outcome, whatever it is called.
    columns = {AGE: ages, MALE: male} | {f" {name}": column for name, column in controls.items()}
    columns |= {f"  {name}": codes for name, codes in clusters.items()}
    numbers = [name for name, column in controls.items() if column.dtype.kind == "f"]
    try:
        model = regression.fit(
            pd.DataFrame(columns, copy=False),
            AGE,
            [MALE, *(f" {name}" for name in numbers)],
            effects=[f" {name}" for name in controls if name not in numbers],
            clusters=[f"  {name}" for name in clusters],
            robust=True,
        )
    except ModelFitError as why:
        return Model(len(ages), why_not=" ".join(str(why).split()))
    if (gap := model.estimate(MALE)) is None:
        return _no_estimate(model.n, " ".join(model.why_not(MALE).split()))
    return replace(
        Model.of(model.n, gap, widest),
        effects={name[1:]: n for name, n in model.effects.items()},
        clusters={name[2:]: n for name, n in model.clusters.items()},
        slopes={name: slope for name in numbers if (slope := model.estimate(f" {name}"))},
        fixed=fixed,
    )


def _from_jackknife(found: Measurement | None, n: int, effects: Columns, widest: float) -> Model:
    if found is None:
        why_not = f"it cannot be told apart from the effects of {' and '.join(effects)}"
        return _no_estimate(n, why_not)
    if found.estimate is None:
        return _no_estimate(n, "the model predicts age exactly")
    return replace(
        Model.of(n, found.estimate, widest),
        effects={name: count_used(codes) for name, codes in effects.items()},
        clusters=found.clusters,
        fixed=list(found.fixed),
    )


def _no_estimate(n: int, why_not: str) -> Model:
    return Model(n, why_not=f"The gap has no estimate: {why_not}.")


def _shared(faces: Ratios) -> Columns:
    """The clusters that join some faces. A face that is in none is a cluster of its own."""
    clusters = {
        name: np.where(codes < 0, codes.max(initial=0) + 1 + faces.units, codes)
        for name, codes in faces.clusters.items()
    }
    return {name: codes for name, codes in clusters.items() if count_used(codes) < len(codes)}


def _samples_coders(faces: Ratios) -> bool:
    return faces.labels is not None and count_used(faces.labels.coders) >= MIN_SAMPLED


def _is_complete(size: int, columns: Columns) -> np.ndarray:
    kept = np.ones(size, dtype=bool)
    for column in columns.values():
        kept &= ~np.isnan(column) if column.dtype.kind == "f" else column >= 0
    return kept


class Models:
    """A face found under several categories enters a model once, under the first.

    Errors are CR2. The models with only effects use the headline's jackknife once there are coders
    to allow for: it can see them behind a face's mean, and is far cheaper than CR2 in two ways.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample, self.data, self.ages = sample, sample.data, sample.ages
        self.male = sample.faces["male"].to_numpy()
        self.category: Columns = {}
        if sample.categories and len(sample.categories.names) > 1:
            first = sample.categories.first(len(self.data.frame))
            self.category = {self.data.require("category"): first}

    def _codes(self, column: str, blank: str | None = None) -> np.ndarray:
        return levels.groups(self.data, column, blank).first(len(self.data.frame))

    def fit_standard(self) -> dict[str, Model]:
        models = {}
        if self.category:
            models["within_categories"] = self.fit_within(self.sample.faces, self.ages)
        if self.sample.coders is not None:
            self.data.progress("Fitting the model with coder effects")
            name = "category_and_coder_effects" if self.category else "coder_effects"
            models[name] = self._fit_coders(self.sample.coders)
        return models

    def fit_within(self, table: pd.DataFrame, ages: Ratios) -> Model:
        """With the categories' effects. `ages` has a row for each face in `table`."""
        rows = table["row"].to_numpy()
        kept = _is_complete(len(rows), take_rows(self.category, rows))
        ages, male = ages.take(kept), table["male"].to_numpy()[kept]
        effects, widest = take_rows(self.category, rows[kept]), self.sample.widest_gap
        if _samples_coders(ages):
            found = gaps.within_strata(ages, male, *effects.values())
            return _from_jackknife(found, len(male), effects, widest)
        model = _regress(ages.numerators, male, effects, _shared(ages), widest)
        return replace(model, fixed=model.fixed + [CODER] * (ages.labels is not None))

    def _labels(self) -> tuple[np.ndarray, np.ndarray]:
        """The row of each coder's last label of each face, and that face's row in `ages`."""
        ids, coders = self.sample.answers.faces, self.sample.coders
        place = np.full(int(ids.max()) + 1, -1)
        place[self.ages.units] = np.arange(len(self.ages.units))
        kept = (places := place[ids]) >= 0
        if coders is not None and self.ages.labels and len(self.ages.labels.rows) < kept.sum():
            kept &= ~coding.is_repeated_later(ids * (coders.max() + 1) + coders)
        return np.flatnonzero(kept), places[kept]

    def _fit_coders(self, coders: np.ndarray) -> Model:
        first_rows = self.sample.faces["row"].to_numpy()
        category = take_rows(self.category, first_rows)
        rows, places = self._labels()
        if not (kept := _is_complete(len(first_rows), category)).all():
            rows, places = rows[kept[places]], places[kept[places]]
        strata, coders = take_rows(category, places), coders[rows]
        effects = {self.data.require("coder"): coders} | strata
        if count_used(coders) < MIN_SAMPLED:
            return self._regress_labels(rows, places, effects)
        labels = (places, coders, self.sample.answers.ages[rows])
        try:
            found = gaps.within_coders(self.ages, self.male, labels, list(strata.values()))
        except ModelFitError as why:
            return Model(len(rows), why_not=str(why))
        return _from_jackknife(found, len(rows), effects, self.sample.widest_gap)

    def _fit_labels(self, controls: Columns, only: Columns) -> Model:
        """Over the labels that are complete in `only`."""
        rows, places = self._labels()
        kept = _is_complete(len(self.data.frame), only)[rows]
        return self._regress_labels(rows[kept], places[kept], take_rows(controls, rows[kept]))

    def _regress_labels(self, rows: np.ndarray, places: np.ndarray, controls: Columns) -> Model:
        """Regress each label's age on its face's gender."""
        clusters = take_rows(_shared(self.ages), places)
        if count_used(places) < len(places):
            clusters[FACE] = places
        if self.sample.coders is not None:
            clusters[CODER] = self.sample.coders[rows]
        ages, male = self.sample.answers.ages[rows], self.male[places]
        return _regress(ages, male, controls, clusters, self.sample.widest_gap)

    def fit_controls(self, names: Sequence[str]) -> dict[str, Controlled]:
        sets = dict(map(self._read_control, names))
        if len(sets) > 1:
            sets[TOGETHER] = {
                column: values for columns in sets.values() for column, values in columns.items()
            }
        results, plain = {}, self._fit_labels({}, {}) if sets else Model()
        for done, (name, controls) in enumerate(sets.items()):
            self.data.progress("Fitting the controls", done, len(sets))
            model = self._fit_labels(controls, controls)
            without = plain if model.n == plain.n else self._fit_labels({}, controls)
            results[name] = Controlled(list(controls), model, without)
        return results

    def _read_control(self, name: str) -> tuple[str, Columns]:
        key = column_key(name)
        is_column = bool(self.data.find_column(name))
        if key == "agreement" and not is_column:
            return key, self._agreement()
        if key in (sets := control_sets(self.data)) and not is_column:
            if not sets[key]:
                raise UserError(f"{self.data.source} has no columns for the control {name}.")
            return name, {column: self._control_values(column) for column in sets[key]}
        column = self.data.require_column(name)
        if column in self.data.columns_of(["gender", "age", "age_bin"]):
            raise UserError(f"{column} is what the gap is measured on, so it cannot be a control.")
        return column, {column: self._control_values(column)}

    def _control_values(self, column: str) -> np.ndarray:
        is_numeric = self.data.is_numeric(column)
        if not is_numeric or column in self.data.columns_of(["coder", "category", "person"]):
            return self._codes(column, levels.BLANK)
        return self.data.numbers(column).to_numpy()

    def _agreement(self) -> Columns:
        answers = self.sample.answers
        face, size = answers.faces, int(answers.faces.max()) + 1
        votes = voting.majority(face, answers.gender.codes, (size, len(answers.gender.categories)))
        deviations = answers.ages - voting.means(face, answers.ages, size)[face]
        return {
            "agreement on gender": (votes.votes / votes.voters)[face],
            "spread of ages": np.sqrt(voting.means(face, deviations**2, size))[face],
        }


def control_sets(data: Dataset) -> Mapping[str, list[str]]:
    coder = data.column("coder")
    keys = {column: column_key(column) for column in data.frame.columns if column != coder}
    return {
        "demographics": [column for column, key in keys.items() if key.startswith("coder")],
        "imagefeatures": sorted(column for column, key in keys.items() if key in IMAGE_FEATURES),
    }
