"""The questions, and the rows that answer them: coders' labels, or participants' answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.ticker import MaxNLocator

from analysis.datasets import (
    coding,
    compared_groups,
    faces,
    label_tables,
    labels,
    levels,
    ratings,
    row_tables,
    statuses,
    trial_tables,
)
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import answers
from analysis.datasets.ratings import Ratings
from analysis.datasets.roles import MAX_BINS
from analysis.findings import Population
from analysis.kinds.distribution import DistributionOptions
from analysis.results import TooLittleDataError
from analysis.stats.clustered import Measurement, Shares
from foundation import vocabulary
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.wording import abridge

MAX_ANSWERS = 50
ARM_COLUMNS = ("arm", "condition")


@dataclass(frozen=True)
class Sample:
    """Each array has one entry per row of the data."""

    data: Dataset
    noun: str
    """What is counted: faces, answers or participants."""
    units: np.ndarray
    """The face, or else the row."""
    coders: np.ndarray | None = None
    participants: np.ndarray | None = None

    def clusters(self, by: str) -> dict[str, np.ndarray]:
        if self.participants is None:
            return compared_groups.read_clusters(self.data, self.units, by)
        found = {"participants": self.participants}
        if (column := self.data.column("category")) and column != by:
            found["stimuli"] = levels.identifiers(self.data, column)
        return found

    def population(self, measured: Measurement | Shares) -> Population:
        if self.participants is None:
            return compared_groups.describe_population(self.data, measured)
        sampled = dict.fromkeys(["participants", *measured.clusters])
        return Population([noun for noun in sampled if noun not in measured.fixed], measured.fixed)


def combine_inputs(parts: Sequence[Dataset], options: DistributionOptions) -> Dataset:
    is_wide = options.coder_columns or options.unit_columns
    if is_wide or not all(_is_survey(part, options) for part in parts):
        for part in parts:
            part.found["participant"] = ""
        return label_tables.combine(parts, options, compares_coders=False)
    for part in parts:
        part.found |= {"unit": "", "image": "", "coder": ""}
        answers.settle(part, options, compares_coders=False)
        trial_tables.find_stimulus(part, "category", _find_arm(part), options.by)
    return row_tables.combine(parts)


def _is_survey(data: Dataset, options: DistributionOptions) -> bool:
    """Whether its rows are participants' own answers, and not coders' labels of faces."""
    if "participant" in data.chosen:
        return bool(data.column("participant"))
    if data.column("coder") or (data.layout and data.layout.roles.keys() & {"unit", "image"}):
        return False
    if (arm := _find_arm(data)) and not data.column("participant"):
        trial = data.copy()
        trial.found["unit"] = ""  # In an experiment, a subject is a person.
        trial_tables.find_participant(trial, arm, [*options.questions, *options.by])
        data.found["participant"] = trial.column("participant") or ""
    return bool(data.column("participant"))


def _find_arm(data: Dataset) -> str | None:
    return next(filter(None, map(data.find_column, ARM_COLUMNS)), None)


def build_sample(data: Dataset, options: DistributionOptions) -> Sample:
    if column := data.column("participant"):
        labels.keep_only(data, options.only)
        statuses.keep_counted(data)
    else:
        labels.keep_counted(data, options, per_occurrence=True)
        labels.keep_resolved(data)
    if data.frame.empty:
        raise TooLittleDataError("There are no answers that count yet.")
    if not column:
        has_faces = labels.unit_columns(data) or not data.column("coder")
        noun = "faces" if options.per == "face" and has_faces else "answers"
        return Sample(data, noun, faces.face_ids(data), labels.coder_ids(data))
    people = levels.combined_ids(data, [column, *data.study_columns()])
    if row_tables.ids_restart(data, [column], "people", options.same_people):
        people = coding.combine(people, data.codes(data.inputs_column))
    noun = "participants" if people.max() + 1 == len(people) else "answers"
    return Sample(data, noun, np.arange(len(people)), participants=people)


def read_questions(data: Dataset, options: DistributionOptions) -> list[Ratings]:
    """Those named, by the user or by their roles. Otherwise every column that could be one."""
    others = []
    if not (data.is_own or options.questions or data.chosen.get("label")):
        taken = {*data.questions.values(), *group_columns(data, options), *ARM_COLUMNS}
        others = [name for name in answers.possible_questions(data) if name not in taken]
    if not data.questions and not data.columns_of(labels.ANSWER_ROLES):
        if not others:
            raise UserError(
                f"Name the question's column with {mention('questions')}. {data.source} has: "
                f"{abridge(data.offered)}."
            )
        data.questions = {name: name for name in others}
    elif others:
        data.notes.append(f"To count {abridge(others)} instead, use {mention('questions')}.")
    return ratings.put_first(ratings.read_questions(data, options), options.primary)


def in_few_categories(question: Ratings) -> Ratings:
    """Ages in years get the usual bins, and other measurements get round ones."""
    if [name.casefold() for name in question.names] == ["no"]:  # The headline stays that of yes.
        return question.with_categories([*question.categories, "yes"])
    if question.key == "age":
        return ratings.put_in_bins(question, vocabulary.bin_edges())
    if question.is_numeric and len(question.categories) > MAX_BINS:
        low, high = question.scale[0], question.scale[-1]
        edges = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(low, high)
        binned = ratings.put_in_bins(question, [edge for edge in edges if low < edge < high])
        return replace(binned, title=question.title)
    if len(question.categories) > MAX_ANSWERS:
        raise UserError(
            f"{question.title} has {len(question.categories):,} different answers, and at most "
            f"{MAX_ANSWERS} can be counted. Choose the questions with {mention('questions')}."
        )
    return question


def group_columns(data: Dataset, options: DistributionOptions) -> list[str]:
    usual = [_find_arm(data), data.inputs_column, data.column("category")]
    if options.by:
        return compared_groups.read_columns(data, options.by)
    return [column for column in usual if column and len(data.distinct(column)) > 1][:1]
