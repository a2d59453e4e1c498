"""An experiment's rows: who gave each, in which arm, and whether it counts."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from analysis import parameters
from analysis.datasets import cells, levels, parsers, statuses
from analysis.datasets import dataset as tables
from analysis.datasets.dataset import Data
from analysis.kinds.experiment import KIND, ExperimentSettings
from analysis.results import TooLittleData
from crowd import tables as crowd_tables
from crowd.models import Study
from foundation.errors import UserError
from foundation.tables import values
from foundation.wording import count

CONTROL_WORDS = {"control", "ctrl", "baseline", "placebo", "plain", "neutral", "no", "false", "0"}
IMAGE_WORDS = {"image", "images", "google"}
MAX_ARMS = 20


@dataclass
class StoredExperiment(Data):
    participants: Data | None = None


@dataclass(frozen=True)
class Answers:
    """A table, and for each of its rows the person, the arm and whether it counts."""

    data: Data
    who: pd.DataFrame

    @property
    def counted(self) -> "Answers":
        kept = self.who["counted"].to_numpy()
        return Answers(replace(self.data, frame=self.data.frame[kept]), self.who[kept])


@dataclass(frozen=True)
class Experiment:
    trials: Answers
    people: Answers | None
    arms: list[str]
    """The control comes first."""
    randomised: dict[str, int] | None

    @property
    def tables(self) -> list[Answers]:
        return [self.trials, *filter(None, [self.people])]


def from_study(study: Study, settings: ExperimentSettings) -> Data:
    def without_free_text(table: str) -> Data:
        described = crowd_tables.codebook(study, table).items()
        kept = [name for name, column in described if column.sensitive != "free_text"]
        return tables.from_study(study, table, KIND.roles, kept)

    # Trials first, so that whoever joins in between is not in them without being among the people.
    trials, people = without_free_text("trials"), without_free_text("participants")
    trials.simulated |= people.simulated
    trials.offered += [name for name in people.offered if name not in trials.offered]
    return StoredExperiment(**vars(trials), participants=people)


def read(data: Data, settings: ExperimentSettings) -> Experiment:
    table = data.participants if isinstance(data, StoredExperiment) else None
    if settings.participants:
        table = data.further(settings.participants, KIND.roles, "participants")
    people = _people(data, table.copy()) if table else None
    _unify(data)
    trials = _trials(data, people)
    statuses.count_as_dropped(data, trials.who["status"][~trials.who["counted"]])
    everyone = pd.concat([one.who for one in filter(None, [trials, people])])
    if not everyone["counted"].any():
        raise TooLittleData("Nobody has finished the experiment yet.")
    arms = _in_order(data, sorted(everyone["arm"].unique()), settings.control)
    in_arm = everyone.groupby("arm")["person"].nunique()
    if settings.randomised:
        return Experiment(trials, people, arms, _stated(settings.randomised, in_arm))
    if not people and not trials.who["counted"].all():
        data.notes.append(
            "Those who left before their first answer are not in this table, so the bounds may be "
            "too narrow. Give the table of everyone with --participants."
        )
    known = people or not trials.who["counted"].all()
    return Experiment(trials, people, arms, {a: int(in_arm[a]) for a in arms} if known else None)


def words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", parsers.key(name)))


def _unify(data: Data) -> None:
    """Each arm's file may have its own name for a role's column."""
    files = data.frame.index.get_level_values(0)
    for part in data.parts():
        for role in KIND.roles:
            if (own := part.column(role)) and (common := data.require(role)) != own:
                merged = data.frame[common].where(files != part.source, data.frame[own])
                data.frame = data.frame.assign(**{common: merged})


def _people(data: Data, table: Data) -> Answers:
    table.notes = data.notes
    table.chosen = {role: name for role, name in data.chosen.items() if table.find(name)}
    table.frame = table.frame[table.frame[table.require("arm")] != ""]
    who = _who(table, _ids(table, table.require("participant")), _arms(table))
    if (again := who["person"].duplicated()).any():
        raise UserError(f"{table.where(again)}: a table of participants lists each of them once.")
    return Answers(table, who)


def _trials(data: Data, people: Answers | None) -> Answers:
    if data.column("participant") or data.column("stimulus") or people:
        persons = _ids(data, data.require("participant"))
    else:
        persons = pd.Series(np.arange(len(data.frame)).astype(str), data.frame.index)
        data.notes.append("No column names the participant, so each row is taken for one person.")
    if people:
        return Answers(data, _as_listed(data, persons, people))
    if (column := data.column("arm")) and (status := statuses.of(data)) is not None:
        never = (data.frame[column] == "") & ~status.isin(statuses.COUNTING)
        data.drop(never, "never randomised")
        persons = persons[~never.to_numpy()]
    arms = _arms(data)
    return Answers(data, _who(data, _in_one_arm(data, persons, arms), arms))


def _as_listed(data: Data, persons: pd.Series, people: Answers) -> pd.DataFrame:
    """The table of participants gives each trial its arm, and may say that it does not count."""
    listed, source = people.who.set_index("person"), people.data.source
    arms, standing = persons.map(listed["arm"]), persons.map(listed["status"])
    if arms.isna().any():
        raise UserError(f"{data.where(arms.isna())}: {source} has no arm for this participant.")
    own = _arms(data) if data.column("arm") else arms
    if (other := own.map(parsers.key) != arms.map(parsers.key)).any():
        raise UserError(f"{data.where(other)}: {source} gives another arm.")
    who = _who(data, persons, arms)
    status = who["status"].where(~who["counted"] | standing.isin(statuses.COUNTING), standing)
    return who.assign(status=status, counted=status.isin(statuses.COUNTING))


def _ids(data: Data, column: str) -> pd.Series:
    for part in data.parts():
        if not part.column("participant"):
            raise UserError(f"{part.missing('participant')}. Give a table of census ages as --bls.")
    cells.check_ids(data, column)
    study = data.column("study")
    return data.frame[study] + "/" + data.frame[column] if study else data.frame[column]


def _arms(data: Data) -> pd.Series:
    """Where a file has no column for the arm, its name is the arm's."""
    column, files = data.column("arm"), data.frame.index.get_level_values(0)
    unnamed = {
        part.source: PurePath(part.source).stem for part in data.parts() if not part.column("arm")
    }
    if unnamed and (len(data.columns_by_file) < 2 or len(set(unnamed.values())) < len(unnamed)):
        raise data.missing("arm")
    written = pd.Series(files.map(unnamed), data.frame.index, dtype=object)
    written = written.fillna(data.frame[column]) if column else written
    arms = levels.factor(replace(data, frame=written.to_frame(column or "arm")), column or "arm")
    if arms.isna().any():
        raise UserError(f"{data.where(arms.isna())}: the {column} is empty.")
    if (found := arms.nunique()) > MAX_ARMS:
        raise UserError(
            f"The column {column} has {found:,} values, too many for arms. Name the right one "
            "with --column arm=NAME."
        )
    return arms.astype(object)


def _in_one_arm(data: Data, persons: pd.Series, arms: pd.Series) -> pd.Series:
    files = data.frame.index.get_level_values(0).to_numpy(str)
    in_file = arms.groupby([persons.to_numpy(), files]).transform("first")
    if (moved := in_file != arms).any():
        raise UserError(
            f"{data.where(moved)}: this participant is also in another arm. Arms are compared "
            "between people; if each person met several conditions, use the analysis regress."
        )
    if (arms.groupby(persons.to_numpy()).transform("first") != arms).any():
        data.notes.append("The arms' files use the same ids, which are taken for different people.")
        return arms + "/" + persons
    return persons


def _who(data: Data, persons: pd.Series, arms: pd.Series) -> pd.DataFrame:
    status = statuses.of(data)
    who = pd.DataFrame({"person": persons.to_numpy(), "arm": arms.to_numpy()}, data.frame.index)
    who["status"] = "counted" if status is None else status.to_numpy()
    return who.assign(counted=who["status"].isin(statuses.COUNTING))


def _in_order(data: Data, arms: list[str], named: str | None) -> list[str]:
    likely = [arm for arm in arms if words(arm) & CONTROL_WORDS]
    untreated = [arm for arm in arms if not words(arm) & {*IMAGE_WORDS, "treatment", "treated"}]
    control = levels.named(named, arms, "arm") if named else (likely or untreated or arms)[0]
    if not named and len(likely) != 1 and len(arms) > 1:
        data.notes.append(f"The arm {control} is taken as the control; change that with --control.")
    return [control, *(arm for arm in arms if arm != control)]


def _stated(entries: list[str], seen: pd.Series) -> dict[str, int]:
    stated = {}
    for entry in entries:
        name, number = parameters.split_at(entry, "=", "--randomised", "image=250")
        arm = levels.named(name, seen.index, "arm")
        if not (number.isdecimal() and values.looks_like_number(number)) or int(number) < seen[arm]:
            raise UserError(
                f"--randomised: the arm {arm} has {count(int(seen[arm]), 'participant')} here, so "
                f"write a whole number that is at least that, not '{number}'."
            )
        stated[arm] = int(number)
    if lacking := [arm for arm in seen.index if arm not in stated]:
        raise UserError(f"--randomised: give a number for {' and '.join(lacking)} as well.")
    return stated
