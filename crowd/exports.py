"""A study's tables: its design's own, and one with a row a person."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from crowd.models import Person, Study
from foundation.errors import UserError, suggest
from foundation.tables.writing import Table

STUDY_COLUMNS = ["study", "study_hash", "pilot"]
PEOPLE_A_CHUNK = 500


def people_table_name(study: Study) -> str:
    return f"{study.design.person_noun}s"


def table_names(study: Study) -> list[str]:
    return [*study.design.tables, people_table_name(study)]


def descriptions(study: Study) -> dict[str, str]:
    people = f"A row a {study.design.person_noun}: status, completion code and demographics."
    return {**study.design.table_descriptions, people_table_name(study): people}


def table(study: Study, name: str, *, recruiter_ids: bool = False) -> Table:
    """Every row names its study, the hash of its document, and whether it is a pilot's."""
    if name not in (known := table_names(study)):
        raise UserError(f"'{study.name}' has no table '{name}'. {suggest(name, known)}")
    if name == people_table_name(study):
        plain = _people(study, recruiter_ids)
    elif recruiter_ids:
        raise UserError(f"Only the table '{people_table_name(study)}' holds recruiter ids.")
    else:
        plain = study.design.tables[name](study)
    stamp = [study.name, study.hash, study.document.pilot]
    return Table([*plain.columns, *STUDY_COLUMNS], ([*row, *stamp] for row in plain.rows))


def _people(study: Study, recruiter_ids: bool) -> Table:
    design = study.design
    keys = [question.key for question in study.document.demographics.questions]
    fields = ["status", "attention", "simulated", "consented_at", "finished_at", "completion_code"]
    if recruiter_ids:
        fields.append("recruiter_id")

    def rows() -> Iterator[list[Any]]:
        everyone = study.people.exclude(number=None).order_by("number")
        stream = everyone.prefetch_related("exclusion_events").iterator(PEOPLE_A_CHUNK)
        while people := list(islice(stream, PEOPLE_A_CHUNK)):
            work = design.work_done(people)
            for person in people:
                yield [
                    person.pseudonym,
                    *(getattr(person, field) for field in fields),
                    work.get(person.pk, 0),
                    _exclusion_reason(person),
                    *((person.demographics or {}).get(key) for key in keys),
                ]

    noun = design.person_noun
    columns = [noun, *fields, design.work_noun, "exclusion_reason"]
    return Table([*columns, *(f"{noun}_{key}" for key in keys)], rows())


def _exclusion_reason(person: Person) -> str | None:
    return list(person.exclusion_events.all())[-1].reason if person.excluded else None
