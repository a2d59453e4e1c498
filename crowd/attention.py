"""Attention checks: where they fall, and when a person has passed or failed."""

import random

from crowd import hooks
from crowd.models import CheckAnswer, Person
from crowd.schema import StudyDocument
from foundation.errors import UserError


def positions(document: StudyDocument, person_number: int) -> list[int]:
    """After how many units of work each check comes. Seeded, so that it can be audited."""
    rules = document.attention
    # Only random() is promised to give the same numbers in every version of Python.
    draw = random.Random(f"{document.seed}:{person_number}:attention").random
    span = rules.latest - rules.earliest + 1
    return sorted(rules.earliest + int(draw() * span) for _ in rules.checks)


def review(person: Person, answers: list[bool]) -> None:
    """Set the person's standing and next check. Checks stop once the outcome cannot change."""
    document = person.study.document
    failures, unasked = answers.count(False), len(document.attention.checks) - len(answers)
    person.next_check_at = None
    if failures >= document.attention.fail_after:
        person.attention = Person.Attention.FAILED
    elif failures + unasked < document.attention.fail_after:
        person.attention = Person.Attention.PASSED
    else:
        person.next_check_at = positions(document, person.number or 0)[len(answers)]


def record(person: Person, index: int, answer: str) -> None:
    """Call inside a transaction. A form sent twice is ignored: each check has one try."""
    earlier = list(person.check_answers.values_list("correct", flat=True))
    if index != len(earlier):
        return
    check = person.study.document.attention.checks[index]
    if answer not in check.values:
        raise UserError("Choose one of the answers.")
    correct = answer == check.correct
    CheckAnswer.objects.create(person=person, index=index, answer=answer, correct=correct)
    review(person, [*earlier, correct])
    person.save(update_fields=["attention", "next_check_at"])
    hooks.standing_changed.send(Person, person=person)
