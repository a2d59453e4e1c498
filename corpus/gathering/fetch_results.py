"""Store what was fetched. An entry's outcome is written with its image and its place."""

import hashlib
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from corpus import ingest, metadata
from corpus.gathering.models import ADDED, COPY, REPEAT, WAITING, Entry, Run
from corpus.models import Image, ImageOccurrence
from corpus.moderation import erasure, originals
from corpus.sources import failures
from corpus.sources.failures import Failure
from foundation.db.sql import run_many
from foundation.db.transactions import writing
from foundation.jobs.worker import cores

FLUSH_SECONDS = 2
PLACE_FIELDS = ("file", "category", "condition_id", "rank", "page", "searched_at", "attributes")
# Django's bulk_update builds a CASE for each row and column, at more than a download's cost.
UPDATE = """UPDATE corpus_entry SET outcome = %s, detail = %s, image_id = %s, due = %s,
    attempts = %s WHERE id = %s"""


class Keeper:
    """Collects outcomes, and writes them a batch at a time."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.threads = ThreadPoolExecutor(min(cores(), 8))
        self._empty()

    def _empty(self) -> None:
        self.changed: list[Entry] = []
        self.hashes: dict[int, str] = {}
        self.urls: dict[str, str] = {}
        self.contents: dict[str, bytes] = {}
        self.size = 0
        self.since = time.monotonic()

    def close(self) -> None:
        self.threads.shutdown()

    def earlier(self, urls: set[str]) -> dict[str, str]:
        """The SHA-256 of those that this run has fetched already."""
        done = Entry.objects.filter(file__in=urls, image__isnull=False, path="")
        # The run is picked here: given it too, SQLite may choose to read all of its entries.
        rows = done.values_list("run", "file", "image__sha256").distinct()
        return {url: sha256 for run, url, sha256 in rows if run == self.run.pk} | self.urls

    def keep(self, entries: list[Entry], content: bytes) -> None:
        sha256 = hashlib.sha256(content).hexdigest()
        self.contents[sha256] = content
        self.size += len(content)
        for entry in entries:
            self.reuse(entry, sha256)

    def reuse(self, entry: Entry, sha256: str) -> None:
        self.hashes[entry.pk] = self.urls[entry.file] = sha256
        self.changed.append(entry)

    def fail(self, entries: list[Entry], failure: Failure) -> None:
        for entry in entries:
            entry.outcome, entry.detail = failure.cause, failure.detail
        self.changed += entries

    def put_off(self, entries: list[Entry], until: float) -> None:
        for entry in entries:
            entry.due = until
        self.changed += entries

    def flush_if_due(self) -> None:
        full = len(self.changed) >= ingest.BATCH_FILES or self.size >= ingest.BATCH_BYTES
        if full or time.monotonic() > self.since + FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        if self.changed:
            stored, bad = ingest.store(self.run.collection.name, self.contents, self.threads)
            screen = originals.Screen(self.run.collection.project, stored.values(), self.threads)
            with writing():
                self._record(stored, bad, screen)
            erasure.delete_unused({image.stored_name: sha for sha, image in stored.items()})
        self._empty()

    def _record(
        self, stored: dict[str, Image], bad: dict[str, str], screen: originals.Screen
    ) -> None:
        collection = self.run.collection
        # Whoever worked on the run before us may have finished some of them meanwhile.
        now = Entry.objects.filter(pk__in=[entry.pk for entry in self.changed])
        waiting = {pk for pk, outcome in now.values_list("pk", "outcome") if outcome == WAITING}
        entries = sorted((e for e in self.changed if e.pk in waiting), key=lambda e: e.pk)
        hashes = {entry.pk: self.hashes[entry.pk] for entry in entries if entry.pk in self.hashes}
        barred = screen.barred(hashes.values())
        usable = [sha for sha in hashes.values() if sha not in barred and sha not in bad]
        images, new = ingest.record_images(collection, usable, stored)
        for entry in entries:
            if (sha256 := hashes.get(entry.pk)) is None:
                continue
            if sha256 in images:
                entry.image, entry.outcome = images[sha256], ADDED if sha256 in new else COPY
                new.discard(sha256)
            elif sha256 in bad:
                entry.outcome, entry.detail = failures.UNUSABLE, bad[sha256]
            elif sha256 in barred:
                entry.outcome = failures.TAKEN_DOWN
        counts = Counter({WAITING: -len(entries)})
        self._place([entry for entry in entries if entry.image_id], counts)
        rows = ((e.outcome, e.detail, e.image_id, e.due, e.attempts, e.pk) for e in entries)
        run_many(UPDATE, rows)
        counts.update(entry.outcome for entry in entries)
        self.run.tally("entry_counts", counts)

    def _place(self, entries: list[Entry], counts: Counter[str]) -> None:
        """An image has one place in a condition: that of its best rank, whichever came first."""
        searched = {entry.image_id for entry in entries if entry.condition_id}
        wanted = {(entry.condition_id, entry.image_id) for entry in entries}
        earlier = ImageOccurrence.objects.filter(image__in=searched).values_list(
            "condition", "image", "pk"
        )
        held = ImageOccurrence.objects.filter(
            pk__in=[row[2] for row in earlier if row[:2] in wanted]
        )
        taken = {(place.condition_id, place.image_id): place for place in held}
        places, holders = [], dict[tuple[int | None, int], Entry]()
        for entry in entries:
            place = self._place_of(entry)
            if entry.condition_id is None:
                places.append(place)
            elif (other := taken.get(key := (place.condition_id, place.image_id))) is None:
                places.append(place)
                taken[key], holders[key] = place, entry
            elif other.source == place.source and _order(place) < _order(other):
                self._demote(entry, other, holders.get(key), counts)
                for name in (*PLACE_FIELDS, "variant"):
                    setattr(other, name, getattr(place, name))
                if other.pk:
                    other.save()
                holders[key] = entry
            else:
                entry.outcome = REPEAT
        ImageOccurrence.objects.bulk_create(places, ignore_conflicts=True)
        ingest.record_categories(self.run.collection, places)
        if places:
            metadata.declare(self.run.collection_id, self.run.columns)

    def _demote(
        self, better: Entry, place: ImageOccurrence, holder: Entry | None, counts: Counter[str]
    ) -> None:
        """`holder` is the entry that has the place, if it is of this batch."""
        if holder:
            better.outcome, holder.outcome = holder.outcome, REPEAT
        elif holder := self.run.entries.filter(digest=place.variant).first():
            better.outcome = holder.outcome
            Entry.objects.filter(pk=holder.pk).update(outcome=REPEAT)
            counts.update({holder.outcome: -1, REPEAT: 1})

    def _place_of(self, entry: Entry) -> ImageOccurrence:
        copied = {name: getattr(entry, name) for name in (*PLACE_FIELDS, "image_id")}
        return ImageOccurrence(source=self.run.source, variant=entry.digest, **copied)


def _order(place: ImageOccurrence) -> tuple[float, float]:
    rank = float("inf") if place.rank is None else place.rank
    return rank, place.searched_at.timestamp() if place.searched_at else 0
