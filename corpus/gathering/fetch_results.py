"""Store what was fetched. An entry's outcome is written with its image and its occurrence."""

import hashlib
import time
from collections import Counter

from corpus import ingest, metadata
from corpus.gathering.models import ADDED, COPY, REPEAT, WAITING, Entry, Run
from corpus.models import ImageOccurrence
from corpus.sources import failures
from corpus.sources.failures import FetchError
from foundation.db.sql import run_many

FLUSH_SECONDS = 2
OCCURRENCE_FIELDS = ("file", "category", "condition_id", *metadata.RESULT, "attributes")
# Django's bulk_update builds a CASE for each row and column, which costs more than a download.
UPDATE = """UPDATE corpus_entry SET outcome = %s, detail = %s, image_id = %s, due = %s,
    attempts = %s WHERE id = %s"""


class ResultWriter:
    """Collects outcomes, and writes them a batch at a time."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._reset()

    def _reset(self) -> None:
        self.changed: list[Entry] = []
        self.hashes: dict[int, str] = {}
        self.urls: dict[str, str] = {}
        self.contents: dict[str, bytes] = {}
        self.size = 0
        self.since = time.monotonic()

    def find_fetched(self, urls: set[str]) -> dict[str, str]:
        """The SHA-256 of each URL that this run has fetched already."""
        done = Entry.objects.filter(file__in=urls, image__isnull=False, path="")
        # Filtering by run in SQL can make SQLite scan all of its entries.
        rows = done.values_list("run", "file", "image__sha256").distinct()
        return {url: sha256 for run, url, sha256 in rows if run == self.run.pk} | self.urls

    def add_content(self, entries: list[Entry], content: bytes) -> None:
        sha256 = hashlib.sha256(content).hexdigest()
        self.contents[sha256] = content
        self.size += len(content)
        for entry in entries:
            self.reuse(entry, sha256)

    def reuse(self, entry: Entry, sha256: str) -> None:
        self.hashes[entry.pk] = self.urls[entry.file] = sha256
        self.changed.append(entry)

    def fail(self, entries: list[Entry], failure: FetchError) -> None:
        for entry in entries:
            entry.outcome, entry.detail = failure.cause, failure.detail
        self.changed += entries

    def postpone(self, entries: list[Entry], until: float) -> None:
        for entry in entries:
            entry.due = until
        self.changed += entries

    def flush_if_due(self) -> None:
        full = len(self.changed) >= ingest.FILES_PER_BATCH or self.size >= ingest.BYTES_PER_BATCH
        if full or time.monotonic() > self.since + FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        if self.changed:
            name, project = self.run.collection.name, self.run.collection.project
            with ingest.store_batch(name, project, self.contents) as stored:
                self._record(stored)
        self._reset()

    def _record(self, stored: ingest.StoredBatch) -> None:
        collection, invalid = self.run.collection, stored.invalid
        # The run's previous worker process may have finished some of them meanwhile.
        now = Entry.objects.filter(pk__in=[entry.pk for entry in self.changed])
        waiting = {pk for pk, outcome in now.values_list("pk", "outcome") if outcome == WAITING}
        entries = [entry for entry in self.changed if entry.pk in waiting]
        entries.sort(key=lambda entry: entry.pk)
        hashes = {entry.pk: self.hashes[entry.pk] for entry in entries if entry.pk in self.hashes}
        blocked = stored.takedowns.find_blocked(hashes.values())
        usable = [sha for sha in hashes.values() if sha not in blocked and sha not in invalid]
        images, new = ingest.record_images(collection, usable, stored.images)
        for entry in entries:
            if (sha256 := hashes.get(entry.pk)) is None:
                continue
            if sha256 in images:
                entry.image, entry.outcome = images[sha256], ADDED if sha256 in new else COPY
                new.discard(sha256)
            elif sha256 in invalid:
                entry.outcome, entry.detail = failures.UNUSABLE, invalid[sha256]
            elif sha256 in blocked:
                entry.outcome = failures.TAKEN_DOWN
        counts = Counter({WAITING: -len(entries)})
        self._record_occurrences([entry for entry in entries if entry.image_id], counts)
        rows = (
            (entry.outcome, entry.detail, entry.image_id, entry.due, entry.attempts, entry.pk)
            for entry in entries
        )
        run_many(UPDATE, rows)
        counts.update(entry.outcome for entry in entries)
        self.run.tally("entry_counts", counts)

    def _record_occurrences(self, entries: list[Entry], counts: Counter[str]) -> None:
        """An image has one occurrence per condition, at its best rank, in any order of arrival."""
        taken = _find_occurrences(entries)
        occurrences, holders = [], dict[tuple[int | None, int], Entry]()
        for entry in entries:
            occurrence = self._build_occurrence(entry)
            key = entry.condition_id, occurrence.image_id
            if entry.condition_id is None:
                occurrences.append(occurrence)
            elif (other := taken.get(key)) is None:
                occurrences.append(occurrence)
                taken[key], holders[key] = occurrence, entry
            elif other.source == occurrence.source and _rank_key(occurrence) < _rank_key(other):
                self._demote(entry, other, holders.get(key), counts)
                for name in (*OCCURRENCE_FIELDS, "variant"):
                    setattr(other, name, getattr(occurrence, name))
                if other.pk:
                    other.save()
                holders[key] = entry
            else:
                entry.outcome = REPEAT
        ImageOccurrence.objects.bulk_create(occurrences, ignore_conflicts=True)
        ingest.record_categories(self.run.collection, occurrences)
        if occurrences:
            metadata.register_attributes(self.run.collection_id, self.run.columns)

    def _demote(
        self, better: Entry, occurrence: ImageOccurrence, holder: Entry | None, counts: Counter[str]
    ) -> None:
        """`holder` is the occurrence's current entry, if it is in this batch."""
        if holder:
            better.outcome, holder.outcome = holder.outcome, REPEAT
        elif holder := self.run.entries.filter(digest=occurrence.variant).first():
            better.outcome = holder.outcome
            Entry.objects.filter(pk=holder.pk).update(outcome=REPEAT)
            counts.update({holder.outcome: -1, REPEAT: 1})

    def _build_occurrence(self, entry: Entry) -> ImageOccurrence:
        copied = {name: getattr(entry, name) for name in (*OCCURRENCE_FIELDS, "image_id")}
        return ImageOccurrence(source=self.run.source, variant=entry.digest, **copied)


def _find_occurrences(entries: list[Entry]) -> dict[tuple[int | None, int], ImageOccurrence]:
    """The stored occurrences of these entries' images, by condition and image."""
    wanted = {(entry.condition_id, entry.image_id) for entry in entries if entry.condition_id}
    candidates = ImageOccurrence.objects.filter(image__in={image for _, image in wanted})
    rows = candidates.values_list("condition", "image", "pk")
    found = ImageOccurrence.objects.filter(pk__in=[row[2] for row in rows if row[:2] in wanted])
    return {(occurrence.condition_id, occurrence.image_id): occurrence for occurrence in found}


def _rank_key(occurrence: ImageOccurrence) -> tuple[float, float]:
    rank = float("inf") if occurrence.rank is None else occurrence.rank
    return rank, occurrence.searched_at.timestamp() if occurrence.searched_at else 0
