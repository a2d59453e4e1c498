"""Everything that is known of a participant, read a few people at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from crowd.models import Person, Study
from experiments.columns import IMAGE_CHANGED
from experiments.models import Participant, Response, Upload
from experiments.protocol import Protocol, protocol_of
from experiments.uploads.coder_labels import Consensus
from foundation.batches import batched

PEOPLE_A_CHUNK = 100
MAIN_IMAGE_PREFIX = "coded_"


@dataclass
class Record:
    participant: Participant
    protocol: Protocol
    responses: dict[int, list[Response]]
    """Those that stand, by trial."""
    superseded: list[Response]
    uploads: dict[int, list[Upload]]
    files: dict[int, str]
    """By upload id."""

    @classmethod
    def of(cls, participant: Participant, protocol: Protocol) -> "Record":
        record = cls(participant, protocol, {}, [], {}, {})
        for response in participant.responses.all():
            standing = record.responses.setdefault(response.trial, [])
            (record.superseded if response.superseded else standing).append(response)
        for upload in participant.uploads.all():
            record.files[upload.pk] = upload.file
            if upload.confirmed:
                record.uploads.setdefault(upload.trial, []).append(upload)
        return record

    @property
    def person(self) -> Person:
        return self.participant.person

    def status(self, trial: int) -> str:
        if self.person.status in ("excluded", "failed_check", *Person.Returned.values):
            return self.person.status
        steps = self.protocol.arm(self.participant.arm).at("each")
        if trial and len(self.responses.get(trial, ())) < len(steps):
            return "incomplete"
        return "counted" if self.person.finished_at else "unfinished"

    def values(self, trial: int, consensus: Consensus | None = None) -> dict[str, Any]:
        """A trial's answers, times and uploads, by column."""
        values: dict[str, Any] = {}
        if self.protocol.reports_changes(of_trials=bool(trial)):
            values[IMAGE_CHANGED] = any(one.trial == trial for one in self.superseded)
        for response in self.responses.get(trial, ()):
            values |= {**response.answers, f"{response.step}_seconds": response.seconds}
        for upload in self.uploads.get(trial, ()):
            values[upload.question] = upload.file
            values[f"{upload.question}_repeat_of"] = self.files.get(upload.repeat_of_id or 0)
            if consensus:
                prefix = coded_prefix(self.protocol, upload.question)
                values |= {prefix + k: v for k, v in consensus.of(upload)._asdict().items()}
        return values


def coded_prefix(protocol: Protocol, key: str) -> str:
    """The first image question of a trial has the short names."""
    first = next(key for step in protocol.steps() if step.when == "each" for key in step.image_keys)
    return MAIN_IMAGE_PREFIX if key == first else f"{key}_coded_"


def records(study: Study) -> Iterator[Record]:
    participants = Participant.objects.filter(experiment=study.pk).order_by("person__number")
    for chunk in batched(participants.values_list("pk", flat=True), PEOPLE_A_CHUNK):
        yield from _read(participants.filter(pk__in=chunk), protocol_of(study))


def records_of(people: Iterable[Person]) -> Iterator[Record]:
    if people := list(people):
        participants = Participant.objects.filter(pk__in=[person.pk for person in people])
        yield from _read(participants, protocol_of(people[0].study))


def _read(participants: QuerySet[Participant], protocol: Protocol) -> Iterator[Record]:
    # People are read before their answers: one who is seen as finished then has all of theirs.
    loaded = participants.select_related("person").prefetch_related(
        "trials", "responses", "uploads"
    )
    return (Record.of(participant, protocol) for participant in loaded)
