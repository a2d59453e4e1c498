"""Admit a person to an experiment, and randomise them."""

from django.db.models import Max

from crowd.models import Person, Study
from crowd.questions import attention_checks
from crowd.studies.designs import Step
from experiments import randomisation, seats
from experiments.models import Experiment, Group, Participant, Trial
from experiments.protocol import Protocol, protocol_of
from foundation.db.transactions import writing


def prepare(study: Study) -> None:
    protocol = protocol_of(study)
    none = [0] * len(protocol.stimuli)
    with writing():
        experiment, _ = Experiment.objects.get_or_create(study=study)
        for arm in protocol.arms:
            Group.objects.get_or_create(
                experiment=experiment, arm=arm.name, defaults={"loads": none, "raters": none}
            )


def vacancy(study: Study) -> Step:
    if study.state == Study.State.CLOSED:
        return Step.NO_WORK
    seats.release_overdue(study.pk)
    protocol, groups = protocol_of(study), list(Group.objects.filter(experiment=study.pk))
    if _is_full(protocol, [(group.finished, group.raters) for group in groups]):
        return Step.NO_WORK
    if _is_full(protocol, [(group.finished + group.active, group.loads) for group in groups]):
        return Step.WAIT
    return Step.WORK


def admit(person: Person) -> Step:
    """Randomise someone who has consented and read the instructions, if there is room."""
    with writing():
        person.refresh_from_db()
        if Participant.objects.filter(pk=person.pk).exists():
            return Step.WORK
        if not person.started_at or person.excluded or person.returned:
            return Step.NO_WORK
        if (step := vacancy(person.study)) == Step.WORK:
            _randomise(person)
        return step


def arm_of_draw(study: Study, sequence: int, counts: dict[str, int] | None) -> str:
    seed, protocol = study.document.seed, protocol_of(study)
    if counts is None:
        return randomisation.arm_from_blocks(seed, sequence, protocol.weights, protocol.block)
    return randomisation.arm_by_refilling(seed, sequence, protocol.weights, counts)


def _is_full(protocol: Protocol, arms: list[tuple[int, list[int]]]) -> bool:
    """Each arm comes as its people and its people for each stimulus. Either goal ends the study."""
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
    stimuli, fillers = randomisation.draw_trials(
        study.document.seed,
        sequence,
        groups[participant.arm].loads,
        protocol.stimuli_per_person,
        protocol.fillers if protocol.arm(participant.arm).uses_fillers else [],
    )
    Trial.objects.bulk_create(
        Trial(participant=participant, number=number, stimulus=stimulus, filler=filler)
        for number, (stimulus, filler) in enumerate(zip(stimuli, fillers, strict=True), 1)
    )
    seats.keep(participant)
    attention_checks.review(person)  # The arm may ask checks of its own.
