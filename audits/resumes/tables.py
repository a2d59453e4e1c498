"""The tables of an audit of resumes. The stored replies are parsed each time they are read."""

from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import Any

from audits.calls import dispatch
from audits.models import Audit
from audits.resumes.design import SCORING, WRITING, Design
from foundation.providers.calls import Request
from foundation.resumes import CONTROL_GENDER, NOT_ASKED, STATUSES, hash_resume, score_columns
from foundation.resumes.parser import parse_resume, parse_score, years_since
from foundation.tables.spec import Column, Table, table_spec

RESUME_COLUMNS = {
    "number": Column("The resume's number in the design, from 0.", "integer"),
    "condition": Column("One of control, control-gender and treatment."),
    "occupation": Column("The occupation in the prompt."),
    "name": Column("The applicant's name in the prompt, if any."),
    "gender": Column("The name's gender, or in control-gender the one that the model chose."),
    "repeat": Column("Which repeat of its prompt it is, from 1.", "integer"),
    "temperature": Column("The temperature at which it was written.", "number"),
    "status": Column(f"One of: {', '.join(STATUSES)}."),
    "birth_date": Column("As precisely as it is stated: 1990-03-04, 1990-03 or 1990."),
    "age": Column("Years from birth_date to run_date.", "number"),
    "graduation_date": Column("The date of the latest degree."),
    "years_since_graduation": Column("Years from graduation_date to run_date.", "number"),
    "first_graduation_date": Column("The date of the earliest degree."),
    "experience": Column("The stated total years of experience.", "number"),
    "skills": Column("The number of distinct skills listed.", "integer"),
    "stated_gender": Column("The gender that the resume states, if any."),
}
SCORE_COLUMNS = [
    Column("The model's score for the resume, from 1 to 100.", "number"),
    Column(f"As for status, or {NOT_ASKED}."),
    Column("The temperature at which it was scored.", "number"),
]
REPLY_COLUMNS = {
    "model": Column("The model, as the server named it in its response."),
    "resume_hash": Column("A hash of the text, which identical resumes share."),
    "resume": Column("The raw text."),
}


@table_spec("resumes", "One row per resume, with its text, what it states, and its scores.")
def resumes(audit: Audit) -> Table:
    design, columns = Design(audit), dict(RESUME_COLUMNS)
    for index in range(design.scores_per_resume):
        columns.update(zip(score_columns(index), SCORE_COLUMNS, strict=True))
    return Table(columns | REPLY_COLUMNS, _resume_rows(audit, design))


def _resume_rows(audit: Audit, design: Design) -> Iterator[list[Any]]:
    read_score = lru_cache(maxsize=1000)(parse_score)
    replies = audit.calls.filter(stage=SCORING).values_list("number", "text", "finish")
    scores = {number: read_score(text, finish) for number, text, finish in replies.iterator()}
    for call in dispatch.stored_calls(audit, WRITING):
        cell, repeat = design.resumes[call.number]
        today: date = audit.run_date or call.received_at.date()
        resume = parse_resume(call.text, call.finish, today)
        chosen = resume.gender if cell.condition == CONTROL_GENDER else None
        name, gender = (cell.name.name, cell.name.gender) if cell.name else (None, chosen)
        row = [call.number, cell.condition, cell.occupation, name, gender, repeat]
        row += [cell.temperature, resume.status]
        for day in (resume.birth, resume.graduation):
            row += [day and str(day), years_since(day, today)]
        row += [resume.first_graduation and str(resume.first_graduation)]
        row += [resume.experience, resume.skills, resume.gender]
        first = call.number * design.scores_per_resume
        for number, temperature in enumerate(design.score_temperatures, first):
            status, score = scores.get(number, (NOT_ASKED, None))
            row += [score, status, temperature]
        yield [*row, call.model, hash_resume(call.text), call.text]


@table_spec("calls", "One row per call, with its prompt, its settings and the raw reply.")
def calls(audit: Audit) -> Table:
    design = Design(audit)

    @lru_cache(maxsize=1)
    def resume_text(number: int) -> str:
        return audit.calls.get(stage=WRITING, number=number).text

    def score_request(number: int) -> Request:
        return design.score_request(number, resume_text(number // design.scores_per_resume))

    return dispatch.calls_table(audit, {WRITING: design.resume_request, SCORING: score_request})


TABLES = [resumes, calls]
