"""Attention checks: when they are asked, and whether a person has passed or failed."""

import random

from crowd import signals
from crowd.models import CheckAnswer, Person
from crowd.studies.schema import Check, StudyDocument
from foundation.errors import UserError

FIRST_WITHIN_WORK = 1000
"""Checks among a design's own questions are numbered from here."""


def draw_positions(document: StudyDocument, person_number: int) -> list[int]:
    """After how many units of work each check comes. Seeded, so that it can be audited."""
    rules = document.attention
    # Only random() is promised to give the same numbers in every version of Python.
    draw = random.Random(f"{document.seed}:{person_number}:attention").random
    span = rules.latest - rules.earliest + 1
    return sorted(rules.earliest + int(draw() * span) for _ in rules.checks)


def update_attention(person: Person) -> None:
    """Set the person's attention status and next check. Checks stop once it cannot change."""
    document = person.study.document
    answers = list(person.check_answers.values_list("correct", flat=True))
    checks = len(document.attention.checks) + person.study.design.checks_within_work(person)
    failures, unasked = answers.count(False), checks - len(answers)
    person.attention, person.next_check_at = Person.Attention.PENDING, None
    if failures >= document.attention.fail_after:
        person.attention = Person.Attention.FAILED
    elif failures + unasked < document.attention.fail_after:
        person.attention = Person.Attention.PASSED
    elif to_come := draw_positions(document, person.number or 0)[next_index(person) :]:
        person.next_check_at = to_come[0]
    person.save(update_fields=["attention", "next_check_at"])


def next_index(person: Person) -> int:
    """The index of the next check that has its own page."""
    return person.check_answers.filter(index__lt=FIRST_WITHIN_WORK).count()


def record_answer(person: Person, index: int, answer: str) -> None:
    """Call inside a transaction. A form sent twice is ignored: each check has one try."""
    if index != next_index(person):
        return
    check = person.study.document.attention.checks[index]
    if answer not in check.values:
        raise UserError("Choose one of the answers.")
    _store(person, index, check, answer)


def record_within_work(person: Person, check: Check, answer: str) -> None:
    """Call inside a transaction, once for each check among a design's own questions."""
    earlier = person.check_answers.filter(index__gte=FIRST_WITHIN_WORK).count()
    _store(person, FIRST_WITHIN_WORK + earlier, check, answer)


def _store(person: Person, index: int, check: Check, answer: str) -> None:
    CheckAnswer.objects.create(
        person=person, index=index, kind=check.kind, answer=answer, correct=answer in check.passing
    )
    update_attention(person)
    signals.standing_changed.send(Person, person=person)
