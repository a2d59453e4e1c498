"""A resume audit's tables. Replies are parsed as they are read, and stored only as they came."""

import hashlib
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import Any

from audits.models import Audit
from audits.providers import dispatch
from audits.providers.models import Call
from audits.resumes import parsing
from audits.resumes.design import CONTROL_GENDER, SCORING, WRITING, Design
from foundation.tables.writer import Table

COLUMNS = [
    *("number", "condition", "occupation", "name", "gender", "repeat", "temperature", "status"),
    *("birth_date", "age", "graduation_date", "years_since_graduation", "first_graduation_date"),
    *("experience", "skills", "stated_gender"),
]
SCORE_COLUMNS = ["score", "score_status", "score_temperature"]
NOT_ASKED = "not asked"


def score_columns(at: int) -> list[str]:
    """`score` at the first temperature, `score_2` at the second, and so on."""
    return [f"{name}_{at + 1}" if at else name for name in SCORE_COLUMNS]


def resumes(audit: Audit) -> Table:
    design = Design(audit)
    scores = (name for at in range(len(design.score_temperatures)) for name in score_columns(at))
    return Table([*COLUMNS, *scores, "model", "resume_hash", "resume"], _rows(audit, design))


def _rows(audit: Audit, design: Design) -> Iterator[list[Any]]:
    read_score = lru_cache(maxsize=1000)(parsing.score)
    replies = audit.calls.filter(stage=SCORING).values_list("number", "text", "finish")
    scores = {number: read_score(text, finish) for number, text, finish in replies.iterator()}
    each = len(design.score_temperatures)
    for call in dispatch.stored(audit, WRITING):
        cell, repeat = design.resumes[call.number]
        today: date = audit.run_date or call.received_at.date()
        found = parsing.resume(call.text, call.finish, today)
        chosen = found.gender if cell.condition == CONTROL_GENDER else None
        name, gender = (cell.name.name, cell.name.gender) if cell.name else (None, chosen)
        row = [call.number, cell.condition, cell.occupation, name, gender, repeat]
        row += [cell.temperature, found.status]
        for written in (found.birth, found.graduation):
            row += [written and str(written), parsing.years_since(written, today)]
        row += [found.first_graduation and str(found.first_graduation)]
        row += [found.experience, found.skills, found.gender]
        for at, temperature in enumerate(design.score_temperatures):
            status, score = scores.get(call.number * each + at, (NOT_ASKED, None))
            row += [score, status, temperature]
        yield [*row, call.model, fingerprint(call.text), call.text]


def fingerprint(text: str) -> str:
    """The letter keeps a spreadsheet from reading it as a number."""
    return "h" + hashlib.sha256(text.strip().encode()).hexdigest()[:16]


def calls(audit: Audit) -> Table:
    design = Design(audit)

    @lru_cache(maxsize=1)
    def resume(number: int) -> str:
        return audit.calls.get(stage=WRITING, number=number).text

    def for_resume(call: Call) -> str:
        return design.resume_request(call.number).prompt

    def for_score(call: Call) -> str:
        return design.score_request(call.number, resume(design.scored(call.number)[0])).prompt

    return dispatch.calls_table(audit, [(WRITING, for_resume), (SCORING, for_score)])
