"""One question's answers, combined in every way that suits its level."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets.ratings import Ratings
from analysis.datasets.roles import MAX_BINS
from analysis.stats import voting
from analysis.stats.dawid_skene import Fit, dawid_skene
from foundation.vocabulary import TIE


@dataclass(frozen=True)
class Combined:
    """Each array has one entry per unit."""

    question: Ratings
    votes: voting.Votes
    means: np.ndarray | None
    medians: np.ndarray | None
    model: Fit | None
    weighted: np.ndarray | None
    """The code of Dawid and Skene's most likely answer, or -1 for a unit with no answer."""

    @property
    def majority(self) -> np.ndarray:
        """Codes, with one past the last for a tie."""
        return np.where(self.votes.tied, len(self.question.categories), self.votes.leader)

    def columns(self) -> dict[str, np.ndarray | pd.Categorical]:
        key, names = self.question.key, self.question.names
        majority = _decode(self.majority, [*names, TIE])
        columns: dict[str, np.ndarray | pd.Categorical] = {key: majority}
        if self.means is not None and self.medians is not None:
            columns = {key: self.means, f"{key}_median": self.medians, f"{key}_mode": majority}
        columns[f"{key}_votes"] = self.votes.votes
        if self.model and self.weighted is not None:
            probabilities = np.full(len(self.weighted), np.nan)
            probabilities[self.weighted >= 0] = self.model.probabilities.max(axis=1)
            columns[f"{key}_dawid_skene"] = _decode(self.weighted, names)
            columns[f"{key}_probability"] = probabilities
        return columns


def combine(
    question: Ratings, units: np.ndarray, coders: np.ndarray | None, *, fit_model: bool
) -> Combined:
    rows = question.codes >= 0
    shape = (int(units.max()) + 1, len(question.categories))
    units, codes = units[rows], question.codes[rows]
    votes = voting.majority(units, codes, shape)
    means = medians = model = weighted = None
    if question.level != "nominal":
        means = voting.means(units, question.scale[codes], shape[0])
        medians = voting.medians(units, codes, question.scale, shape[0])
    if fit_model and coders is not None and shape[1] <= MAX_BINS and votes.voters.max() > 1:
        answered = votes.voters > 0
        sizes = (int(answered.sum()), int(coders.max()) + 1, shape[1])
        model = dawid_skene(
            (answered.cumsum(dtype=np.int32) - 1)[units], coders[rows], codes, sizes
        )
        weighted = np.full(shape[0], -1)
        weighted[answered] = model.probabilities.argmax(axis=1)
    return Combined(question, votes, means, medians, model, weighted)


def _decode(codes: np.ndarray, names: list[str]) -> "pd.Categorical[Any]":
    return pd.Categorical(names).take(codes, allow_fill=True)
