"""Prolific's demographics file, joined to the people's export."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from crowd import signals
from crowd.models import Person, Study
from crowd.participants.ids import id_key
from crowd.recruiters.prolific.models import ProlificProfile
from crowd.studies.lifecycle import log_event
from foundation.db import secure_delete
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.tables import reader, values
from foundation.tables.layouts import prolific
from foundation.tables.layouts.prolific import (
    BOOKKEEPING,
    EXPIRED,
    PARTICIPANT,
    REVOKED,
    SUBMISSION,
)
from foundation.tables.reader import column_key
from foundation.tables.spec import Column
from foundation.vocabulary import FEMALE, MALE, find_gender
from foundation.wording import count

WHOLE_NUMBERS = {"prolific_age", "prolific_total_approvals"}
SEX, WITHHELD = "prolific_sex", "prolific_withheld"
CLOCK_TIME = re.compile(r"\d:\d\d")
PEOPLE_PER_WRITE = 500

Profile = dict[str, Any]


def import_file(study: Study, path: Path, *, by: str) -> str:
    """Merge the file into earlier imports, and return a summary."""
    people = study.people.exclude(number=None).exclude(recruiter_id="")
    rows = list(people.values_list("recruiter_id", "pk", "submission_id"))
    known = {id_key(recruiter_id): pk for recruiter_id, pk, _ in rows}
    sheet = prolific.blank_withheld(reader.read_table(path, [*BOOKKEEPING, "Age", "Sex"]))
    profiles = _read_profiles(
        sheet, {id_key(recruiter_id): id_key(submission) for recruiter_id, _, submission in rows}
    )
    matched = {known[key]: profile for key, profile in profiles.items() if key in known}
    if not matched:
        raise UserError(
            f"Nobody in {path.name} has consented to '{study.name}'. Is it another study's file?"
        )
    with writing():
        _store(study, matched)
        signals.outdated.send(Study, study=study)
        secure_delete.empty_log_soon()
        detail = count(len(matched), "person", "people")
        log_event(study, by, "imported demographics", detail)
    withheld = Counter(profile[WITHHELD] for profile in matched.values())
    notes = {
        "revoked their consent": withheld[REVOKED],
        "with expired answers": withheld[EXPIRED],
        "skipped, having no data here": len(profiles) - len(matched),
    }
    message = "".join(f"; {number:,} {note}" for note, number in notes.items() if number)
    return " ".join([f"Imported the demographics of {detail}{message}.", *sheet.remarks()])


def _store(study: Study, matched: dict[int, Profile]) -> None:
    stored = ProlificProfile.objects.filter(person__study=study)
    earlier = {profile.person_id: profile for profile in stored}
    present = dict(study.people.filter(withdrawn=False).values_list("pk", "submission_id"))
    rows = [
        ProlificProfile(
            person_id=pk,
            submission_id=present[pk],
            values=_merge_profiles(earlier.get(pk), new, present[pk]),
        )
        for pk, new in matched.items()
        if pk in present
    ]
    ProlificProfile.objects.bulk_create(
        rows,
        batch_size=PEOPLE_PER_WRITE,
        update_conflicts=True,
        update_fields=["submission_id", "values"],
        unique_fields=["person"],
    )


def _merge_profiles(old: ProlificProfile | None, new: Profile, submission_id: str) -> Profile:
    """An older file does not undo a revocation, and a later one's expiry loses no answer."""
    if old is None or new[WITHHELD] == REVOKED:
        return new
    if old.values[WITHHELD] == REVOKED:
        return old.values if old.submission_id == submission_id else new
    if new[WITHHELD] == EXPIRED:
        new = {
            name: old.values.get(name) if value is None else value for name, value in new.items()
        }
    return {**old.values, **new}


def _read_profiles(sheet: reader.Sheet, submissions: dict[str, str]) -> dict[str, Profile]:
    """`submissions` maps each participant to the submission under which they worked."""
    if (who := sheet.column([PARTICIPANT])) is None:
        raise UserError(
            f"{sheet.name} has no column '{PARTICIPANT}'. "
            "Use the file from “Download demographic data” on Prolific."
        )
    # These would identify a person to anyone who holds the same file, or say nothing about them.
    left_out = set(map(column_key, BOOKKEEPING))
    kept = {
        at: _column_name(sheet.columns[at])
        for at, key in enumerate(map(column_key, sheet.columns))
        if key == prolific.WITHHELD
        or not (key in left_out or any(row[who] and row[who] in row[at] for _, row in sheet.rows))
    }
    for at in kept:
        if error := sheet.repeated.get(column_key(sheet.columns[at])):
            raise UserError(error)
    which = sheet.column([SUBMISSION])
    profiles: dict[str, Profile] = {}
    for number, cells in sheet.rows:
        try:
            profile = _parse_profile({name: cells[at] for at, name in kept.items()})
            person = id_key(cells[who])
            named, current = "" if which is None else cells[which], submissions.get(person)
            if profile[WITHHELD] == REVOKED and named and current and id_key(named) != current:
                continue  # They gave that submission up, and took part under another.
            profiles[person] = _choose_profile(profiles.get(person, profile), profile)
        except ValueError as error:
            raise UserError(f"{sheet.name}, row {number}: {error}.") from None
    return profiles


def _column_name(header: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    return "prolific_" + re.sub(r"[\W_]+", "_", spaced.casefold()).strip("_")


def _parse_profile(cells: dict[str, str]) -> Profile:
    if cells[WITHHELD] == REVOKED:
        return {**dict.fromkeys(cells), WITHHELD: REVOKED}
    return {name: _parse_value(name, cell) for name, cell in cells.items()}


def _parse_value(name: str, cell: str) -> str | int | None:
    if values.is_missing(cell):
        return None
    if name == SEX and (sex := find_gender(cell)) in (FEMALE, MALE):
        return sex.title()
    if name not in WHOLE_NUMBERS:
        return cell
    if re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", cell):  # A whole number's mark groups thousands.
        return int(column_key(cell))
    if not (number := values.number(cell)).is_integer() or number < 0:
        raise ValueError(f"'{cell}' is not a whole number")
    return int(number)


def _choose_profile(first: Profile, second: Profile) -> Profile:
    """Someone who returned one submission and finished another has two rows."""
    if REVOKED in (first[WITHHELD], second[WITHHELD]):
        return second if first[WITHHELD] == REVOKED else first
    if first != second:
        raise ValueError("this participant has an earlier row with other answers. Keep one")
    return first


def read_export_columns(study: Study) -> tuple[dict[str, Column], dict[int, Profile]]:
    stored = ProlificProfile.objects.filter(person__study=study)
    profiles = dict(stored.values_list("person", "values"))
    names = sorted({name for profile in profiles.values() for name in profile})
    timed = {
        name
        for profile in profiles.values()
        for name, value in profile.items()
        if CLOCK_TIME.search(str(value))
    }
    return {name: _describe_column(name, name in timed) for name in names}, profiles


def _describe_column(name: str, holds_times: bool) -> Column:
    descriptions = {
        WITHHELD: f"Why Prolific withheld answers: {REVOKED} or {EXPIRED}.",
        SEX: "From their Prolific profile: legal sex, not gender.",
    }
    plain = f"From their Prolific profile: {name.removeprefix('prolific_').replace('_', ' ')}."
    if holds_times:  # As in older files. A time could identify a person.
        return Column(plain, sensitive="demographic", editors_only=True)
    description = descriptions.get(name, plain)
    return Column(description, "integer" if name in WHOLE_NUMBERS else "string", "demographic")


def erase_profile(person: Person, **signal: Any) -> None:
    """Their submissions stay, so that they are still paid."""
    ProlificProfile.objects.filter(person=person).delete()
