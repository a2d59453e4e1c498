"""A study's tables: its design's own, and the table of people."""

from collections.abc import Callable, Iterator
from typing import Any

from crowd.models import Person, Study
from crowd.participants import browsers, duplicates
from foundation.batches import batched
from foundation.tables.catalog import Catalog, catalogs
from foundation.tables.spec import Column, Table, TableSpec, choice_type, table_spec

PEOPLE_PER_BATCH = 500
STUDY_COLUMNS = {
    "study": Column("The study's name."),
    "study_hash": Column("SHA-256 of the study document."),
    "pilot": Column("Whether the study is a pilot.", "boolean"),
}
SIMULATED = Column("Whether the answers are simulated.", "boolean")
STATUS = Column(
    "finished, started, failed_check, excluded, returned, timed_out, withdrawn or no_work. In an "
    "experiment, started is still working, dropped_out stopped responding, and not_started was "
    "never randomised."
)
PERSON_FIELDS = {
    "attention": Column("The outcome of the attention checks: pending, passed or failed."),
    "simulated": SIMULATED,
    "consented_at": Column("When they consented.", "datetime"),
    "consent_version": Column("A hash of the consent form that they agreed to."),
    "finished_at": Column("When they got their completion code.", "datetime"),
    # A recruiting site knows who submitted which code.
    "completion_code": Column("Their completion code.", sensitive="free_text", editors_only=True),
    "recruiter_id": Column("The id in their link.", sensitive="recruiter_id"),
    "submission_id": Column("Their submission at the recruiting site.", sensitive="recruiter_id"),
}
EXCLUSION_REASON = Column(
    "Why a researcher excluded them.", sensitive="free_text", editors_only=True
)
OVERLAP_COLUMNS = {
    "shared_browser_with": Column("The other people who used one of their browsers."),
    "same_id_as": Column("Their other records: an imported one, or one for another spelling."),
}

more_people_columns: list[
    Callable[[Study], tuple[dict[str, Column], dict[int, dict[str, Any]]]]
] = []
"""Each returns columns for the table of people, and their values by person id."""


def describe_person(noun: str) -> Column:
    return Column(f"The {noun}'s number, in order of consent.")


def demographic_columns(study: Study) -> dict[str, Column]:
    return {
        f"{study.design.person_noun}_{question.key}": Column(
            f"Self-reported: {question.prompt}", choice_type(question.values), "demographic"
        )
        for question in study.document.demographics.questions
    }


def demographic_reader(study: Study) -> Callable[[Person], dict[str, Any]]:
    """Returns a function that gives a person's cells for `demographic_columns`."""
    keys = [question.key for question in study.document.demographics.questions]
    columns = list(zip(keys, demographic_columns(study).items(), strict=True))
    return lambda person: {
        name: column.parse((person.demographics or {}).get(key)) for key, (name, column) in columns
    }


def people_table(study: Study) -> Table:
    design = study.design
    answer_columns = design.person_columns(study)
    additions = [read(study) for read in more_people_columns]
    columns = {
        design.person_noun: describe_person(design.person_noun),
        **design.group_columns,
        "status": STATUS,
        **PERSON_FIELDS,
        design.work_noun: Column(f"How many {design.work_noun} they completed.", "integer"),
        "exclusion_reason": EXCLUSION_REASON,
        **answer_columns,
        **demographic_columns(study),
    }
    for added in [*(added for added, _ in additions), OVERLAP_COLUMNS]:
        for name, column in added.items():
            while name in columns:  # These names are not reserved, so a question may have one.
                name += "_2"
            columns[name] = column

    def rows() -> Iterator[list[Any]]:
        overlaps = (
            browsers.list_sharer_names(study.people.all()),
            duplicates.list_duplicate_names(study),
        )
        read_demographics = demographic_reader(study)
        everyone = study.people.exclude(number=None).order_by("number")
        stream = everyone.prefetch_related("exclusion_events").iterator(PEOPLE_PER_BATCH)
        for people in batched(stream, PEOPLE_PER_BATCH):
            work, values = design.work_done(people), design.person_values(people)
            statuses = design.statuses(people)
            for person in people:
                pk, own = person.pk, values.get(person.pk, {})
                yield [
                    person.pseudonym,
                    *map(own.get, design.group_columns),
                    statuses[pk],
                    *(getattr(person, field) for field in PERSON_FIELDS),
                    work.get(pk, 0),
                    list(person.exclusion_events.all())[-1].reason if person.excluded else None,
                    *(column.parse(own.get(name)) for name, column in answer_columns.items()),
                    *read_demographics(person).values(),
                    *(by_id.get(pk, {}).get(name) for added, by_id in additions for name in added),
                    *(" ".join(by_id.get(pk, [])) or None for by_id in overlaps),
                ]

    return Table(columns, rows())


def _list_specs(study: Study) -> list[TableSpec[Study]]:
    noun = study.design.person_noun
    description = f"One row per {noun}: status, completion code and demographics."
    return [*study.design.tables, table_spec(f"{noun}s", description)(people_table)]


def _finish_table(study: Study, table: Table) -> Table:
    """Times are for editors only, since a recruiting site could match them to a person."""
    columns = {
        name: column._replace(editors_only=True) if column.type == "datetime" else column
        for name, column in table.columns.items()
    }
    values = [study.name, study.hash, study.document.pilot]
    return table.with_columns(columns).with_constants(STUDY_COLUMNS, values)


catalogs[Study] = Catalog(
    specs=_list_specs, size=lambda study: study.design.progress(study).total, finish=_finish_table
)
