"""What the app's `ready()` registers for persons."""

from corpus import erasing, hooks
from corpus.bodies import exports, finding, totals
from foundation import jobs


def connect() -> None:
    jobs.handlers[finding.PERSONS.kind] = finding.PERSONS.run_job
    erasing.images_erasing.connect(finding.on_images_erasing)
    hooks.visibility_changed.connect(totals.on_images_changed)
    exports.offer(exports.TABLES)
