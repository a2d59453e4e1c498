"""What the app's `ready()` registers for persons."""

from corpus import signals
from corpus.bodies import person_detection, tables, totals
from corpus.moderation import erasure
from foundation import jobs


def connect() -> None:
    jobs.handlers[person_detection.PERSONS.kind] = person_detection.PERSONS.run_job
    erasure.images_erasing.connect(person_detection.on_images_erasing)
    signals.visibility_changed.connect(totals.on_images_changed)
    tables.offer(tables.TABLES)
