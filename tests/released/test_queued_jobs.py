"""The jobs that release 0.1.0 can have left in the queue must still run."""

import inspect
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from foundation import jobs

HERE = Path(__file__).parent
STORED_ARGUMENTS = [
    ("add-upload", "intake_id"),
    ("analysis", "run_id"),
    ("audit", "audit_id turn"),
    ("bodies", "collection_id one_face after"),
    ("crop", "collection_id block"),
    ("crop-batched", "collection_id block"),
    ("crop-batched", "collection_id block workers"),
    ("crop-onward", "collection_id after"),
    ("empty-log", ""),
    ("erase-uploads", "person_id sent"),
    ("explain-posting", "pasted_id"),
    ("gather", "run_id driver turn retrying"),
    ("label-uploads", "study_id"),
    ("machine-calibration", "coder_id study_id by"),
    ("machine-import", "collection_id name stored title by"),
    ("machine-labels", "collection_id one_face after"),
    ("prepare-study", "study_id by opening"),
    ("prolific-bonus", "batch"),
    ("prolific-sync", "recruitment"),
    ("sweep-results", "run_id"),
]
QUEUED_BY_MIGRATIONS = [
    ("find-originals", "project_id sizes by"),
    ("one-place-per-person", "study_id"),
    ("settle-left-out", "study_id"),
]
RUN_ALL = """
from foundation import jobs
while job := jobs.claim():
    jobs.run(job)
"""


@pytest.mark.parametrize(("kind", "names"), STORED_ARGUMENTS + QUEUED_BY_MIGRATIONS)
def test_every_stored_kind_has_a_handler_that_takes_its_arguments(kind, names):
    job_type, arguments = jobs.registry[kind], dict.fromkeys(names.split())
    assert inspect.signature(job_type.handler).bind(**arguments).arguments == arguments
    assert job_type.owner is None or job_type.owner.argument in arguments


@pytest.mark.sqlite
def test_jobs_that_the_release_queued_do_their_work(installation):
    shutil.copytree(HERE / "0.1.0" / "home", installation.home)
    # As if the withdrawal's process had been killed before it deleted the file.
    upload = installation.home / "files/uploads/9/2b95fa8ab94c76f5.jpg"
    assert upload.exists()
    with closing(sqlite3.connect(installation.home / "facetally.sqlite3")) as database:
        database.executescript((HERE / "0.1.0-queued-jobs.sql").read_text("utf-8"))
        database.executescript("UPDATE foundation_job SET available_at = '2000-01-01 00:00:00'")

    installation.run("jobs")
    installation.run("shell", "--no-imports", "-c", RUN_ALL)

    with closing(sqlite3.connect(installation.home / "facetally.sqlite3")) as database:

        def value(query):
            return database.execute(f"SELECT {query}").fetchone()[0]

        assert database.execute("SELECT kind, error FROM foundation_job").fetchall() == []
        assert "report" in json.loads(value("outcome_json FROM analysis_run"))
        assert "nurse" in value("outcome FROM audits_pasted")
        assert value("state FROM audits_audit WHERE name = 'postings'") == "done"
        assert value("state FROM crowd_study WHERE name = 'draft'") == "open"
    assert not upload.exists()
