"""Find a participant's current step, and store their answers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from django.shortcuts import get_object_or_404
from django.utils import timezone

from crowd.models import Person
from crowd.participants import flow
from crowd.questions import attention_checks
from crowd.studies.designs import NextPage
from experiments import seats
from experiments.models import Participant, Response
from experiments.protocol import Arm, Protocol, ScheduledStep, Wording, protocol_of
from experiments.questions import Answer, AttentionQuestion, ImageQuestion, Question
from foundation.db.transactions import writing
from foundation.errors import UserError

FIELD_PREFIX = "q-"
"""Prevents a question's key from clashing with the form's own fields."""
IMAGES_ONLY, REVISIONS = "images-only", "revisions"
"""Hidden fields for `CurrentStep.is_revisit` and `CurrentStep.revisions`."""


class StalePageError(UserError):
    """The request came from a page that is not the participant's current step."""


class InvalidAnswersError(UserError):
    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__(" ".join(f"{key}: {advice}" for key, advice in problems.items()))
        self.problems = problems


@dataclass(frozen=True)
class CurrentStep:
    participant: Participant
    protocol: Protocol
    arm: Arm
    scheduled: ScheduledStep

    def wording(self) -> Wording:
        if not self.scheduled.trial:
            return Wording(self.protocol)
        if (trial := self.participant.trials.filter(number=self.scheduled.trial).first()) is None:
            raise StalePageError("They have withdrawn since this step was read.")
        return Wording(self.protocol, self.protocol.stimuli[trial.stimulus], trial.filler)

    @cached_property
    def earlier(self) -> Response | None:
        """What they last answered here, if they have gone back to change an image."""
        return self.participant.responses.filter(position=self.participant.position).last()

    @property
    def is_revisit(self) -> bool:
        """The step's answers are still current, so its page shows only its images."""
        return self.earlier is not None and not self.earlier.superseded

    @property
    def questions(self) -> list[Question]:
        questions = self.scheduled.step.questions
        if self.is_revisit:
            return [question for question in questions if isinstance(question, ImageQuestion)]
        return _questions_to_ask(questions, again=self.earlier is not None)

    def revisions(self) -> str:
        """Increases when an earlier image is changed, which identifies a stale page."""
        before = self.participant.responses.filter(position__lt=self.participant.position)
        return str(before.filter(superseded=True).count())


def next_step(person: Person) -> NextPage:
    if not hasattr(person, "participant") and (step := seats.admit(person)) != NextPage.WORK:
        return step
    return _find_next(person)[0]


def get_current_step(person: Person, position: int | None = None) -> CurrentStep:
    """The step that this person may answer now. With `position`, only if it is that one."""
    if flow.is_at_work(person) and hasattr(person, "participant"):
        _, current = _find_next(person)
        if current and position in (None, current.participant.position):
            return current
    raise StalePageError("That page is not the current one.")


def record_presence(person: Person) -> None:
    """Renew their seat, or raise StalePageError if they have left this step since being read.

    The step's timer starts on the first call, so a reload does not restart it.
    """
    with writing():
        if not seats.renew(person.participant):
            position = person.participant.position
            participant = get_current_step(find_person(person.token), position).participant
            participant.shown_at = participant.shown_at or timezone.now()
            seats.keep_active(participant)


def submit(token: str, position: int, form: Mapping[str, str]) -> None:
    """Store a step's answers and move on, in one durable transaction."""
    with writing():
        person = find_person(token)
        try:
            current = get_current_step(person, position)
        except StalePageError:
            if IMAGES_ONLY in form or _is_stored(person, position, form):
                return
            raise
        if REVISIONS in form and form[REVISIONS] != current.revisions():
            raise StalePageError("Those answers are about an image that has been changed.")
        if current.is_revisit:
            if IMAGES_ONLY not in form and not _is_stored(person, position, form):
                raise StalePageError("That page is already answered.")
            _advance(current)
            return
        if IMAGES_ONLY in form and len(current.questions) > len(current.scheduled.step.image_keys):
            return  # The image was changed, so the page's other questions come next.
        answers = _store(current, form)
        current.participant.shown_at = None
        _advance(current)
        seats.record_change(current.participant.experiment_id)
        _record_checks(person, current.questions, answers)
        if _find_next(person)[0] == NextPage.DONE:
            flow.finish(person)


def read_answers(
    questions: list[Question], form: Mapping[str, str], uploaded: Collection[str]
) -> dict[str, Answer]:
    """The answers other than images. Raises InvalidAnswersError with every problem."""
    answers, problems = {}, {}
    for question in questions:
        text = form.get(FIELD_PREFIX + question.key, "").replace("\0", "").strip()
        is_image = isinstance(question, ImageQuestion)
        if not (question.key in uploaded if is_image else text):
            if question.required:
                problems[question.key] = question.missing_message
        elif not is_image:
            try:
                answers[question.key] = question.read(text)
            except ValueError as error:
                problems[question.key] = str(error)
    if problems:
        raise InvalidAnswersError(problems)
    return answers


def find_person(token: str) -> Person:
    return get_object_or_404(Person.objects.select_related("study", "participant"), token=token)


def _find_next(person: Person) -> tuple[NextPage, CurrentStep | None]:
    participant, protocol = person.participant, protocol_of(person.study)
    arm = protocol.arm(participant.arm)
    scheduled = arm.step_at(participant.position, protocol.stimuli_per_person)
    check_at = person.next_check_at
    if check_at is not None and (scheduled is None or scheduled.trials_done >= check_at):
        return NextPage.CHECK, None
    if scheduled is None:
        return NextPage.DONE, None
    return NextPage.WORK, CurrentStep(participant, protocol, arm, scheduled)


def _questions_to_ask(questions: list[Question], *, again: bool) -> list[Question]:
    """An attention question has one try."""
    return [
        question
        for question in questions
        if not (again and isinstance(question, AttentionQuestion))
    ]


def _store(current: CurrentStep, form: Mapping[str, str]) -> dict[str, Answer]:
    participant, (step, trial, _), earlier = current.participant, current.scheduled, current.earlier
    # A mistake in the answers undoes this with the rest of the transaction.
    uploaded = [
        key
        for key in step.image_keys
        if participant.uploads.filter(trial=trial, question=key).update(confirmed=True)
    ]
    answers = read_answers(current.questions, form, uploaded)
    if earlier:
        checks = (question.key for question in step.questions if question not in current.questions)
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


def _advance(current: CurrentStep) -> None:
    """Move to the next step that has no current answer."""
    participant = current.participant
    participant.position += 1
    if current.earlier:
        standing = participant.responses.filter(superseded=False)
        while standing.filter(position=participant.position).exists():
            participant.position += 1
    seats.keep_active(participant)


def _is_stored(person: Person, position: int, form: Mapping[str, str]) -> bool:
    """Whether this is an exact repeat of the stored submission."""
    stored = Response.objects.filter(participant=person.pk, position=position).last()
    if stored is None or stored.superseded:
        return False
    steps = protocol_of(person.study).arm(person.participant.arm).steps
    step = next(step for step in steps if step.key == stored.step)
    asked = _questions_to_ask(step.questions, again=stored.revision > 1)
    try:
        answers = read_answers(asked, form, step.image_keys)
    except InvalidAnswersError:
        return False
    return all(answers.get(question.key) == stored.answers.get(question.key) for question in asked)


def _record_checks(person: Person, questions: list[Question], answers: dict[str, Answer]) -> None:
    for question in questions:
        if isinstance(question, AttentionQuestion) and not person.finished_at:
            answer = str(answers[question.key])
            attention_checks.record_within_work(person, question, answer)
            flow.end_if_failed(person)
