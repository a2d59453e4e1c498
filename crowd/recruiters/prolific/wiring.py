"""Enters Prolific's jobs, chores and receivers when the app starts."""

from crowd import signals, tables
from crowd.recruiters.prolific import bonus_payments, demographics, submission_sync, verification
from foundation import jobs


def connect() -> None:
    for module in (submission_sync, bonus_payments):
        jobs.handlers[module.JOB_KIND] = module.run_job
        jobs.urgent.append(module.JOB_KIND)
        jobs.chores.append(module.queue_due)
    signals.verifying.connect(verification.verify)
    signals.withdrawing.connect(demographics.erase)
    tables.more_people_columns.append(demographics.for_export)
