"""Enters Prolific's jobs, chores and receivers when the app starts."""

from crowd import exports, hooks
from crowd.recruiters.prolific import demographics, paying, syncing, verifying
from foundation import jobs


def connect() -> None:
    for module in (syncing, paying):
        jobs.handlers[module.JOB_KIND] = module.run_job
        jobs.urgent.append(module.JOB_KIND)
        jobs.chores.append(module.queue_due)
    hooks.verifying.connect(verifying.verify)
    hooks.withdrawing.connect(demographics.erase)
    exports.more_people_columns.append(demographics.for_export)
