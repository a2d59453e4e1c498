"""A participant at work: what is before them, and storing what they answer."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from django.utils import timezone

from crowd.models import Person
from crowd.participants import flow
from crowd.questions import attention_checks
from crowd.studies.designs import Step
from experiments import seats
from experiments.models import Participant, Response
from experiments.protocol import Arm, Protocol, Stop, Wording, protocol_of
from experiments.questions import Answer, AttentionQuestion, ImageQuestion, Question
from foundation.db.transactions import writing
from foundation.errors import UserError

FIELD_PREFIX = "q-"
"""Keeps a question's key from standing for one of the form's own fields."""
IMAGES_ONLY, REVISIONS = "images-only", "revisions"
"""Fields by which a page says what it was: see `Place.is_revisit` and `Place.revisions`."""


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

    @cached_property
    def earlier(self) -> Response | None:
        """What they last answered here, if they have gone back to change an image."""
        return self.participant.responses.filter(position=self.participant.position).last()

    @property
    def is_revisit(self) -> bool:
        """The step's answers still stand, so its page holds only its images."""
        return self.earlier is not None and not self.earlier.superseded

    @property
    def questions(self) -> list[Question]:
        if self.is_revisit:
            return [one for one in self.stop.step.questions if isinstance(one, ImageQuestion)]
        return _asked(self.stop.step.questions, again=self.earlier is not None)

    def revisions(self) -> str:
        """Rises when an image before this page is changed, so that an old page can be told."""
        before = self.participant.responses.filter(position__lt=self.participant.position)
        return str(before.filter(superseded=True).count())


def next_step(person: Person) -> Step:
    if not hasattr(person, "participant") and (step := seats.admit(person)) != Step.WORK:
        return step
    return _due(person)[0]


def place_of(person: Person, position: int | None = None) -> Place:
    """The step that this person may answer now. With `position`, only if it is that one."""
    if flow.is_at_work(person) and hasattr(person, "participant"):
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
            if IMAGES_ONLY in form or _is_stored(person, position, form):
                return
            raise
        if REVISIONS in form and form[REVISIONS] != place.revisions():
            raise Passed("Those answers are about an image that has been changed.")
        if place.is_revisit:
            if IMAGES_ONLY not in form and not _is_stored(person, position, form):
                raise Passed("That page is already answered.")
            _move_on(place)
            return
        if IMAGES_ONLY in form and len(place.questions) > len(place.stop.step.image_keys):
            return  # The image was changed, so the page's other questions come next.
        answers = _store(place, form)
        place.participant.shown_at = None
        _move_on(place)
        seats.note_change(place.participant.experiment_id)
        _record_checks(person, place.questions, answers)
        if _due(person)[0] == Step.DONE:
            flow.finish(person)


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


def _asked(questions: list[Question], *, again: bool) -> list[Question]:
    """An attention question has one try."""
    return [one for one in questions if not (again and isinstance(one, AttentionQuestion))]


def _store(place: Place, form: Mapping[str, str]) -> dict[str, Answer]:
    participant, (step, trial, _), earlier = place.participant, place.stop, place.earlier
    # A mistake in the answers undoes this with the rest of the transaction.
    uploaded = [
        key
        for key in step.image_keys
        if participant.uploads.filter(trial=trial, question=key).update(confirmed=True)
    ]
    answers = read_answers(place.questions, form, uploaded)
    if earlier:
        checks = (one.key for one in step.questions if one not in place.questions)
        answers |= {key: earlier.answers[key] for key in checks}
    Response.objects.create(
        participant=participant,
        position=participant.position,
        revision=earlier.revision + 1 if earlier else 1,
        trial=trial,
        step=step.key,
        answers=answers,
        shown_at=participant.shown_at,
        answered_at=timezone.now(),
    )
    return answers


def _move_on(place: Place) -> None:
    """To the next step that has no standing answer."""
    participant = place.participant
    participant.position += 1
    if place.earlier:
        standing = participant.responses.filter(superseded=False)
        while standing.filter(position=participant.position).exists():
            participant.position += 1
    seats.keep(participant)


def _is_stored(person: Person, position: int, form: Mapping[str, str]) -> bool:
    """Whether this is the very form that was stored, sent again."""
    stored = Response.objects.filter(participant=person.pk, position=position).last()
    if stored is None or stored.superseded:
        return False
    steps = protocol_of(person.study).arm(person.participant.arm).steps
    step = next(step for step in steps if step.key == stored.step)
    asked = _asked(step.questions, again=stored.revision > 1)
    try:
        answers = read_answers(asked, form, step.image_keys)
    except Unanswered:
        return False
    return all(answers.get(one.key) == stored.answers.get(one.key) for one in asked)


def _record_checks(person: Person, questions: list[Question], answers: dict[str, Answer]) -> None:
    for question in questions:
        if isinstance(question, AttentionQuestion) and not person.finished_at:
            answer = str(answers[question.key])
            attention_checks.record_within_work(person, question, answer)
            flow.end_if_failed(person)
