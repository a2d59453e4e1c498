"""Imported coders' ids. If one person were taken for two, their labels would count twice."""

from typing import Any

from annotation.importing import parser
from annotation.importing.parser import Answer
from annotation.scheme import is_labelling
from crowd.models import Study
from crowd.participants.ids import IMPORTED, id_key
from foundation.tables.spec import Column


def unify_ids(study: Study, answers: list[Answer]) -> int:
    """Give each answer its coder's first spelling of the id. Returns how many ids that changed."""
    people = study.people.filter(recruiter_id__startswith=IMPORTED).order_by("-pk")
    earlier = [
        coder.removeprefix(IMPORTED) for coder in people.values_list("recruiter_id", flat=True)
    ]
    first, stored, respelt = {id_key(coder): coder for coder in earlier}, set(earlier), set()
    _reject_lost_zeros(answers, stored)
    for answer in answers:
        spelling = first.setdefault(id_key(answer.coder), answer.coder)
        if spelling != answer.coder and answer.coder not in stored:
            respelt.add(answer.coder)
            answer.coder = spelling
    return len(respelt)


def _reject_lost_zeros(answers: list[Answer], earlier: set[str]) -> None:
    """007 and 7 in one table are two coders. In two, a spreadsheet may have saved it again."""
    given = {answer.coder: answer for answer in reversed(answers)}
    absent = {coder.lstrip("0"): coder for coder in earlier - given.keys() if coder.isdecimal()}
    parser.raise_problems(
        [
            f"{answer.where}: the coder {coder} may be {other}, who was imported before, since "
            f"spreadsheets drop leading zeros. Write {other}; or if they are two people, give "
            "this one another id."
            for coder, answer in reversed(given.items())
            if coder not in earlier and (other := absent.get(coder.lstrip("0")))
        ]
    )


def people_column(study: Study) -> tuple[dict[str, Column], dict[int, dict[str, Any]]]:
    """Marks imported coders in the table of coders."""
    if not is_labelling(study):
        return {}, {}
    people = study.people.filter(withdrawn=False).values_list("pk", "recruiter_id")
    marks = {pk: {"imported": own_id.startswith(IMPORTED)} for pk, own_id in people}
    column = Column("Whether the coder is known only from an imported table.", "boolean")
    return {"imported": column}, marks
