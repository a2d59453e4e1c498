"""A study's tables: its design's own, and one with a row a person."""

from collections.abc import Callable, Iterator
from itertools import compress
from typing import Any

from crowd.models import Person, Study
from crowd.participants import browsers, duplicates
from crowd.studies.designs import Column
from crowd.studies.schema import ChoiceQuestion
from foundation.batches import batched
from foundation.errors import UserError, suggest
from foundation.tables.writer import Table

STUDY_COLUMNS = ["study", "study_hash", "pilot"]
PEOPLE_A_CHUNK = 500
SHARED_COLUMNS = {
    "study": Column("The study's name."),
    "study_hash": Column("SHA-256 of the study's document."),
    "pilot": Column("Whether the study is a trial run.", "boolean"),
    "simulated": Column("Whether a program made up the answers.", "boolean"),
}
PEOPLE_COLUMNS = {
    "status": Column(
        "finished, started, failed_check, excluded, returned, timed_out, withdrawn or no_work. "
        "In an experiment, "
        "started is still at work, dropped_out fell silent, and not_started was never randomised."
    ),
    "attention": Column("The attention checks: pending, passed or failed."),
    "consented_at": Column("When they consented.", "datetime"),
    "consent_version": Column("A hash of the consent form that they agreed to."),
    "finished_at": Column("When they got their code.", "datetime"),
    # A recruiting site knows who handed in which code.
    "completion_code": Column("The code that they were given.", sensitive="free_text"),
    "recruiter_id": Column("The id in their link.", sensitive="free_text"),
    "submission_id": Column("Their submission at the recruiting site.", sensitive="free_text"),
    "exclusion_reason": Column("Why a researcher excluded them.", sensitive="free_text"),
}
OVERLAP_COLUMNS = {
    "shared_browser_with": Column("The others who came in by a browser that they used."),
    "same_id_as": Column("Their other records: one imported, or one for another spelling."),
}
FOR_EDITORS = ("completion_code", "exclusion_reason")

MoreColumns = Callable[[Study], tuple[dict[str, Column], dict[int, dict[str, Any]]]]


def _overlaps(study: Study) -> tuple[dict[str, Column], dict[int, dict[str, Any]]]:
    shared, same = browsers.shared_with(study.people.all()), duplicates.same_id_as(study)
    values = {
        pk: {
            "shared_browser_with": " ".join(shared.get(pk, [])) or None,
            "same_id_as": " ".join(same.get(pk, [])) or None,
        }
        for pk in shared.keys() | same.keys()
    }
    return OVERLAP_COLUMNS, values


more_people_columns: list[MoreColumns] = []
"""Each gives columns for the table of people, and their values by person id."""


def people_table_name(study: Study) -> str:
    return f"{study.design.person_noun}s"


def table_names(study: Study) -> list[str]:
    return [*study.design.tables, people_table_name(study)]


def descriptions(study: Study) -> dict[str, str]:
    people = f"A row a {study.design.person_noun}: status, completion code and demographics."
    return {**study.design.table_descriptions, people_table_name(study): people}


def table(study: Study, name: str, *, recruiter_ids: bool = False, codes: bool = True) -> Table:
    """Every row names its study, the hash of its document, and whether it is a pilot's.

    Without `codes`, it holds nothing by which a person could be paid or found, such as a time.
    """
    if recruiter_ids and not codes:
        raise UserError("Only an owner or an editor can export recruiter ids.")
    if name not in (known := table_names(study)):
        raise UserError(f"'{study.name}' has no table '{name}'. {suggest(name, known)}")
    if name == people_table_name(study):
        plain = _people(study, recruiter_ids)
    elif recruiter_ids:
        raise UserError(f"Only the table '{people_table_name(study)}' holds recruiter ids.")
    else:
        plain = study.design.tables[name](study)
    if not codes:
        times = [key for key, column in codebook(study, name).items() if column.type == "datetime"]
        own = FOR_EDITORS if name == people_table_name(study) else ()
        plain = _without(plain, (*own, *times))
    stamp = [study.name, study.hash, study.document.pilot]
    return Table([*plain.columns, *STUDY_COLUMNS], ([*row, *stamp] for row in plain.rows))


def codebook(study: Study, name: str) -> dict[str, Column]:
    """What each column of a table means, in the table's order."""
    design = study.design
    known = {
        design.person_noun: Column(f"The {design.person_noun}'s number, in order of consent."),
        **SHARED_COLUMNS,
        **{
            column: Column(f"Self-reported: {question.prompt}", sensitive="demographic")
            for column, question in demographic_columns(study).items()
        },
        **design.codebook(study),
    }
    if name == people_table_name(study):
        work = Column(f"How many {design.work_noun} they completed.", "integer")
        known |= {**PEOPLE_COLUMNS, design.work_noun: work, **OVERLAP_COLUMNS}
        for more in more_people_columns:
            known |= more(study)[0]
    return {column: known.get(column, Column("")) for column in table(study, name).columns}


def images(study: Study) -> Iterator[tuple[str, bytes]]:
    return study.design.images(study)


def demographic_columns(study: Study) -> dict[str, ChoiceQuestion]:
    questions = study.document.demographics.questions
    return {f"{study.design.person_noun}_{question.key}": question for question in questions}


def _people(study: Study, recruiter_ids: bool) -> Table:
    design = study.design
    demographics, own_columns = demographic_columns(study), design.person_columns(study)
    fields = [
        "attention",
        "simulated",
        "consented_at",
        "consent_version",
        "finished_at",
        "completion_code",
    ]
    if recruiter_ids:
        fields += ["recruiter_id", "submission_id"]
    added = [more(study) for more in [*more_people_columns, _overlaps]]

    def rows() -> Iterator[list[Any]]:
        everyone = study.people.exclude(number=None).order_by("number")
        stream = everyone.prefetch_related("exclusion_events").iterator(PEOPLE_A_CHUNK)
        for people in batched(stream, PEOPLE_A_CHUNK):
            work, values = design.work_done(people), design.person_values(people)
            statuses = design.statuses(people)
            for person in people:
                own = values.get(person.pk, {})
                yield [
                    person.pseudonym,
                    *map(own.get, design.group_columns),
                    statuses[person.pk],
                    *(getattr(person, field) for field in fields),
                    work.get(person.pk, 0),
                    _exclusion_reason(person),
                    *map(own.get, own_columns),
                    *((person.demographics or {}).get(one.key) for one in demographics.values()),
                    *(by_id.get(person.pk, {}).get(one) for named, by_id in added for one in named),
                ]

    first = [design.person_noun, *design.group_columns, "status", *fields, design.work_noun]
    last = [column for named, _ in added for column in named]
    return Table([*first, "exclusion_reason", *own_columns, *demographics, *last], rows())


def _without(whole: Table, columns: tuple[str, ...]) -> Table:
    kept = [column not in columns for column in whole.columns]
    rows = (list(compress(row, kept)) for row in whole.rows)
    return Table(list(compress(whole.columns, kept)), rows)


def _exclusion_reason(person: Person) -> str | None:
    return list(person.exclusion_events.all())[-1].reason if person.excluded else None
