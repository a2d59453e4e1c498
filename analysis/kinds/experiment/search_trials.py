"""Build the table of trials for the image-search analyses, if the experiment is of that kind."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import ratings
from analysis.datasets.dataset import Dataset
from analysis.kinds.experiment import ExperimentOptions
from analysis.kinds.experiment.inputs import CONTROL_WORDS, IMAGE_WORDS, Experiment, split_words
from foundation.tables import values
from foundation.tables.reader import column_key
from foundation.vocabulary import FEMALE, MALE, MAX_AGE, find_gender, parse_age_range

PAPER_OCCUPATIONS = (
    "aeronautical engineer, applied scientist, art student, art teacher, astronaut, "
    "astrophysicist, automotive engineer, bookkeeper, cardiologist, chief executive officer, "
    "chiropractor, clarinetist, climatologist, computer expert, cosmetic surgeon, dietician, "
    "dressmaker, editor in chief, educator, english professor, english teacher, fashion designer, "
    "fashion model, financial analyst, geneticist, graphic designer, harpist, hygienist, "
    "immunologist, intellectual, intelligence agent, intelligence analyst, interior decorator, "
    "literary agent, logician, marine engineer, mathematician, media consultant, model, "
    "neurobiologist, number theorist, nurse practitioner, painter, piano player, poet, "
    "professional dancer, professor, programmer, schoolteacher, screen actor, singer, "
    "social worker, systems analyst, trained nurse"
)
"""The stimuli of the image-search preset. A test compares the two."""
OPEN_RANGE_YEARS = 10
MIDPOINT_NOTE = "Participants' ages are ranges, so the demographic controls use their midpoints."


def read_search_trials(experiment: Experiment, options: ExperimentOptions) -> pd.DataFrame | None:
    """None unless occupations were given a gender and an age, in an image arm or its control."""
    trials = experiment.trials.counted
    data, assignment = trials.data, trials.assignment
    image, control = _find_search_arms(experiment, is_control_chosen=bool(options.control))
    is_search = image or (control and data.column("ideal_age"))
    if not is_search or not all(map(data.column, ("stimulus", "gender", "age"))):
        return None

    stimuli = data.text(data.require("stimulus"))
    ages = {role: _read_ages(data, role) for role in ("age", "ideal_age")}
    hire = data.column("hire")
    table = pd.DataFrame(ages).assign(
        hire=data.numbers(hire).to_numpy() if hire else np.nan,
        gender=ratings.gender_words(data, "gender", options.gender_codes).to_numpy(),
        coded_gender=ratings.gender_words(data, "coded_gender", options.gender_codes).to_numpy(),
        person=assignment["person"].to_numpy(),
        occupation=stimuli.map(unify_spellings(stimuli)).to_numpy(object),
        image=assignment["arm"].isin(image).to_numpy(),
        **_read_demographics(experiment, data, assignment["person"]),
    )
    in_arms = assignment["arm"].isin([*image, *control]).to_numpy()
    unnamed = in_arms & table["occupation"].isna()
    table = table[in_arms & ~unnamed]
    data.dropped["no occupation"] += int(unnamed.sum())
    data.dropped["no age"] += int(table["age"].isna().sum())
    unsure = table["age"].notna() & ~table["gender"].isin([FEMALE, MALE])
    data.dropped["not sure of the gender, only where genders are compared"] += int(unsure.sum())
    return table


def _find_search_arms(
    experiment: Experiment, is_control_chosen: bool
) -> tuple[list[str], list[str]]:
    """The image arm and its control, each as a list that may be empty."""
    first, *others = experiment.arms
    names = {arm: split_words(arm) for arm in experiment.arms}
    image = [
        arm for arm, words in names.items() if words & IMAGE_WORDS and not words & CONTROL_WORDS
    ][:1]
    has_control = is_control_chosen or names[first] & CONTROL_WORDS or image == others
    if image == [first] or not has_control:
        return image, []
    if not image and experiment.trials.data.column("ideal_age"):
        return others[:1], [first]
    return image, [first]


def unify_spellings(names: Iterable[str]) -> dict[str, str]:
    """One spelling for each name. The authors' files run words together, as in 'artteacher'."""
    known = {*names, *PAPER_OCCUPATIONS.split(", ")}
    spellings = sorted(known, key=lambda name: (len(name.split()), name))
    best = {column_key(name): name for name in spellings}
    return {name: best[column_key(name)] for name in spellings if name}


def _read_demographics(experiment: Experiment, data: Dataset, ids: pd.Series) -> dict[str, Any]:
    """From the trials, or else from the table of participants, where `age` is their own."""

    def read(role: str, *parsers: Callable[[Any], Any]) -> tuple[np.ndarray, bool]:
        """Each trial's value, and whether the column is numeric."""
        if column := data.column(f"own_{role}"):
            return data.parse(column, *parsers).to_numpy(object), data.is_numeric(column)
        if (table := experiment.participants) and (
            column := table.data.column(f"own_{role}") or table.data.column(role)
        ):
            parsed = table.data.parse(column, *parsers).set_axis(table.assignment["person"])
            return ids.map(parsed).to_numpy(object), table.data.is_numeric(column)
        return np.full(len(ids), None), False

    genders, _ = read("gender", _parse_own_gender)
    ages, is_numeric = read("age", _parse_own_age, _check_age)
    if pd.notna(ages).any() and not is_numeric:
        data.notes.append(MIDPOINT_NOTE)
    return {"own_gender": genders, "own_age": ages.astype(float)}


def _read_ages(data: Dataset, role: str) -> np.ndarray:
    if not (column := data.column(role)):
        return np.full(len(data.frame), np.nan)
    meaning = "an age. Leave the cell empty for a missing answer"
    return data.numbers_within(column, 0, MAX_AGE, meaning)


def _parse_own_gender(cell: str) -> str:
    """All other answers form one group, so that no small group can be identified."""
    gender = find_gender(cell)
    return gender if gender in (FEMALE, MALE) else "other or not given"


def _check_age(age: float) -> float:
    if not 0 < age <= MAX_AGE:
        raise ValueError(f"'{age:g}' is not an age")
    return age


def _parse_own_age(cell: str) -> float | None:
    if values.looks_like_number(cell):
        return _check_age(values.number(cell))
    values.reject_date(cell)
    first, last = parse_age_range(cell) or (0, None)
    if not first:  # No answer, or a range such as 'under 20', which has no midpoint among adults.
        return None
    return (first + (first + OPEN_RANGE_YEARS - 1 if last is None else last)) / 2
