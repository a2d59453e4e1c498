"""Which ids are one coder. Were one person taken for two, their labels would count twice."""

from annotation.importing import parser
from annotation.importing.parser import Answer
from crowd.models import Study
from crowd.participants.ids import IMPORTED, id_key


def unify(study: Study, answers: list[Answer]) -> int:
    """Give each answer its coder's first spelling of the id. Returns how many ids that changed."""
    people = study.people.filter(recruiter_id__startswith=IMPORTED).order_by("-pk")
    earlier = [one.removeprefix(IMPORTED) for one in people.values_list("recruiter_id", flat=True)]
    first, stored, respelt = {id_key(one): one for one in earlier}, set(earlier), set()
    _refuse_lost_zeros(answers, stored)
    for answer in answers:
        spelling = first.setdefault(id_key(answer.coder), answer.coder)
        if spelling != answer.coder and answer.coder not in stored:
            respelt.add(answer.coder)
            answer.coder = spelling
    return len(respelt)


def _refuse_lost_zeros(answers: list[Answer], earlier: set[str]) -> None:
    """007 and 7 in one table are two coders. In two, a spreadsheet may have saved it again."""
    given = {answer.coder: answer for answer in reversed(answers)}
    absent = {one.lstrip("0"): one for one in earlier - given.keys() if one.isdecimal()}
    parser.refuse(
        [
            f"{answer.where}: the coder {one} may be {other}, who was imported before, since "
            f"spreadsheets drop leading zeros. Write {other}; or if they are two people, give "
            "this one another id."
            for one, answer in reversed(given.items())
            if one not in earlier and (other := absent.get(one.lstrip("0")))
        ]
    )
