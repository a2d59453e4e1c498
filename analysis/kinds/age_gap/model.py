"""The gap as a regression of age on being male, with fixed effects, clusters and controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.datasets import coding, labels, levels
from analysis.datasets.dataset import Dataset
from analysis.kinds.age_gap import AgeGapOptions
from analysis.kinds.age_gap.sample import Sample
from analysis.stats import regression, voting
from analysis.stats.contrasts import CannotFit, Estimate
from foundation.errors import UserError
from foundation.tables.reader import column_key

AGE, MALE = "age", "male gender"
IMAGE_FEATURES = {"facesize", "facescore", "drawing", "avatar", "width", "height", "cropped"}
TOGETHER = "all together"

Columns = dict[str, np.ndarray]
"""Floats are numbers, with NaN where there is none. Integers are codes, with -1."""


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
    """Of the controls that are numbers."""
    why_not: str = ""


@dataclass(frozen=True)
class Controlled:
    controls: list[str]
    model: Model
    without: Model
    """On the same rows."""


def fit(ages: np.ndarray, male: np.ndarray, held: Columns, clusters: Columns) -> Model:
    """Held numbers are terms, and held codes are fixed effects. Incomplete rows are left out."""
    kept = _complete(len(ages), {**held, **clusters})
    # The prefix keeps a user's column apart from the outcome, whatever it is called.
    columns = {AGE: ages, MALE: male} | {f" {k}": one for k, one in (held | clusters).items()}
    frame = pd.DataFrame(columns, copy=False)
    numbers = [name for name, one in held.items() if one.dtype.kind == "f"]
    try:
        model = regression.fit(
            frame if kept.all() else frame[kept],
            AGE,
            [MALE, *(f" {name}" for name in numbers)],
            effects=[f" {name}" for name in held if name not in numbers],
            clusters=[f" {name}" for name in clusters],
        )
    except CannotFit as why:
        return Model(int(kept.sum()), why_not=" ".join(str(why).split()))
    if (gap := model.estimate(MALE)) is None:
        why_not = " ".join(model.why_not(MALE).split())
        return Model(model.n, why_not=f"The gap has no estimate: {why_not}.")
    return Model(
        *(model.n, gap.estimate, gap.se, gap.interval, -gap.t, gap.df, gap.p),
        effects={name[1:]: n for name, n in model.effects.items()},
        clusters={name[1:]: n for name, n in model.clusters.items()},
        slopes={name: found for name in numbers if (found := model.estimate(f" {name}"))},
    )


def _complete(size: int, columns: Columns) -> np.ndarray:
    kept = np.ones(size, dtype=bool)
    for one in columns.values():
        kept &= ~np.isnan(one) if one.dtype.kind == "f" else one >= 0
    return kept


def at(columns: Columns, rows: np.ndarray) -> Columns:
    return {name: one[rows] for name, one in columns.items()}


class Models:
    """A face found under several categories enters a model once, under the first."""

    def __init__(self, sample: Sample, options: AgeGapOptions) -> None:
        self.sample, self.data = sample, sample.data
        self.category: Columns = {}
        if sample.categories and len(sample.categories.names) > 1:
            first = sample.categories.first(len(self.data.frame))
            self.category = {self.data.require("category"): first}
        named = map(self.data.require_column, options.clusters)
        self.clusters = {
            name: self._codes(name) for name in named
        } or self.category | self._person()
        self.coders = labels.coder_ids(self.data)

    def _codes(self, column: str, blank: str | None = None) -> np.ndarray:
        return levels.groups(self.data, column, blank).first(len(self.data.frame))

    def _person(self) -> Columns:
        """A face of nobody known is a cluster of its own."""
        if not (column := self.data.column("person")):
            return {}
        codes = self._codes(column)
        return {column: np.where(codes < 0, codes.max() + 1 + self.sample.answers.faces, codes)}

    def over_faces(self, faces: pd.DataFrame, *, within: bool) -> Model:
        rows = faces["row"].to_numpy()
        held = at(self.category, rows) if within else {}
        return fit(faces["age"].to_numpy(), faces["male"].to_numpy(), held, at(self.clusters, rows))

    def standard(self) -> dict[str, Model]:
        models = {}
        if self.clusters:
            models["clustered"] = self.over_faces(self.sample.faces, within=False)
        if self.category:
            models["within_categories"] = self.over_faces(self.sample.faces, within=True)
        if self.coders is not None:
            self.data.progress("Fitting the model with coder effects")
            name = "category_and_coder_effects" if self.category else "coder_effects"
            models[name] = self._over_labels(
                {self.data.require("coder"): self.coders} | self.category
            )
        return models

    def _over_labels(self, held: Columns, only: Columns | None = None) -> Model:
        """Each coder's age on the face's majority gender. `only` keeps the rows complete in it."""
        answers, faces = self.sample.answers, self.sample.faces
        male = np.full(int(answers.faces.max()) + 1, np.nan)
        male[faces["face"].to_numpy()] = faces["male"].to_numpy()
        kept = ~np.isnan(male[answers.faces]) & _complete(len(answers.faces), only or {})
        if self.coders is not None:
            kept &= ~coding.is_repeated_later(answers.faces * (self.coders.max() + 1) + self.coders)
        rows, clusters = np.flatnonzero(kept), self.clusters
        if not clusters and len(rows) > len(faces):
            clusters = {"face": answers.faces}
        return fit(
            answers.ages[rows], male[answers.faces[rows]], at(held, rows), at(clusters, rows)
        )

    def controlled(self, names: Sequence[str]) -> dict[str, Controlled]:
        sets = dict(map(self._control, names))
        if len(sets) > 1:
            sets[TOGETHER] = {k: one for columns in sets.values() for k, one in columns.items()}
        found, plain = {}, self._over_labels({}) if sets else Model()
        for done, (name, held) in enumerate(sets.items()):
            self.data.progress("Fitting the controls", done, len(sets))
            model = self._over_labels(held)
            without = plain if model.n == plain.n else self._over_labels({}, held)
            found[name] = Controlled(list(held), model, without)
        return found

    def _control(self, name: str) -> tuple[str, Columns]:
        key = column_key(name)
        is_column = bool(self.data.find_column(name))
        if key == "agreement" and not is_column:
            return key, self._agreement()
        if key in (sets := control_sets(self.data)) and not is_column:
            if not sets[key]:
                raise UserError(f"{self.data.source} has no columns for the control {name}.")
            return name, {column: self._held(column) for column in sets[key]}
        column = self.data.require_column(name)
        if column in self.data.columns_of(["gender", "age", "age_bin"]):
            raise UserError(f"{column} is what the gap is measured on, so it cannot be a control.")
        return column, {column: self._held(column)}

    def _held(self, column: str) -> np.ndarray:
        numeric = self.data.is_numeric(column)
        if not numeric or column in self.data.columns_of(["coder", "category", "person"]):
            return self._codes(column, levels.BLANK)
        return self.data.numbers(column).to_numpy()

    def _agreement(self) -> Columns:
        answers = self.sample.answers
        face, size = answers.faces, int(answers.faces.max()) + 1
        votes = voting.majority(face, answers.gender.codes, (size, len(answers.gender.categories)))
        apart = answers.ages - voting.means(face, answers.ages, size)[face]
        return {
            "agreement on gender": (votes.votes / votes.voters)[face],
            "spread of ages": np.sqrt(voting.means(face, apart**2, size))[face],
        }


def control_sets(data: Dataset) -> Mapping[str, list[str]]:
    coder = data.column("coder")
    keys = {column: column_key(column) for column in data.frame.columns if column != coder}
    return {
        "demographics": [column for column, key in keys.items() if key.startswith("coder")],
        "imagefeatures": sorted(column for column, key in keys.items() if key in IMAGE_FEATURES),
    }
