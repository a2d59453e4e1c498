"""What the app's `ready()` registers for machine labels."""

from annotation.machine import calibrating, exports, importing, labelling, reviewing
from corpus.bodies.exports import offer
from corpus.erasing import images_erasing
from foundation import jobs


def connect() -> None:
    jobs.handlers[labelling.LABELS.kind] = labelling.LABELS.run_job
    jobs.handlers[importing.JOB_KIND] = importing.run_job
    jobs.handlers[calibrating.JOB_KIND] = calibrating.run_job
    images_erasing.connect(labelling.on_images_erasing)
    images_erasing.connect(reviewing.on_images_erasing)
    offer(exports.TABLES)
