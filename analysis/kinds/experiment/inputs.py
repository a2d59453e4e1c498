"""Read an experiment's rows: each one's participant and arm, and whether it counts."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from analysis.datasets import levels, parsers, sources, statuses
from analysis.datasets.dataset import Dataset
from analysis.kinds.experiment import KIND, ExperimentOptions
from analysis.results import TooLittleDataError
from foundation.errors import UserError
from foundation.options import split_pair
from foundation.options.messages import mention, mention_column
from foundation.tables import values
from foundation.wording import count

CONTROL_WORDS = {"control", "ctrl", "baseline", "placebo", "plain", "neutral", "no", "false", "0"}
IMAGE_WORDS = {"image", "images", "google"}
TREATMENT_WORDS = {*IMAGE_WORDS, "treatment", "treated"}
MAX_ARMS = 20


@dataclass(frozen=True)
class Answers:
    data: Dataset
    assignment: pd.DataFrame
    """For each row of the data: person, arm, status and counted."""

    @property
    def counted(self) -> "Answers":
        kept = self.assignment["counted"].to_numpy()
        return Answers(replace(self.data, frame=self.data.frame[kept]), self.assignment[kept])


@dataclass(frozen=True)
class Experiment:
    trials: Answers
    participants: Answers | None
    arms: list[str]
    """The control comes first."""
    randomised: dict[str, int] | None

    @property
    def tables(self) -> list[Answers]:
        return [self.trials, *filter(None, [self.participants])]


def read_experiment(data: Dataset, options: ExperimentOptions) -> Experiment:
    table = data.related.get("participants")
    if options.participants:
        table = sources.read_further(data, options.participants, KIND.roles, "participants")
    participants = _read_participants(data, table.copy()) if table else None
    _merge_role_columns(data)
    trials = _read_trials(data, participants)
    statuses.count_as_dropped(data, trials.assignment["status"][~trials.assignment["counted"]])
    everyone = pd.concat([answers.assignment for answers in filter(None, [trials, participants])])
    if not everyone["counted"].any():
        raise TooLittleDataError("Nobody has finished the experiment yet.")
    arms = _put_control_first(data, sorted(everyone["arm"].unique()), options.control)
    arm_sizes = everyone.groupby("arm")["person"].nunique()
    randomised: dict[str, int] | None = {arm: int(arm_sizes[arm]) for arm in arms}
    if options.randomised:
        randomised = _parse_randomised(options.randomised, arm_sizes)
    elif not participants and trials.assignment["counted"].all():
        randomised = None  # The table may list only those who finished.
    elif not participants:
        data.notes.append(
            "Participants who left before their first answer are not in this table, so the bounds "
            f"may be too narrow. Give a table of all participants as {mention('participants')}."
        )
    return Experiment(trials, participants, arms, randomised)


def split_words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", parsers.spelling_key(name)))


def _merge_role_columns(data: Dataset) -> None:
    """Each arm's file may have its own name for a role's column."""
    files = data.frame.index.get_level_values(0)
    for part in data.split_by_file():
        for role in KIND.roles:
            if (own := part.column(role)) and (common := data.require(role)) != own:
                both = data.frame[[common, own]].astype(object)
                merged = both[common].where(files != part.source, both[own])
                data.frame = data.frame.assign(**{common: merged})


def _read_participants(data: Dataset, table: Dataset) -> Answers:
    table.notes = data.notes
    table.chosen = {role: name for role, name in data.chosen.items() if table.find_column(name)}
    table.frame = table.frame[~table.is_blank(table.require("arm"))]
    assignment = _build_assignment(table, _read_ids(table), _read_arms(table))
    if (repeated := assignment["person"].duplicated()).any():
        raise UserError(f"{table.locate(repeated)}: this participant is listed twice.")
    return Answers(table, assignment)


def _read_trials(data: Dataset, participants: Answers | None) -> Answers:
    if data.column("participant") or data.column("stimulus") or participants:
        ids = _read_ids(data)
    else:
        ids = pd.Series(np.arange(len(data.frame)).astype(str), data.frame.index)
        data.notes.append("With no participant column, each row is treated as one participant.")
    if participants:
        return Answers(data, _assign_from_participants(data, ids, participants))
    if (column := data.column("arm")) and (status := statuses.read_statuses(data)) is not None:
        never = data.is_blank(column) & ~status.isin(statuses.COUNTING)
        data.drop(never, "never randomised")
        ids = ids[~never.to_numpy()]
    arms = _read_arms(data)
    return Answers(data, _build_assignment(data, _check_one_arm_each(data, ids, arms), arms))


def _assign_from_participants(data: Dataset, ids: pd.Series, participants: Answers) -> pd.DataFrame:
    """The table of participants gives each trial its arm, and may say that it does not count."""
    listed, source = participants.assignment.set_index("person"), participants.data.source
    arms, listed_status = ids.map(listed["arm"]), ids.map(listed["status"])
    if arms.isna().any():
        raise UserError(f"{data.locate(arms.isna())}: {source} has no arm for this participant.")
    stated = _read_arms(data) if data.column("arm") else arms
    if (differs := stated.map(parsers.spelling_key) != arms.map(parsers.spelling_key)).any():
        raise UserError(f"{data.locate(differs)}: {source} gives a different arm.")
    assignment = _build_assignment(data, ids, arms)
    is_overruled = assignment["counted"] & ~listed_status.isin(statuses.COUNTING)
    status = assignment["status"].mask(is_overruled, listed_status)
    return assignment.assign(status=status, counted=status.isin(statuses.COUNTING))


def _read_ids(data: Dataset) -> pd.Series:
    column = data.require("participant")
    for part in data.split_by_file():
        if not part.column("participant"):
            raise UserError(
                f"{part.missing_column_error('participant')} Give a table of census ages as "
                f"{mention('bls')}."
            )
    data.ids(column)
    study = data.column("study")
    return data.text(study) + "/" + data.text(column) if study else data.text(column)


def _read_arms(data: Dataset) -> pd.Series:
    """If a file has no arm column, the file's name is used as the arm's."""
    column, files = data.column("arm"), data.frame.index.get_level_values(0)
    unnamed = {
        part.source: PurePath(part.source).stem
        for part in data.split_by_file()
        if not part.column("arm")
    }
    if unnamed and (len(data.columns_by_file) < 2 or len(set(unnamed.values())) < len(unnamed)):
        raise data.missing_column_error("arm")
    written = pd.Series(files.map(unnamed), data.frame.index, dtype=object)
    written = written.fillna(data.text(column)) if column else written
    arms = levels.factor(replace(data, frame=written.to_frame(column or "arm")), column or "arm")
    if arms.isna().any():
        raise UserError(f"{data.locate(arms.isna())}: the {column} is empty.")
    if (number := arms.nunique()) > MAX_ARMS:
        raise UserError(
            f"The column {column} has {number:,} values, which is too many for arms. Choose the "
            f"right column with {mention_column('arm')}."
        )
    return arms.astype(object)


def _check_one_arm_each(data: Dataset, ids: pd.Series, arms: pd.Series) -> pd.Series:
    if not ids.duplicated().any():
        return ids
    files = data.frame.index.get_level_values(0).to_numpy(str)
    in_file = arms.groupby([ids.to_numpy(), files]).transform("first")
    if (moved := in_file != arms).any():
        raise UserError(
            f"{data.locate(moved)}: this participant is also in another arm. Arms are compared "
            "between participants. If each participant saw several conditions, use the regress "
            "analysis."
        )
    if (arms.groupby(ids.to_numpy()).transform("first") != arms).any():
        data.notes.append("The arms' files share ids, which are treated as different participants.")
        return arms + "/" + ids
    return ids


def _build_assignment(data: Dataset, ids: pd.Series, arms: pd.Series) -> pd.DataFrame:
    status = statuses.read_statuses(data)
    assignment = pd.DataFrame({"person": ids.to_numpy(), "arm": arms.to_numpy()}, data.frame.index)
    assignment["status"] = "counted" if status is None else status.to_numpy()
    return assignment.assign(counted=assignment["status"].isin(statuses.COUNTING))


def _put_control_first(data: Dataset, arms: list[str], named: str | None) -> list[str]:
    likely = [arm for arm in arms if split_words(arm) & CONTROL_WORDS]
    untreated = [arm for arm in arms if not split_words(arm) & TREATMENT_WORDS]
    control = levels.find_level(named, arms, "arm") if named else (likely or untreated or arms)[0]
    if not named and len(likely) != 1 and len(arms) > 1:
        data.notes.append(f"The control is {control}. Change that with {mention('control')}.")
    return [control, *(arm for arm in arms if arm != control)]


def _parse_randomised(entries: list[str], observed: pd.Series) -> dict[str, int]:
    stated = {}
    for entry in entries:
        name, number = split_pair(entry, "randomised", "image=250")
        arm = levels.find_level(name, observed.index, "arm")
        is_count = number.isdecimal() and values.looks_like_number(number)
        if not is_count or int(number) < observed[arm]:
            raise UserError(
                f"{mention('randomised')}: the arm {arm} has "
                f"{count(int(observed[arm]), 'participant')} here, so write a whole number of at "
                f"least that, not '{number}'."
            )
        stated[arm] = int(number)
    if missing := [arm for arm in observed.index if arm not in stated]:
        raise UserError(f"{mention('randomised')}: give a number for {' and '.join(missing)} too.")
    return stated
