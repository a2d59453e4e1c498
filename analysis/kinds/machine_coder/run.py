"""How well does a machine coder match people? After Table 2 of Ulloa and colleagues."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import breakdowns, labels, levels, ratings, statuses
from analysis.datasets.dataset import Dataset
from analysis.kinds.machine_coder import IMAGE_TAGS, CoderOptions, plots
from analysis.results import (
    MAX_ROWS_SHOWN,
    NO_NUMBER,
    DisplayTable,
    FigureSpec,
    Numbers,
    Result,
    TooLittleData,
    decimal,
    interval,
    percent,
)
from analysis.stats.classification import Confusion
from foundation.errors import UserError, suggest
from foundation.options.messages import mention
from foundation.vocabulary import FEMALE, MALE, UNDETERMINED
from foundation.wording import count

GENDER_TAGS = {"Female face": FEMALE, "Male face": MALE}
OF_A_FACE = ["perceived_age", "face_size"]
NOTHING = (
    "No face has both a model's label and people's. Have a model label the collection, then "
    "review some of its images or analyse a labelling study of it."
)
READING = (
    "Precision is the share of the model's tags that people agree with; recall, the share of "
    "people's that it found; F, their harmonic mean. Intervals are exact. The last column is as "
    "Ulloa and colleagues published it, once false positives are corrected and misses are not."
)
OF_IMAGES = (
    "Face and Face-ism count reviewed images. Face is whether there is any face. Face-ism takes "
    "those in which the detector found one face, and is right if the reviewer's boxes of that "
    "face and its person each overlap the model's by half."
)


def run(data: Dataset, options: CoderOptions) -> Result:
    if data.frame.empty:
        raise TooLittleData(NOTHING)
    if not _is_stored(data):
        _one_model(data, options.model)
    judgements = pd.concat([*_of_images(data), *_of_faces(data, options)])
    if judgements.empty:
        raise TooLittleData(NOTHING)
    overall = _scores(judgements, [])
    by_group = []
    for name, found in breakdowns.read_breakdowns(data, options.by, OF_A_FACE):
        own = judgements.assign(group=found.array.take(judgements["row"].to_numpy()))
        if name in OF_A_FACE:  # A face that was missed has none, so recall would always be 1.
            own = own[own["tag"].isin(GENDER_TAGS)]
        by_group += [{"by": name, **one} for one in _scores(own, ["group"])]

    data.is_machine = True
    result = Result(_summary(overall, data.facts.get("people", "people")))
    result.numbers = {"tags": overall, "groups": by_group}
    result.shown = [_overall(overall), *_grouped(by_group)]
    result.notes = [OF_IMAGES] * any(one["tag"] in IMAGE_TAGS for one in overall)
    result.tables = {"tags": pd.DataFrame(overall), "groups": pd.DataFrame(by_group)}
    result.figures["scores"] = FigureSpec(
        "The model's precision and recall for each tag, with exact 95% CIs.",
        partial(plots.scores, overall),
    )
    if model := data.facts.get("model"):
        result.numbers |= {"model": model, "ages": data.facts["calibration"]}
        result.notes.append(f"The machine coder is {model}.")
        if data.facts["calibration"]:
            result.shown.insert(1, _ages(data.facts["calibration"]))
        else:
            result.notes.append("Its ages are not calibrated, so none is given.")
    return result


def _is_stored(data: Dataset) -> bool:
    """A stored source has one model's labels, and also rows for whole images."""
    return "people" in data.facts


def _one_model(data: Dataset, wanted: str) -> None:
    statuses.keep_counted(data)
    if not (column := data.column("name")):
        return
    names = data.distinct(column)
    if wanted not in names and (wanted or len(names) > 1):
        raise UserError(f"Name the machine coder with {mention('model')}. {suggest(wanted, names)}")
    if wanted:
        data.drop(data.text(column) != wanted, "another machine coder")


def _judgements(tag: str, units: Any, machine: Any, people: Any, usable: Any) -> pd.DataFrame:
    """`row` is the place in the table, by which a group is found."""
    given = {"unit": units, "machine": machine, "people": people}
    table = pd.DataFrame({name: np.asarray(one) for name, one in given.items()})
    return table.assign(tag=tag, row=table.index)[np.asarray(usable)]


def _of_images(data: Dataset) -> list[pd.DataFrame]:
    found = []
    for tag, name in IMAGE_TAGS.items() if _is_stored(data) else ():
        machine, people = (data.booleans(f"{side}_tags_{name}") for side in ("machine", "people"))
        images = levels.ids_by_role(data, "image")
        found.append(_judgements(tag, images, machine == 1, people == 1, people.notna()))
    return found


def _of_faces(data: Dataset, options: CoderOptions) -> list[pd.DataFrame]:
    for role in ("model", "people"):
        data.require(role)
    machine, people = (
        ratings.gender_words(data, r, options.gender_codes) for r in ("model", "people")
    )
    units = levels.ids_by_role(data, "image", "face")
    if units is None or not data.column("face"):  # An image's rows may then be several faces.
        units = pd.Series(np.arange(len(data.frame)), data.frame.index)
    no_face = labels.says_no(data, "has_face")
    usable = np.ones(len(units), dtype=bool)
    if _is_stored(data):
        usable = ~data.is_blank("face")
    reasons = {
        "the model gave the face no gender": machine.isna(),
        "people have not judged the face": people.isna() & ~no_face,
        "people could not settle its gender": people.isin(UNDETERMINED) & ~no_face,
    }
    for reason, unwanted in reasons.items():
        data.dropped[reason] += units[usable & unwanted.to_numpy()].nunique()
        usable &= ~unwanted.to_numpy()
    return [
        _judgements(tag, units, machine == gender, (people == gender) & ~no_face, usable)
        for tag, gender in GENDER_TAGS.items()
    ]


def _scores(judgements: pd.DataFrame, keys: list[str]) -> list[Numbers]:
    """A face that was found in several places counts once in each of its groups."""
    tags = pd.Categorical(judgements["tag"], [*IMAGE_TAGS, *GENDER_TAGS])
    once = judgements.assign(tag=tags).drop_duplicates([*keys, "tag", "unit"])
    return [
        dict(zip([*keys, "tag"], names, strict=True))
        | Confusion.of(own["machine"].to_numpy(bool), own["people"].to_numpy(bool)).record()
        for names, own in once.groupby([*keys, "tag"], observed=True)
    ]


def _summary(overall: list[Numbers], people: str) -> str:
    by_tag = {one["tag"]: one for one in overall}
    if "Female face" not in by_tag:
        face = by_tag["Face"]
        return (
            f"The detector and the reviewers agree on whether there is a face in "
            f"{face['tp'] + face['tn']:,} of {count(face['n'], 'image')}."
        )
    women, men = (by_tag[tag] for tag in GENDER_TAGS)
    return (
        f"The model gives the same gender as the {people} for "
        f"{percent((women['tp'] + men['tp']) / women['n'])} of {count(women['n'], 'face')}; F is "
        f"{_number(women['f_score'])} for women's and {_number(men['f_score'])} for men's."
    )


def _number(value: float | None) -> str:
    return NO_NUMBER if value is None else decimal(value)


def _with_interval(one: Numbers, name: str) -> str:
    if one[name] is None:
        return NO_NUMBER
    return f"{decimal(one[name])} ({interval([one[f'{name}_low'], one[f'{name}_high']], 2)})"


def _overall(overall: list[Numbers]) -> DisplayTable:
    rows = [
        [
            one["tag"],
            *(f"{one[cell]:,}" for cell in ("n", "tp", "tn", "fp", "fn")),
            *(_with_interval(one, name) for name in ("precision", "recall")),
            *map(_number, (one["f_score"], one["f_score_without_false_positives"])),
        ]
        for one in overall
    ]
    headings = ["Tag", "N", "TP", "TN", "FP", "FN", "Precision", "Recall", "F", "F, corrected"]
    return DisplayTable(headings, rows, "The model's tags against people's", READING)


def _grouped(by_group: list[Numbers]) -> list[DisplayTable]:
    shown = []
    for name in dict.fromkeys(one["by"] for one in by_group):
        rows = [
            [
                f"{one['group']}: {one['tag'].lower()}",
                f"{one['n']:,}",
                *(_with_interval(one, score) for score in ("precision", "recall")),
                _number(one["f_score"]),
            ]
            for one in by_group
            if one["by"] == name
        ]
        note = f"The table 'groups' has all {len(rows):,} rows." * (len(rows) > MAX_ROWS_SHOWN)
        headings = ["Group and tag", "N", "Precision", "Recall", "F"]
        shown.append(
            DisplayTable(headings, rows[:MAX_ROWS_SHOWN], f"By {name.replace('_', ' ')}", note)
        )
    return shown


def _ages(calibration: dict[str, Any]) -> DisplayTable:
    names = ("mean_absolute_error", "bias", "error_of_guessing_the_mean")
    return DisplayTable(
        ["Faces", "N", "Mean absolute error", "Bias", "Error of guessing the mean"],
        [
            [one["faces_of"], f"{one['faces']:,}", *(decimal(one[name], 2) for name in names)]
            for one in calibration["errors"]
        ],
        "The model's calibrated ages, in bins",
        f"Calibrated on {calibration['on']}. Errors are from {calibration['folds']}-fold "
        "cross-validation. A bias above zero means older than people said.",
    )
