"""What the app's `ready()` registers for machine labels."""

from annotation.machine import calibration, importer, labeller, reviews, tables
from corpus.bodies.tables import offer
from corpus.moderation.erasure import images_erasing
from foundation import jobs


def connect() -> None:
    jobs.handlers[labeller.LABELS.kind] = labeller.LABELS.run_job
    jobs.handlers[importer.JOB_KIND] = importer.run_job
    jobs.handlers[calibration.JOB_KIND] = calibration.run_job
    images_erasing.connect(labeller.on_images_erasing)
    images_erasing.connect(reviews.on_images_erasing)
    offer(tables.TABLES)
