"""An experiment's tables and images."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from django.db.models import QuerySet

from crowd.models import Person, Study, pseudonym
from crowd.tables import SIMULATED, demographic_columns, demographic_reader, describe_person
from experiments import randomisation, seats
from experiments.models import Participant, Response, Upload
from experiments.protocol import NO_TRIAL, Protocol, protocol_of
from experiments.questions import ChoiceQuestion, ImageQuestion
from experiments.uploads import visibility
from experiments.uploads.coder_labels import Consensus
from foundation.batches import batched
from foundation.files import storage
from foundation.tables.reserved_columns import IMAGE_CHANGED
from foundation.tables.spec import Column, Table, choice_type, table_spec

Row = dict[str, Any]

PARTICIPANTS_PER_BATCH = 100
PARTICIPANT = describe_person("participant")
ARM = Column("The arm that they were randomised to.")
TRIAL_COLUMNS = {
    "participant": PARTICIPANT,
    "arm": ARM,
    "stimulus": Column("What the trial asked about."),
    "status": Column(
        "counted, or the reason why not: unfinished, incomplete, failed_check, excluded, "
        "returned or timed_out."
    ),
    "trial": Column("The trial's position in the participant's order, from 1.", "integer"),
}
STEP_COLUMNS = {
    "step": Column("The step's key in the study document."),
    "position": Column("The step's position in the participant's order, from 1.", "integer"),
}
ANSWERED_AT = Column("When the server stored the answers.", "datetime")
SECONDS = Column("From shown_at to answered_at, including breaks.", "number")
REPEAT_OF = Column("An earlier upload of theirs that shows the same picture.")
CHANGED = Column("Whether they changed an image after answering its step.", "boolean")
CODED_COLUMNS = {
    "status": Column("The labelling status of the upload's main face, or why it has none."),
    "gender": Column("The coders' majority perceived gender for the upload's main face."),
    "age_bin": Column("The coders' mean perceived age bin for that face.", "number"),
    "faces": Column("How many faces were detected in the upload.", "integer"),
    "simulated": Column("Whether simulated coders contributed to that consensus.", "boolean"),
}


class Record:
    """One participant's trials, responses and uploads."""

    def __init__(self, participant: Participant, protocol: Protocol) -> None:
        self.participant, self.person, self.protocol = participant, participant.person, protocol
        self.responses: dict[int, list[Response]] = {}
        """The current ones, by trial."""
        self.superseded: list[Response] = []
        self.uploads: dict[int, list[Upload]] = {}
        self.files_by_upload: dict[int | None, str] = {}
        for response in participant.responses.all():
            current = self.responses.setdefault(response.trial, [])
            (self.superseded if response.superseded else current).append(response)
        for upload in participant.uploads.all():
            self.files_by_upload[upload.pk] = upload.file
            if upload.confirmed:
                self.uploads.setdefault(upload.trial, []).append(upload)

    def describe_trial(self, trial: int) -> Row:
        """The cells for `TRIAL_COLUMNS` and `simulated`."""
        drawn = self.participant.trials.all()
        is_drawn = 0 < trial <= len(drawn)
        return {
            "participant": self.person.pseudonym,
            "arm": self.participant.arm,
            "stimulus": self.protocol.stimuli[drawn[trial - 1].stimulus] if is_drawn else None,
            "status": self._status(trial),
            "trial": trial or None,
            "simulated": self.person.simulated,
        }

    def describe_step(self, response: Response) -> Row:
        return {
            **self.describe_trial(response.trial),
            "step": response.step,
            "position": response.position + 1,
            "shown_at": response.shown_at,
            "answered_at": response.answered_at,
            "seconds": response.seconds,
        }

    def read_answers(self, trial: int, consensus: Consensus | None = None) -> Row:
        """The stored values for `answer_columns`."""
        values: Row = {}
        if self.protocol.reports_changes(of_trials=bool(trial)):
            values[IMAGE_CHANGED] = any(response.trial == trial for response in self.superseded)
        for response in self.responses.get(trial, ()):
            values |= {**response.answers, f"{response.step}_seconds": response.seconds}
        for upload in self.uploads.get(trial, ()):
            values[upload.question] = upload.file
            values[f"{upload.question}_repeat_of"] = self.files_by_upload.get(upload.repeat_of_id)
            if consensus:
                prefix = _coded_prefix(self.protocol, upload.question)
                values |= _with_prefix(prefix, consensus.get_labels(upload)._asdict())
        return values

    def _status(self, trial: int) -> str:
        if self.person.status in ("excluded", "failed_check", *Person.Returned.values):
            return self.person.status
        steps = self.protocol.arm(self.participant.arm).at("each")
        if trial and len(self.responses.get(trial, ())) < len(steps):
            return "incomplete"
        return "counted" if self.person.finished_at else "unfinished"


@table_spec("trials", "One row per trial: its answers, its times, and its upload’s labels.")
def trials_table(study: Study) -> Table:
    """Only the trials in which the participant answered at least one step."""
    protocol = protocol_of(study)
    has_fillers = any(arm.uses_fillers for arm in protocol.arms)
    columns = {
        **TRIAL_COLUMNS,
        **({"filler": Column("The unrelated thing that the trial named.")} if has_fillers else {}),
        **answer_columns(protocol, of_trials=True),
        "answered_at": ANSWERED_AT,
        **demographic_columns(study),
    }

    def rows() -> Iterator[Row]:
        consensus, read_demographics = Consensus(study), demographic_reader(study)
        for record in _read_records(study):
            demographics = read_demographics(record.person)
            for trial in record.participant.trials.all():
                if responses := record.responses.get(trial.number):
                    yield {
                        **record.describe_trial(trial.number),
                        "filler": trial.filler or None,
                        **record.read_answers(trial.number, consensus),
                        "answered_at": responses[-1].answered_at,
                        **demographics,
                    }

    return _build_table(columns, rows())


@table_spec("steps", "One row per answered step: when it was shown, and how long it took.")
def steps_table(study: Study) -> Table:
    columns = {
        **TRIAL_COLUMNS,
        **STEP_COLUMNS,
        "shown_at": Column("When the server first sent the page.", "datetime"),
        "answered_at": ANSWERED_AT,
        "seconds": SECONDS,
    }
    rows = (
        record.describe_step(response)
        for record in _read_records(study)
        for response in record.participant.responses.all()
        if not response.superseded
    )
    return _build_table(columns, rows)


@table_spec("uploads", "One row per image: how it was added, any repeat, and its labels.")
def uploads_table(study: Study) -> Table:
    fields = {
        "question": Column("The image question's key."),
        "file": Column("The upload's file name among the study's images."),
        "format": Column("Its original format. It is stored as a JPEG."),
        "width": Column("The original width, in pixels.", "integer"),
        "height": Column("The original height, in pixels.", "integer"),
        "method": Column("How it was added: picker, drop or paste."),
        "replaced": Column("How many images they replaced before this one.", "integer"),
        "left_out": Column(
            "Whether a researcher left it out, so that no coder sees it.", "boolean"
        ),
    }
    coded = _with_prefix("coded_", CODED_COLUMNS)
    columns = {**TRIAL_COLUMNS, **fields, "repeat_of": REPEAT_OF, **coded, IMAGE_CHANGED: CHANGED}

    def rows() -> Iterator[Row]:
        consensus = Consensus(study)
        for record in _read_records(study):
            for upload in (upload for uploads in record.uploads.values() for upload in uploads):
                yield {
                    **record.describe_trial(upload.trial),
                    **{name: getattr(upload, name) for name in fields},
                    "repeat_of": record.files_by_upload.get(upload.repeat_of_id),
                    **dict(zip(coded, consensus.get_labels(upload), strict=True)),
                    IMAGE_CHANGED: upload.changed,
                }

    return _build_table(columns, rows())


@table_spec("superseded", "Answers that were replaced because the participant changed an image.")
def superseded_table(study: Study) -> Table:
    protocol = protocol_of(study)
    questions = protocol.questions(of_trials=False) | protocol.questions(of_trials=True)
    answers = {
        key: _describe_question(protocol, key)
        for key, question in questions.items()
        if not isinstance(question, ImageQuestion)
    }
    rows = (
        record.describe_step(response) | response.answers
        for record in _read_records(study)
        for response in record.superseded
    )
    return _build_table({**TRIAL_COLUMNS, **STEP_COLUMNS, "seconds": SECONDS, **answers}, rows)


@table_spec("randomisation", "Every draw in order, beside the arm that the seed gives for it.")
def randomisation_table(study: Study) -> Table:
    protocol = protocol_of(study)
    columns = {
        "sequence": Column("The draw's position in the order of randomisation, from 1.", "integer"),
        "participant": PARTICIPANT,
        "arm": ARM,
        "rule": Column("blocks or refill."),
        "block": Column("The draw's block, from 1.", "integer"),
        "counts_before": Column("Under refill: the finished and active participants per arm."),
        "arm_from_seed": Column("The arm, recomputed from the seed when this table was written."),
        "simulated": SIMULATED,
    }
    draws = Participant.objects.filter(experiment=study.pk).order_by("sequence")
    fields = ("sequence", "person__number", "arm", "counts_before", "person__simulated")
    rows = (
        [
            sequence,
            pseudonym(number),
            arm,
            protocol.randomisation,
            None if counts else randomisation.block_of(sequence, protocol.block),
            counts and " ".join(f"{name}={counts[name]}" for name in protocol.weights),
            seats.arm_of_draw(study, sequence, counts),
            simulated,
        ]
        for sequence, number, arm, counts, simulated in draws.values_list(*fields).iterator()
    )
    return Table(columns, rows)


TABLES = [trials_table, steps_table, uploads_table, superseded_table, randomisation_table]


def read_images(study: Study) -> Iterator[tuple[str, bytes]]:
    uploads = visibility.visible_uploads(study).select_related("participant__person")
    for upload in uploads.iterator():
        with suppress(FileNotFoundError):  # Its participant withdrew a moment ago.
            yield upload.file, storage.get(upload.stored_name)


def read_person_values(people: Iterable[Person]) -> dict[int, Row]:
    """For the table of participants: the arm, and the answers to the steps that are shown once."""
    people = list(people)
    participants = Participant.objects.filter(pk__in=[person.pk for person in people])
    return {
        record.person.pk: {"arm": record.participant.arm, **record.read_answers(NO_TRIAL)}
        for record in (_load(participants, protocol_of(people[0].study)) if people else ())
    }


def answer_columns(protocol: Protocol, *, of_trials: bool) -> dict[str, Column]:
    questions = protocol.questions(of_trials=of_trials)
    columns = {key: _describe_question(protocol, key) for key in questions}
    for key, question in questions.items():
        if isinstance(question, ImageQuestion):
            columns[f"{key}_repeat_of"] = REPEAT_OF
            if of_trials:
                columns |= _with_prefix(_coded_prefix(protocol, key), CODED_COLUMNS)
    if protocol.reports_changes(of_trials=of_trials):
        columns[IMAGE_CHANGED] = CHANGED
    for key in protocol.step_keys(of_trials=of_trials):
        description = f"Seconds from when the step '{key}' was first sent until it was answered."
        columns[f"{key}_seconds"] = Column(description, "number")
    return columns


def _describe_question(protocol: Protocol, key: str) -> Column:
    """Arms may word a question differently, or allow different answers."""
    by_arm = {
        arm.name: question
        for arm in protocol.arms
        for step in arm.steps
        for question in step.questions
        if question.key == key
    }
    columns = {arm: question.column() for arm, question in by_arm.items()}
    first, *others = columns.values()
    if all(column == first for column in others):
        return first
    text = " ".join(f"In the arm {arm}: {column.description}" for arm, column in columns.items())
    choices = [question for question in by_arm.values() if isinstance(question, ChoiceQuestion)]
    if choices:
        return Column(text, choice_type({value for choice in choices for value in choice.values}))
    has_one_type = all(column.type == first.type for column in others)
    return Column(text, first.type if has_one_type else "number", first.sensitive)


def _coded_prefix(protocol: Protocol, key: str) -> str:
    """A trial's first image question gets the short column names."""
    first = next(key for step in protocol.steps() if step.when == "each" for key in step.image_keys)
    return "coded_" if key == first else f"{key}_coded_"


def _with_prefix(prefix: str, by_name: dict[str, Any]) -> dict[str, Any]:
    return {prefix + name: value for name, value in by_name.items()}


def _read_records(study: Study) -> Iterator[Record]:
    participants = Participant.objects.filter(experiment=study.pk).order_by("person__number")
    for batch in batched(participants.values_list("pk", flat=True), PARTICIPANTS_PER_BATCH):
        yield from _load(participants.filter(pk__in=batch), protocol_of(study))


def _load(participants: QuerySet[Participant], protocol: Protocol) -> Iterator[Record]:
    # People are read before their answers, so one who is seen as finished has all of theirs.
    people_first = participants.select_related("person")
    for participant in people_first.prefetch_related("trials", "responses", "uploads"):
        yield Record(participant, protocol)


def _build_table(columns: dict[str, Column], rows: Iterable[Row]) -> Table:
    columns = {**columns, "simulated": SIMULATED}
    cells = ([column.parse(row.get(name)) for name, column in columns.items()] for row in rows)
    return Table(columns, cells)
