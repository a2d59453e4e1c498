"""From a row a label to a row a face."""

import numpy as np
import pandas as pd

from analysis import labels
from analysis.data import Data
from annotation.consensus import vote
from annotation.rules import FaceState


def face_numbers(data: Data) -> np.ndarray:
    """Drop the labels of unfinished faces, and number the faces of the rest from 0.

    Without a column that names the face, each row is one.
    """
    if column := data.column("face_status"):
        unfinished = data.frame[column].str.casefold() != FaceState.RESOLVED
        data.drop(unfinished, "the face is not resolved yet")
    units = labels.units(data)
    return np.arange(len(data.frame)) if units is None else units.to_numpy()


def votes(faces: np.ndarray, answers: pd.Series) -> pd.DataFrame:
    """`leader`, `votes` and `tied`, indexed by face."""
    given: dict[int, list[object]] = {}
    answered = answers.notna().to_numpy()
    for face, answer in zip(faces[answered].tolist(), answers[answered].tolist(), strict=True):
        given.setdefault(face, []).append(answer)
    outcomes = pd.DataFrame(
        map(vote, given.values()), index=list(given), columns=["leader", "votes", "tied"]
    )
    return outcomes.astype({"tied": bool})


def means(faces: np.ndarray, answers: pd.Series) -> pd.Series:
    return pd.Series(answers.to_numpy(), dtype=float).groupby(faces).mean()
