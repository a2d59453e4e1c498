"""Who holds a place in an arm: the finished, and those who are still at work.

Whoever falls silent, fails a check, is excluded, returns their submission or withdraws gives their
place up, and stays on record under their arm.
Writers here expect to be inside `writing()`.
"""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from crowd.models import Person
from experiments.models import Experiment, Group, Participant
from experiments.protocol import protocol_of
from foundation.db.transactions import writing

Seat = Participant.Seat


def keep(participant: Participant) -> None:
    """They were heard from. Someone who comes back carries on, even if the study has filled."""
    _move(participant, Seat.ACTIVE, _deadline(participant))


def renew(participant: Participant) -> bool:
    """False, with nothing changed, if they have moved on or lost their seat since being read."""
    same = Participant.objects.filter(
        pk=participant.pk, position=participant.position, seat=Seat.ACTIVE
    )
    shown_at = Coalesce("shown_at", Value(timezone.now()))
    return bool(same.update(active_until=_deadline(participant), shown_at=shown_at))


def release(participant: Participant) -> None:
    _move(participant, Seat.RELEASED)


def release_overdue(experiment_id: int) -> None:
    if _overdue(experiment_id).exists():
        with writing():
            for participant in _overdue(experiment_id):
                release(participant)


def release_everywhere() -> None:
    """The worker's chore, so that the researcher's pages are right when nobody is arriving."""
    for experiment_id in set(
        Group.objects.filter(active__gt=0).values_list("experiment", flat=True)
    ):
        release_overdue(experiment_id)


def on_standing_changed(person: Person, **signal: Any) -> None:
    if (participant := Participant.objects.filter(pk=person.pk).first()) is None:
        note_change(person.study_id)  # Someone can be excluded before they are randomised.
        return
    if person.excluded or person.returned or person.attention == Person.Attention.FAILED:
        release(participant)
    elif person.finished_at:
        _move(participant, Seat.FINISHED)
    note_change(participant.experiment_id)


def note_change(experiment_id: int) -> None:
    Experiment.objects.filter(pk=experiment_id).update(changes=F("changes") + 1)


def _deadline(participant: Participant) -> datetime:
    return timezone.now() + timedelta(seconds=protocol_of(participant.person.study).idle_seconds)


def _overdue(experiment_id: int) -> QuerySet[Participant]:
    return Participant.objects.filter(experiment=experiment_id, active_until__lte=timezone.now())


def _move(participant: Participant, seat: str, until: datetime | None = None) -> None:
    if seat != participant.seat:
        group = Group.objects.get(experiment=participant.experiment_id, arm=participant.arm)
        stimuli = list(participant.trials.values_list("stimulus", flat=True))
        _count(group, participant.seat, stimuli, -1)
        _count(group, seat, stimuli, 1)
        group.save()
        note_change(participant.experiment_id)
    participant.seat, participant.active_until = seat, until
    participant.save(update_fields=["seat", "active_until", "position", "shown_at"])


def _count(group: Group, seat: str, stimuli: list[int], change: int) -> None:
    group.active += change * (seat == Seat.ACTIVE)
    group.finished += change * (seat == Seat.FINISHED)
    for stimulus in stimuli:
        group.loads[stimulus] += change * (seat != Seat.RELEASED)
        group.raters[stimulus] += change * (seat == Seat.FINISHED)
