"""What a withdrawal erases of an experiment. The arm stays, for the flow diagram."""

from typing import Any

from crowd import signals
from crowd.models import Person
from experiments import seats
from experiments.models import Experiment, Participant, SamePerson
from experiments.uploads import erasure, send_to_coders


def on_withdrawing(person: Person, **signal: Any) -> None:
    _forget_as_coder(person)
    if (participant := Participant.objects.filter(pk=person.pk).first()) is None:
        return
    participant.position, participant.shown_at = 0, None
    seats.release(participant)
    erasure.erase_uploads(participant)
    participant.responses.all().delete()
    participant.trials.all().delete()
    SamePerson.objects.filter(participant=participant).delete()
    seats.record_change(participant.experiment_id)
    for labelling in send_to_coders.studies_of_uploads(participant.experiment):
        signals.withdrawn.send(Person, person=person, study=labelling)


def _forget_as_coder(person: Person) -> None:
    """An experiment's results hold the labels that coders gave to its uploads."""
    SamePerson.objects.filter(coder=person).delete()
    for experiment in Experiment.objects.filter(collection__pool=person.study_id):
        signals.withdrawn.send(Person, person=person, study=experiment.study)
