"""An experiment's tables, its images and its codebook."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from crowd.models import Study, pseudonym
from crowd.studies.designs import Column
from crowd.tables import demographic_columns
from experiments import columns, seats
from experiments import randomisation as drawing
from experiments.models import Participant
from experiments.protocol import Protocol, protocol_of
from experiments.questions import ImageQuestion
from experiments.records import Record, coded_prefix, records
from experiments.uploads import visibility
from experiments.uploads.coder_labels import Consensus
from foundation.files import storage
from foundation.tables.writer import Table

Row = Mapping[str, Any]


def trials(study: Study) -> Table:
    """A row for each trial in which the participant answered at least one step."""
    protocol, demographics = protocol_of(study), demographic_columns(study)

    def rows() -> Iterator[Row]:
        consensus = Consensus(study)
        for record in records(study):
            given = record.person.demographics or {}
            about = {column: given.get(one.key) for column, one in demographics.items()}
            for trial in record.participant.trials.all():
                if responses := record.responses.get(trial.number):
                    yield {
                        **_identity(record, trial.number),
                        "filler": trial.filler or None,
                        **record.values(trial.number, consensus),
                        "answered_at": responses[-1].answered_at,
                        **about,
                    }

    filler = ["filler"] if any(arm.uses_fillers for arm in protocol.arms) else []
    first = ["participant", "arm", "stimulus", "status", "trial", *filler]
    own = answer_columns(protocol, of_trials=True)
    return _table([*first, *own, "answered_at", *demographics, "simulated"], rows())


def steps(study: Study) -> Table:
    rows = (
        {
            **_identity(record, response.trial),
            "step": response.step,
            "position": response.position + 1,
            **{name: getattr(response, name) for name in ("shown_at", "answered_at", "seconds")},
        }
        for record in records(study)
        for response in record.participant.responses.all()
        if not response.superseded
    )
    names = "participant arm stimulus status trial step position shown_at answered_at seconds"
    return _table([*names.split(), "simulated"], rows)


def superseded(study: Study) -> Table:
    """Answers as they were given before an image was changed. No other table has them."""
    protocol = protocol_of(study)
    asked = protocol.questions(of_trials=False) | protocol.questions(of_trials=True)
    rows = (
        {
            **_identity(record, response.trial),
            "step": response.step,
            "position": response.position + 1,
            "seconds": response.seconds,
            **response.answers,
        }
        for record in records(study)
        for response in record.superseded
    )
    first = ["participant", "arm", "stimulus", "status", "trial", "step", "position", "seconds"]
    keys = [key for key, question in asked.items() if not isinstance(question, ImageQuestion)]
    return _table([*first, *keys, "simulated"], rows)


def uploads(study: Study) -> Table:
    plain = ["question", "file", "format", "width", "height", "method", "replaced", "left_out"]
    coded = [f"coded_{name}" for name in columns.CODED]

    def rows() -> Iterator[Row]:
        consensus = Consensus(study)
        for record in records(study):
            for upload in (upload for some in record.uploads.values() for upload in some):
                yield {
                    **_identity(record, upload.trial),
                    **{name: getattr(upload, name) for name in plain},
                    "repeat_of": record.files.get(upload.repeat_of_id or 0),
                    **dict(zip(coded, consensus.of(upload), strict=True)),
                    columns.IMAGE_CHANGED: upload.changed,
                }

    first = ["participant", "arm", "stimulus", "status", "trial"]
    return _table([*first, *plain, "repeat_of", *coded, columns.IMAGE_CHANGED, "simulated"], rows())


def randomisation(study: Study) -> Table:
    protocol = protocol_of(study)
    draws = Participant.objects.filter(experiment=study.pk).order_by("sequence")
    fields = ("sequence", "person__number", "arm", "counts_before", "person__simulated")
    rows = (
        [
            sequence,
            pseudonym(number),
            arm,
            protocol.randomisation,
            None if counts else drawing.block_of(sequence, protocol.block),
            counts and " ".join(f"{name}={counts[name]}" for name in protocol.weights),
            seats.arm_of_draw(study, sequence, counts),
            simulated,
        ]
        for sequence, number, arm, counts, simulated in draws.values_list(*fields).iterator()
    )
    names = "sequence participant arm rule block counts_before arm_from_seed simulated"
    return Table(names.split(), rows)


def images(study: Study) -> Iterator[tuple[str, bytes]]:
    for upload in visibility.shown(study).select_related("participant__person").iterator():
        with suppress(FileNotFoundError):  # Its participant withdrew a moment ago.
            yield upload.file, storage.get(upload.stored_name)


def answer_columns(protocol: Protocol, *, of_trials: bool) -> dict[str, Column]:
    questions = protocol.questions(of_trials=of_trials)
    found = {key: _describe(protocol, key) for key in questions}
    for key in (key for key, one in questions.items() if isinstance(one, ImageQuestion)):
        found[f"{key}_repeat_of"] = columns.FIXED["repeat_of"]
        if of_trials:
            prefix = coded_prefix(protocol, key)
            found |= {prefix + name: column for name, column in columns.CODED.items()}
    if protocol.reports_changes(of_trials=of_trials):
        found[columns.IMAGE_CHANGED] = columns.IMAGE_CHANGED_COLUMN
    for key in protocol.step_keys(of_trials=of_trials):
        words = f"Seconds from the first sending of the step '{key}' to its answer."
        found[f"{key}_seconds"] = Column(words, "number")
    return found


def codebook(study: Study) -> dict[str, Column]:
    protocol = protocol_of(study)
    return {
        **columns.FIXED,
        columns.IMAGE_CHANGED: columns.IMAGE_CHANGED_COLUMN,
        **{f"coded_{name}": column for name, column in columns.CODED.items()},
        **answer_columns(protocol, of_trials=False),
        **answer_columns(protocol, of_trials=True),
    }


def _describe(protocol: Protocol, key: str) -> Column:
    """Arms may word a question differently; then each wording is given."""
    by_arm = {
        arm.name: question.column()
        for arm in protocol.arms
        for step in arm.steps
        for question in step.questions
        if question.key == key
    }
    first, *others = by_arm.values()
    if all(column == first for column in others):
        return first
    words = " ".join(f"In the arm {arm}: {column.description}" for arm, column in by_arm.items())
    same_type = all(column.type == first.type for column in others)
    return Column(words, first.type if same_type else "number", first.sensitive)


def _identity(record: Record, trial: int) -> Row:
    drawn = record.participant.trials.all()
    known = 0 < trial <= len(drawn)
    return {
        "participant": record.person.pseudonym,
        "arm": record.participant.arm,
        "stimulus": record.protocol.stimuli[drawn[trial - 1].stimulus] if known else None,
        "status": record.status(trial),
        "trial": trial or None,
        "simulated": record.person.simulated,
    }


def _table(names: list[str], rows: Iterable[Row]) -> Table:
    return Table(names, (list(map(row.get, names)) for row in rows))
