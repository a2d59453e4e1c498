"""The table that the image-search analyses take, if this experiment is one."""

import tomllib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import cells, parsers, ratings
from analysis.datasets.dataset import Data
from analysis.datasets.parsers import OLDEST_POSSIBLE
from analysis.interface import IMAGE_SEARCH
from analysis.kinds.experiment import ExperimentSettings
from analysis.kinds.experiment.inputs import CONTROL_WORDS, IMAGE_WORDS, Experiment, words
from experiments.design import Experiments
from foundation.tables import values
from foundation.tables.reader import column_key

OPEN_BAND_YEARS = 10
MIDPOINTS = "Participants' ages are bands, so the demographic controls use each band's middle."


def read(experiment: Experiment, settings: ExperimentSettings) -> pd.DataFrame | None:
    """It is one if people gave occupations a gender and an age, in an image arm or its control."""
    trials = experiment.trials.counted
    data, who = trials.data, trials.who
    image, control = _arms(experiment, named=bool(settings.control))
    is_search = image or (control and data.column("ideal_age"))
    if not is_search or not all(map(data.column, ("stimulus", "gender", "age"))):
        return None

    stimuli = data.frame[data.require("stimulus")]
    ages = {role: _ages(data, role) for role in ("age", "ideal_age")}
    hire = data.column("hire")
    table = pd.DataFrame(ages).assign(
        hire=data.numbers(hire).to_numpy() if hire else np.nan,
        gender=ratings.gender_words(data, "gender", settings.gender_codes).to_numpy(),
        coded_gender=ratings.gender_words(data, "coded_gender", settings.gender_codes).to_numpy(),
        person=who["person"].to_numpy(),
        occupation=stimuli.map(spelt_out(stimuli)).to_numpy(object),
        image=who["arm"].isin(image).to_numpy(),
        **_demographics(experiment, data, who["person"]),
    )
    in_arms = who["arm"].isin([*image, *control]).to_numpy()
    unnamed = in_arms & table["occupation"].isna()
    table = table[in_arms & ~unnamed]
    data.dropped["no occupation"] += int(unnamed.sum())
    data.dropped["no age"] += int(table["age"].isna().sum())
    unsure = table["age"].notna() & ~table["gender"].isin([parsers.FEMALE, parsers.MALE])
    data.dropped["not sure of the gender, only where genders are compared"] += int(unsure.sum())
    return table


def _arms(experiment: Experiment, named: bool) -> tuple[list[str], list[str]]:
    """The image arm and its control, each as a list that may be empty."""
    first, *others = experiment.arms
    names = {arm: words(arm) for arm in experiment.arms}
    image = [arm for arm, own in names.items() if own & IMAGE_WORDS and not own & CONTROL_WORDS][:1]
    if image == [first] or not (named or names[first] & CONTROL_WORDS or image == others):
        return image, []
    if not image and experiment.trials.data.column("ideal_age"):
        return others[:1], [first]
    return image, [first]


def _parsed(data: Data, role: str, parse: Callable[[str], Any]) -> np.ndarray:
    column = data.column(role)
    return data.parsed(column, parse).to_numpy(object) if column else np.full(len(data.frame), None)


def spelt_out(names: Iterable[str]) -> dict[str, str]:
    """One spelling for each name. The authors' files run words together, as in 'artteacher'."""
    preset = tomllib.loads(Experiments.presets[IMAGE_SEARCH].read_text("utf-8"))
    spellings = sorted(
        {*names, *preset["experiment"]["stimuli"]}, key=lambda n: (len(n.split()), n)
    )
    best = {column_key(name): name for name in spellings}
    return {name: best[column_key(name)] for name in spellings if name}


def _demographics(experiment: Experiment, data: Data, persons: pd.Series) -> dict[str, Any]:
    """From the trials, or else from the table of participants, where plain names mean their own."""
    found = {}
    for role, plain, parse in (("own_gender", "gender", _own_gender), ("own_age", "age", _own_age)):
        found[role], source, column = _parsed(data, role, parse), data, data.column(role)
        if not column and (people := experiment.people):
            source = people.data
            if column := source.column(role) or source.column(plain):
                known = dict(zip(people.who["person"], source.parsed(column, parse), strict=True))
                found[role] = persons.map(known).to_numpy(object)
        if role == "own_age" and column and pd.notna(found[role]).any():
            data.notes += [MIDPOINTS] * (not cells.are_numbers(source, column))
    return {"own_gender": found["own_gender"], "own_age": found["own_age"].astype(float)}


def _ages(data: Data, role: str) -> np.ndarray:
    if not (column := data.column(role)):
        return np.full(len(data.frame), np.nan)
    meaning = "an age. Leave the cell empty if it is no answer"
    return cells.numbers_within(data, column, 0, OLDEST_POSSIBLE, meaning)


def _own_gender(cell: str) -> str:
    """Whatever is not female or male is one group, so that no small group is singled out."""
    gender = parsers.known_gender(cell)
    return gender if gender in (parsers.FEMALE, parsers.MALE) else "other or not given"


def _own_age(cell: str) -> float | None:
    if values.looks_like_number(cell):
        if not 0 < (age := values.number(cell)) <= OLDEST_POSSIBLE:
            raise ValueError(f"'{cell}' is not an age")
        return age
    values.refuse_date(cell)
    first, last = parsers.band(cell) or (0, None)
    if not first:  # No answer, or a band such as 'under 20', which has no middle among adults.
        return None
    return (first + (first + OPEN_BAND_YEARS - 1 if last is None else last)) / 2
