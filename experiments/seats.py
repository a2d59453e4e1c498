"""Admit and randomise participants, and track who holds a seat in each arm.

Finished and active participants hold a seat. Anyone who goes idle, fails a check, is excluded,
returns their submission or withdraws loses it, but stays on record under their arm. `keep_active`,
`renew` and `release` must be called inside `writing()`.
"""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, Max, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from crowd.models import Person, Study
from crowd.questions import attention_checks
from crowd.studies.designs import NextPage
from experiments import randomisation
from experiments.models import Experiment, Group, Participant, Trial
from experiments.protocol import Protocol, protocol_of
from foundation import jobs
from foundation.db.transactions import writing

Seat = Participant.Seat


def create_groups(study: Study) -> None:
    protocol = protocol_of(study)
    none = [0] * len(protocol.stimuli)
    with writing():
        experiment, _ = Experiment.objects.get_or_create(study=study)
        for arm in protocol.arms:
            Group.objects.get_or_create(
                experiment=experiment, arm=arm.name, defaults={"loads": none, "raters": none}
            )


def vacancy(study: Study) -> NextPage:
    if study.state == Study.State.CLOSED:
        return NextPage.NO_WORK
    release_overdue(study.pk)
    protocol, groups = protocol_of(study), list(Group.objects.filter(experiment=study.pk))
    if _is_full(protocol, [(group.finished, group.raters) for group in groups]):
        return NextPage.NO_WORK
    if _is_full(protocol, [(group.finished + group.active, group.loads) for group in groups]):
        return NextPage.WAIT
    return NextPage.WORK


def admit(person: Person) -> NextPage:
    """Randomise someone who has consented and read the instructions, if there is room."""
    with writing():
        person.refresh_from_db()
        if Participant.objects.filter(pk=person.pk).exists():
            return NextPage.WORK
        if not person.started_at or person.excluded or person.returned:
            return NextPage.NO_WORK
        if (step := vacancy(person.study)) == NextPage.WORK:
            _randomise(person)
        return step


def arm_of_draw(study: Study, sequence: int, counts: dict[str, int] | None) -> str:
    seed, protocol = study.document.seed, protocol_of(study)
    if counts is None:
        return randomisation.arm_from_blocks(seed, sequence, protocol.weights, protocol.block)
    return randomisation.arm_by_refilling(seed, sequence, protocol.weights, counts)


def _is_full(protocol: Protocol, arms: list[tuple[int, list[int]]]) -> bool:
    """Each arm is (participants, participants per stimulus). Either goal ends the study."""
    if protocol.target and sum(people for people, _ in arms) >= protocol.target:
        return True
    wanted = protocol.raters_per_stimulus
    return bool(wanted) and all(min(by_stimulus) >= wanted for _, by_stimulus in arms)


def _randomise(person: Person) -> None:
    study, protocol = person.study, protocol_of(person.study)
    groups = {group.arm: group for group in Group.objects.filter(experiment=study.pk)}
    drawn = Participant.objects.filter(experiment=study.pk).aggregate(last=Max("sequence"))
    sequence = (drawn["last"] or 0) + 1
    counts = None
    if protocol.randomisation == "refill":
        counts = {arm: group.active + group.finished for arm, group in groups.items()}
    participant = Participant.objects.create(
        person=person,
        experiment_id=study.pk,
        arm=arm_of_draw(study, sequence, counts),
        sequence=sequence,
        counts_before=counts,
    )
    trials = randomisation.draw_trials(
        study.document.seed,
        sequence,
        groups[participant.arm].loads,
        protocol.stimuli_per_person,
        protocol.fillers if protocol.arm(participant.arm).uses_fillers else [],
    )
    Trial.objects.bulk_create(
        Trial(participant=participant, number=number, stimulus=stimulus, filler=filler)
        for number, (stimulus, filler) in enumerate(trials, 1)
    )
    keep_active(participant)
    attention_checks.update_attention(person)  # The arm may ask checks of its own.


def keep_active(participant: Participant) -> None:
    """Extend their seat. Someone who comes back continues, even if the study has filled."""
    _set_seat(participant, Seat.ACTIVE, _deadline(participant))


def renew(participant: Participant) -> bool:
    """False, with nothing changed, if they have moved on or lost their seat since being read."""
    same = Participant.objects.filter(
        pk=participant.pk, position=participant.position, seat=Seat.ACTIVE
    )
    shown_at = Coalesce("shown_at", Value(timezone.now()))
    return bool(same.update(active_until=_deadline(participant), shown_at=shown_at))


def release(participant: Participant) -> None:
    _set_seat(participant, Seat.RELEASED)


def release_overdue(experiment_id: int) -> None:
    if _overdue(experiment_id).exists():
        with writing():
            for participant in _overdue(experiment_id):
                release(participant)


@jobs.periodic
def release_all_overdue() -> None:
    """Keeps the researcher's pages up to date while nobody is arriving."""
    groups = Group.objects.filter(active__gt=0)
    for experiment_id in set(groups.values_list("experiment", flat=True)):
        release_overdue(experiment_id)


def on_standing_changed(person: Person, **signal: Any) -> None:
    if (participant := Participant.objects.filter(pk=person.pk).first()) is None:
        record_change(person.study_id)  # Someone can be excluded before they are randomised.
        return
    if person.excluded or person.returned or person.attention == Person.Attention.FAILED:
        release(participant)
    elif person.finished_at:
        _set_seat(participant, Seat.FINISHED)
    record_change(participant.experiment_id)


def record_change(experiment_id: int) -> None:
    Experiment.objects.filter(pk=experiment_id).update(changes=F("changes") + 1)


def _deadline(participant: Participant) -> datetime:
    return timezone.now() + timedelta(seconds=protocol_of(participant.person.study).idle_seconds)


def _overdue(experiment_id: int) -> QuerySet[Participant]:
    return Participant.objects.filter(experiment=experiment_id, active_until__lte=timezone.now())


def _set_seat(participant: Participant, seat: str, until: datetime | None = None) -> None:
    if seat != participant.seat:
        group = Group.objects.get(experiment=participant.experiment_id, arm=participant.arm)
        stimuli = list(participant.trials.values_list("stimulus", flat=True))
        _update_counts(group, participant.seat, stimuli, -1)
        _update_counts(group, seat, stimuli, 1)
        group.save()
        record_change(participant.experiment_id)
    participant.seat, participant.active_until = seat, until
    participant.save(update_fields=["seat", "active_until", "position", "shown_at"])


def _update_counts(group: Group, seat: str, stimuli: list[int], change: int) -> None:
    group.active += change * (seat == Seat.ACTIVE)
    group.finished += change * (seat == Seat.FINISHED)
    for stimulus in stimuli:
        group.loads[stimulus] += change * (seat != Seat.RELEASED)
        group.raters[stimulus] += change * (seat == Seat.FINISHED)
