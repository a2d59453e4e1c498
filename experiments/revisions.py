"""Going back to change an image, and what that does to the answers given since.

Going back changes nothing by itself. Once another image arrives, the answers from its page onwards
are superseded, and those pages are asked again: any of them may be about the image, shown or not.
"""

from crowd.participants import visits
from experiments import responses, seats
from experiments.models import Participant
from experiments.protocol import Arm, protocol_of
from experiments.questions import AttentionQuestion, Question
from experiments.responses import StalePageError
from foundation.db.transactions import writing
from foundation.errors import UserError


def list_changeable_images(arm: Arm, position: int, trials: int) -> list[tuple[Question, int]]:
    """The images that the page at this position offers to change, each with its own position."""
    found: list[tuple[Question, int]] = []
    here = arm.step_at(position, trials)
    for earlier in reversed(range(position)):
        scheduled = arm.step_at(earlier, trials)
        if not (here and scheduled and scheduled.trials_done == here.trials_done):
            break
        # One given before the rounds can be changed where the first round shows it.
        found[:0] = [
            (question, earlier)
            for question in scheduled.step.questions
            if question.key in scheduled.step.image_keys
            and (scheduled.trial == here.trial or question.key == here.step.show)
        ]
    return found


def find_image_position(key: str, arm: Arm, position: int, trials: int) -> int:
    for question, earlier in list_changeable_images(arm, position, trials):
        if question.key == key:
            return earlier
    raise StalePageError("That image cannot be changed from this page.")


def may_revise(participant: Participant, position: int) -> bool:
    """Anyone can come back by the public link, so such a visit revises only what it gave itself."""
    given = participant.responses.filter(position=position, superseded=False).first()
    return given is None or visits.may_change(participant.person, given.answered_at)


def go_back(token: str, position: int, key: str) -> None:
    """Return to the page that asked for this image. The timer of the page they leave continues."""
    with writing():
        current = responses.get_current_step(responses.find_person(token), position)
        trials = current.protocol.stimuli_per_person
        earlier = find_image_position(key, current.arm, position, trials)
        if may_revise(current.participant, earlier):
            current.participant.position = earlier
            seats.keep_active(current.participant)


def supersede(participant: Participant) -> bool:
    """Call in the transaction that changes an image. False if its step was never answered."""
    since = participant.responses.filter(position__gte=participant.position)
    if (first := since.first()) is None:
        return False
    if not may_revise(participant, participant.position):
        raise UserError("This image can be changed only on the page where you first worked.")
    steps = protocol_of(participant.person.study).arm(participant.arm).steps
    # An attention question has one try, so a page with nothing else is not asked again.
    asking = [
        step.key
        for step in steps
        if not all(isinstance(question, AttentionQuestion) for question in step.questions)
    ]
    since.filter(step__in=asking).update(superseded=True)
    Participant.objects.filter(pk=participant.pk).update(shown_at=first.shown_at)
    seats.record_change(participant.experiment_id)
    return True
