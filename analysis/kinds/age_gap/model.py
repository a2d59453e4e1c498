"""The gap as a regression of age on being male, with fixed effects, clusters and controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.datasets import coding, labels, levels
from analysis.datasets.compared_groups import take_rows
from analysis.datasets.dataset import Dataset
from analysis.kinds.age_gap import AgeGapOptions
from analysis.kinds.age_gap.sample import Sample
from analysis.stats import regression, voting
from analysis.stats.contrasts import Estimate, ModelFitError
from foundation.errors import UserError
from foundation.tables.reader import column_key

AGE, MALE = "age", "male gender"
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


@dataclass(frozen=True)
class Controlled:
    controls: list[str]
    model: Model
    without: Model
    """On the same rows."""


def fit(ages: np.ndarray, male: np.ndarray, controls: Columns, clusters: Columns) -> Model:
    """Numeric controls are terms, and coded ones are fixed effects. Skips incomplete rows."""
    kept = _is_complete(len(ages), {**controls, **clusters})
    # The prefix keeps a user's column apart from the outcome, whatever it is called.
    columns = {AGE: ages, MALE: male} | {
        f" {name}": column for name, column in (controls | clusters).items()
    }
    frame = pd.DataFrame(columns, copy=False)
    numbers = [name for name, column in controls.items() if column.dtype.kind == "f"]
    try:
        model = regression.fit(
            frame if kept.all() else frame[kept],
            AGE,
            [MALE, *(f" {name}" for name in numbers)],
            effects=[f" {name}" for name in controls if name not in numbers],
            clusters=[f" {name}" for name in clusters],
        )
    except ModelFitError as why:
        return Model(int(kept.sum()), why_not=" ".join(str(why).split()))
    if (gap := model.estimate(MALE)) is None:
        why_not = " ".join(model.why_not(MALE).split())
        return Model(model.n, why_not=f"The gap has no estimate: {why_not}.")
    return Model(
        *(model.n, gap.estimate, gap.se, gap.interval, -gap.t, gap.df, gap.p),
        effects={name[1:]: n for name, n in model.effects.items()},
        clusters={name[1:]: n for name, n in model.clusters.items()},
        slopes={name: slope for name in numbers if (slope := model.estimate(f" {name}"))},
    )


def _is_complete(size: int, columns: Columns) -> np.ndarray:
    kept = np.ones(size, dtype=bool)
    for column in columns.values():
        kept &= ~np.isnan(column) if column.dtype.kind == "f" else column >= 0
    return kept


class Models:
    """A face found under several categories enters a model once, under the first."""

    def __init__(self, sample: Sample, options: AgeGapOptions) -> None:
        self.sample, self.data = sample, sample.data
        self.category: Columns = {}
        if sample.categories and len(sample.categories.names) > 1:
            first = sample.categories.first(len(self.data.frame))
            self.category = {self.data.require("category"): first}
        columns = map(self.data.require_column, options.clusters)
        self.clusters = {
            name: self._codes(name) for name in columns
        } or self.category | self._person_clusters()
        self.coders = labels.coder_ids(self.data)

    def _codes(self, column: str, blank: str | None = None) -> np.ndarray:
        return levels.groups(self.data, column, blank).first(len(self.data.frame))

    def _person_clusters(self) -> Columns:
        """A face with no known person is its own cluster."""
        if not (column := self.data.column("person")):
            return {}
        codes = self._codes(column)
        return {column: np.where(codes < 0, codes.max() + 1 + self.sample.answers.faces, codes)}

    def fit_faces(self, faces: pd.DataFrame, *, within: bool) -> Model:
        rows = faces["row"].to_numpy()
        controls = take_rows(self.category, rows) if within else {}
        return fit(
            faces["age"].to_numpy(),
            faces["male"].to_numpy(),
            controls,
            take_rows(self.clusters, rows),
        )

    def fit_standard(self) -> dict[str, Model]:
        models = {}
        if self.clusters:
            models["clustered"] = self.fit_faces(self.sample.faces, within=False)
        if self.category:
            models["within_categories"] = self.fit_faces(self.sample.faces, within=True)
        if self.coders is not None:
            self.data.progress("Fitting the model with coder effects")
            name = "category_and_coder_effects" if self.category else "coder_effects"
            models[name] = self._fit_labels(
                {self.data.require("coder"): self.coders} | self.category
            )
        return models

    def _fit_labels(self, controls: Columns, only: Columns | None = None) -> Model:
        """Regress each label's age on the face's gender, over the rows complete in `only`."""
        answers, faces = self.sample.answers, self.sample.faces
        male = np.full(int(answers.faces.max()) + 1, np.nan)
        male[faces["face"].to_numpy()] = faces["male"].to_numpy()
        kept = ~np.isnan(male[answers.faces]) & _is_complete(len(answers.faces), only or {})
        if self.coders is not None:
            kept &= ~coding.is_repeated_later(answers.faces * (self.coders.max() + 1) + self.coders)
        rows, clusters = np.flatnonzero(kept), self.clusters
        if not clusters and len(rows) > len(faces):
            clusters = {"face": answers.faces}
        return fit(
            answers.ages[rows],
            male[answers.faces[rows]],
            take_rows(controls, rows),
            take_rows(clusters, rows),
        )

    def fit_controls(self, names: Sequence[str]) -> dict[str, Controlled]:
        sets = dict(map(self._read_control, names))
        if len(sets) > 1:
            sets[TOGETHER] = {
                column: values for columns in sets.values() for column, values in columns.items()
            }
        results, plain = {}, self._fit_labels({}) if sets else Model()
        for done, (name, controls) in enumerate(sets.items()):
            self.data.progress("Fitting the controls", done, len(sets))
            model = self._fit_labels(controls)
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
