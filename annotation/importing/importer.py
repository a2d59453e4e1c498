"""Import tables of labels. Everything is checked first, and a repeat adds nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from django.db.models import F, Max
from django.utils import timezone

from annotation.assignment import ledger
from annotation.importing import coders, merge, parser
from annotation.importing.faces import IDS_PER_QUERY
from annotation.importing.merge import Change
from annotation.importing.options import ImportOptions, Reading, check_options
from annotation.importing.outcome import Outcome
from annotation.importing.parser import Answer, ParsedFile
from annotation.models import Coder, Import, ImportedLabel, Item, Label, Revision
from annotation.scheme import scheme_of
from crowd import signals
from crowd.models import Person, Study
from crowd.participants import duplicates, exclusions
from crowd.participants.ids import IMPORTED, id_key
from crowd.studies import lifecycle
from foundation.batches import batched
from foundation.db.transactions import select_for_update, writing
from foundation.errors import UserError
from foundation.progress import Progress, no_progress
from foundation.tables.statuses import Status


def import_labels(
    study: Study,
    paths: Sequence[Path],
    options: ImportOptions,
    *,
    by: str,
    check_only: bool = False,
    progress: Progress = no_progress,
) -> Outcome:
    if study.state == Study.State.DRAFT:
        raise UserError(
            f"'{study.name}' is a draft, whose faces and questions may still change. "
            + lifecycle.how_to_open(study)
        )
    reading = check_options(options, scheme_of(study))
    tables = [parser.parse_file(study, path, reading) for path in paths]
    # Labels get slots in order of time, and without one in the order of the files.
    answers = [answer for table in tables for answer in table.answers]
    respelt = coders.unify_ids(study, answers)
    erased = duplicates.find_ids_barred_from_import(study, {answer.coder for answer in answers})
    kept = [answer for answer in answers if answer.coder not in erased]
    batches = merge.batch_by_face(kept)
    plan = merge.plan(*batches)
    parser.raise_problems(plan.problems)
    statuses: Counter[str] = Counter()
    if plan.changes and not check_only:
        writer = _Writer(study, reading, by)
        writer.add_coders(kept)
        for done, batch in enumerate(batches, 1):
            # One transaction per batch, so that coders at work are not kept waiting.
            with writing():
                statuses += writer.store(batch)
            progress("Importing", done, len(batches))
    left_out = len(answers) - len(kept)
    return Outcome(tables, plan, reading.assumed, not check_only, left_out, respelt, statuses)


class _Writer:
    def __init__(self, study: Study, reading: Reading, by: str) -> None:
        self.study, self.reading, self.by = study, reading, by
        self.scheme, self.now = scheme_of(study), timezone.now()
        self.coders: dict[str, int] = {}
        self.sources: dict[ParsedFile, Import] = {}

    def add_coders(self, answers: list[Answer]) -> None:
        """Imported coders have no consent or attention check in this study, and no work left."""
        simulated = {answer.coder for answer in answers if answer.simulated}
        for some in batched(dict.fromkeys(a.coder for a in answers), IDS_PER_QUERY):
            with writing():
                keys = [id_key(IMPORTED + coder) for coder in some]
                found = self.study.people.filter(id_key__in=keys)
                known = set(found.values_list("recruiter_id", flat=True))
                first = (self.study.people.aggregate(last=Max("number"))["last"] or 0) + 1
                new = Person.objects.bulk_create(
                    Person(
                        study=self.study,
                        recruiter_id=IMPORTED + coder,
                        number=number,
                        simulated=coder in simulated,
                        arrived_at=None,
                        demographics={},
                        attention=Person.Attention.PASSED,
                        finished_at=self.now,
                    )
                    for number, coder in enumerate(
                        (coder for coder in some if IMPORTED + coder not in known), first
                    )
                )
                Coder.objects.bulk_create(
                    Coder(person=person, pool_id=self.study.pk) for person in new
                )
                self.coders.update(found.values_list("recruiter_id", "pk"))
                self._inherit_exclusions(new)

    def _inherit_exclusions(self, new: list[Person]) -> None:
        excluded = set(self.study.people.filter(excluded=True).values_list("id_key", flat=True))
        for person in new:
            if str(person.id_key).removeprefix(IMPORTED) in excluded:
                exclusions.inherit_exclusion(person)

    def store(self, answers: list[Answer]) -> Counter[str]:
        """Planned again, since a face or a coder may have been erased or imported meanwhile."""
        items = Item.objects.filter(pk__in={answer.item for answer in answers})
        present = set(select_for_update(items).values_list("pk", flat=True))
        gone = set(self.study.people.filter(withdrawn=True).values_list("pk", flat=True))
        plan = merge.plan([a for a in answers if a.item in present and self._coder(a) not in gone])
        # Labels with the same time get slots in order of id.
        labels = [self._label(change) for change in plan.changes]
        new = [label for label in labels if label.pk is None]
        revised = [label for label in labels if label.pk is not None]
        Label.objects.bulk_create(new)
        fields = ["kind", "answers", "noted", "revision", "answered_at", "milliseconds"]
        Label.objects.bulk_update(revised, fields)
        self._add_records(list(zip(labels, plan.changes, strict=True)))
        self._credit(Counter(label.coder_id for label in new))
        self._bar_duplicates(new)
        for item in {label.item_id for label in labels}:
            ledger.settle(item, revised=True)
        if revised:  # No cached pack may go on serving what was replaced or rejected.
            signals.outdated.send(Study, study=self.study)
        stored = Label.objects.filter(item__in=present).values_list("pk", "status")
        written = {label.pk for label in labels}
        return Counter(status for pk, status in stored if pk in written)

    def _bar_duplicates(self, new: list[Label]) -> None:
        people = Person.objects.filter(pk__in={label.coder_id for label in new})
        for imported, arrived in coders.find_pairs(self.study, people):
            items = [label.item_id for label in new if label.coder_id == imported.pk]
            faces = Item.objects.filter(pk__in=items).values_list("face", flat=True)
            coders.bar_duplicates(imported, arrived, faces)

    def _coder(self, answer: Answer) -> int:
        return self.coders[IMPORTED + answer.coder]

    def _label(self, change: Change) -> Label:
        """A new one starts without a slot, as a late answer does."""
        answer = change.latest
        label = change.stored or Label(
            item_id=answer.item, coder_id=self._coder(answer), status=Status.EXPIRED
        )
        if change.revisions:
            kind = self.scheme.kind_of(answer.answers)
            label.kind, label.noted = kind, label.noted and kind == label.kind
            label.answers, label.answered_at = answer.answers, answer.at or self.now
            label.milliseconds = None
            label.revision += len(change.revisions)
        return label

    def _add_records(self, changed: list[tuple[Label, Change]]) -> None:
        Revision.objects.bulk_create(
            Revision(
                label_id=label.pk,
                number=number,
                request=merge.request_id(answer),
                kind=self.scheme.kind_of(answer.answers),
                answers=answer.answers,
                answered_at=answer.at or self.now,
            )
            for label, change in changed
            for number, answer in enumerate(
                change.revisions, label.revision - len(change.revisions) + 1
            )
        )
        marks = [
            ImportedLabel(
                label_id=label.pk,
                source_id=self._source(change.latest.table).pk,
                row=change.latest.row,
                timed=change.latest.at is not None,
                rejected=change.rejected,
            )
            for label, change in changed
        ]
        ImportedLabel.objects.bulk_create(
            marks,
            update_conflicts=True,
            unique_fields=["label"],
            update_fields=["source", "row", "timed", "rejected"],
        )
        for source, number in Counter(mark.source_id for mark in marks).items():
            Import.objects.filter(pk=source).update(labels=F("labels") + number)

    def _credit(self, answered: Counter[int]) -> None:
        for number in set(answered.values()):
            alike = [coder for coder, own in answered.items() if own == number]
            for some in batched(alike, IDS_PER_QUERY):
                Coder.objects.filter(pk__in=some).update(answered=F("answered") + number)

    def _source(self, table: ParsedFile) -> Import:
        if table not in self.sources:
            self.sources[table] = Import.objects.create(
                pool_id=self.study.pk,
                file=table.name[-255:],
                sha256=table.sha256,
                reading=asdict(self.reading) | {"columns": table.columns},
                by=self.by,
            )
            lifecycle.log_event(self.study, self.by, "imported labels", table.name)
        return self.sources[table]
