"""Going back to change an image, and what that does to the answers given since.

Going back changes nothing by itself. Once another image arrives, the answers from its page onwards
are superseded, and those pages are asked again: any of them may be about the image, shown or not.
"""

from crowd.participants import visits
from experiments import responses, seats
from experiments.models import Participant
from experiments.protocol import Arm, protocol_of
from experiments.questions import AttentionQuestion, Question
from experiments.responses import Passed
from foundation.db.transactions import writing
from foundation.errors import UserError


def changeable(arm: Arm, position: int, trials: int) -> list[tuple[Question, int]]:
    """The images that the page at this position offers to change, each with its own position."""
    found: list[tuple[Question, int]] = []
    here = arm.stop(position, trials)
    for earlier in reversed(range(position)):
        stop = arm.stop(earlier, trials)
        if not (here and stop and stop.trials_done == here.trials_done):
            break
        # One given before the rounds can be changed where the first round shows it.
        found[:0] = [
            (question, earlier)
            for question in stop.step.questions
            if question.key in stop.step.image_keys
            and (stop.trial == here.trial or question.key == here.step.show)
        ]
    return found


def position_of(key: str, arm: Arm, position: int, trials: int) -> int:
    for question, earlier in changeable(arm, position, trials):
        if question.key == key:
            return earlier
    raise Passed("That image cannot be changed from this page.")


def may_revise(participant: Participant, position: int) -> bool:
    """Anyone can come back by the public link, so such a visit revises only what it gave itself."""
    given = participant.responses.filter(position=position, superseded=False).first()
    return given is None or visits.may_change(participant.person, given.answered_at)


def go_back(token: str, position: int, key: str) -> None:
    """To the page that asked for this image. The clock of the page that they leave runs on."""
    with writing():
        place = responses.place_of(responses.find(token), position)
        trials = place.protocol.stimuli_per_person
        earlier = position_of(key, place.arm, position, trials)
        if may_revise(place.participant, earlier):
            place.participant.position = earlier
            seats.keep(place.participant)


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
    seats.note_change(participant.experiment_id)
    return True
