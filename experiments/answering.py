"""A participant at work: what is before them, and storing what they answer."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django.utils import timezone

from crowd import attention, people
from crowd.designs import Step
from crowd.models import Person
from experiments import admission, seats
from experiments.models import Participant, Response
from experiments.protocol import Arm, Protocol, Stop, protocol_of
from experiments.questions import Answer, AttentionQuestion, ImageQuestion, Question
from experiments.wording import Wording
from foundation.db import writing
from foundation.errors import UserError

FIELD_PREFIX = "q-"
"""Keeps a question's key from standing for one of the form's own fields."""


class Passed(UserError):
    """The step is not the one before the participant: it came from an old page."""


class Unanswered(UserError):
    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__(" ".join(f"{key}: {mend}" for key, mend in problems.items()))
        self.problems = problems


@dataclass(frozen=True)
class Place:
    participant: Participant
    protocol: Protocol
    arm: Arm
    stop: Stop

    def wording(self) -> Wording:
        if not self.stop.trial:
            return Wording(self.protocol)
        if (trial := self.participant.trials.filter(number=self.stop.trial).first()) is None:
            raise Passed("They have withdrawn since this place was read.")
        return Wording(self.protocol, self.protocol.stimuli[trial.stimulus], trial.filler)


def next_step(person: Person) -> Step:
    if not hasattr(person, "participant") and (step := admission.admit(person)) != Step.WORK:
        return step
    return _due(person)[0]


def place_of(person: Person, position: int | None = None) -> Place:
    """The step that this person may answer now. With `position`, only if it is that one."""
    if people.is_at_work(person) and hasattr(person, "participant"):
        _, place = _due(person)
        if place and position in (None, place.participant.position):
            return place
    raise Passed("That page is not the current one.")


def note_presence(person: Person) -> None:
    """They are at the step that they were at when read, or Passed.

    The step's clock starts the first time, so a reload does not restart it.
    """
    with writing():
        if not seats.renew(person.participant):
            participant = place_of(find(person.token), person.participant.position).participant
            participant.shown_at = participant.shown_at or timezone.now()
            seats.keep(participant)


def submit(token: str, position: int, form: Mapping[str, str]) -> None:
    """Store a step's answers and move on, in one durable transaction."""
    with writing():
        person = find(token)
        try:
            place = place_of(person, position)
        except Passed:
            if _is_stored(person, position, form):
                return
            raise
        participant, (step, trial, _) = place.participant, place.stop
        # A mistake in the answers undoes this with the rest of the transaction.
        uploaded = [
            key
            for key in step.image_keys
            if participant.uploads.filter(trial=trial, question=key).update(confirmed=True)
        ]
        answers = read_answers(step.questions, form, uploaded)
        Response.objects.create(
            participant=participant,
            position=position,
            trial=trial,
            step=step.key,
            answers=answers,
            shown_at=participant.shown_at,
            answered_at=timezone.now(),
        )
        participant.position, participant.shown_at = position + 1, None
        seats.keep(participant)
        seats.note_change(participant.experiment_id)
        _record_checks(person, step.questions, answers)
        if _due(person)[0] == Step.DONE:
            people.finish(person)


def read_answers(
    questions: list[Question], form: Mapping[str, str], uploaded: Collection[str]
) -> dict[str, Answer]:
    """The answers other than images, or Unanswered with every problem."""
    answers, problems = {}, {}
    for question in questions:
        text = form.get(FIELD_PREFIX + question.key, "").replace("\0", "").strip()
        is_image = isinstance(question, ImageQuestion)
        if not (question.key in uploaded if is_image else text):
            if question.required:
                problems[question.key] = question.missing_words
        elif not is_image:
            try:
                answers[question.key] = question.read(text)
            except ValueError as error:
                problems[question.key] = str(error)
    if problems:
        raise Unanswered(problems)
    return answers


def find(token: str) -> Person:
    return Person.objects.select_related("study", "participant").get(token=token)


def _due(person: Person) -> tuple[Step, Place | None]:
    participant, protocol = person.participant, protocol_of(person.study)
    arm = protocol.arm(participant.arm)
    stop = arm.stop(participant.position, protocol.stimuli_per_person)
    check_at = person.next_check_at
    if check_at is not None and (stop is None or stop.trials_done >= check_at):
        return Step.CHECK, None
    return (Step.WORK, Place(participant, protocol, arm, stop)) if stop else (Step.DONE, None)


def _is_stored(person: Person, position: int, form: Mapping[str, str]) -> bool:
    """Whether this is the very form that was stored, sent again."""
    stored = Response.objects.filter(participant=person.pk, position=position).first()
    if stored is None:
        return False
    steps = protocol_of(person.study).arm(person.participant.arm).steps
    step = next(step for step in steps if step.key == stored.step)
    try:
        return read_answers(step.questions, form, step.image_keys) == stored.answers
    except Unanswered:
        return False


def _record_checks(person: Person, questions: list[Question], answers: dict[str, Answer]) -> None:
    for question in questions:
        if isinstance(question, AttentionQuestion) and not person.finished_at:
            answer = str(answers[question.key])
            attention.record_within_work(person, question, answer)
            people.end_if_failed(person)
