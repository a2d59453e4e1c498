"""What a withdrawal erases of an experiment. The arm stays, for the flow diagram."""

from typing import Any

from crowd import hooks
from crowd.models import Person
from experiments import seats
from experiments.models import Participant, SamePerson
from experiments.uploads import checking, erasing


def on_withdrawing(person: Person, **signal: Any) -> None:
    if (participant := Participant.objects.filter(pk=person.pk).first()) is None:
        return
    participant.position, participant.shown_at = 0, None
    seats.release(participant)
    erasing.erase_uploads(participant)
    participant.responses.all().delete()
    participant.trials.all().delete()
    SamePerson.objects.filter(participant=participant).delete()
    seats.note_change(participant.experiment_id)
    for labelling in checking.studies_of_uploads(participant.experiment):
        hooks.withdrawn.send(Person, person=person, study=labelling)
