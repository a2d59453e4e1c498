"""`facetally move`, on the data folder of a study whose coder is half way."""

import sqlite3
from contextlib import closing

import pytest

from foundation.files import data_folder, storage
from tests.support.installation import Installation
from tests.support.servers import ObjectStore

pytestmark = pytest.mark.postgres
FILL = """
from tests.support.labelling import Coder, MAN, make_study
from crowd.participants import withdrawal
study = make_study(4, files=True)
Coder(study, "first").work()
withdrawal.withdraw(Coder(study, "gone").work().person)
Coder(study, "half way").answer(MAN)
"""
CARRY_ON = """
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import Coder
from crowd.participants import flow
from crowd.models import Study
study = Study.objects.get()
assert flow.arrive(study, recruiter_id="gone").withdrawn
Coder(study, "half way").work()
Coder(study, "new").work()
assert_rules_hold(study)
print(study.design.progress(study).lines()[0])
"""


def refusal(site, *command):
    done = site.attempt(*command)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def test_a_study_moves_whole_and_carries_on(tmp_path, postgres):
    site = Installation(tmp_path)
    site.run("migrate", "--skip-checks")
    site.run("shell", "--no-imports", "-c", FILL)
    before = site.export("faces", "labels")
    folder, embedded = site.home / "files", site.environment
    files = {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
    assert len(before) == 5 and len(files) >= 8

    with ObjectStore() as store:
        bucket = store.new_bucket()
        site.environment = {**embedded, **postgres.new_database(), **bucket}
        with closing(sqlite3.connect(site.home / "facetally.sqlite3")) as server:
            server.execute("SELECT 1 FROM crowd_study").fetchall()
            assert "still running" in refusal(site, "move")
        assert f"and {len(files)} files to the bucket" in site.run("move")

        with store.as_storage(bucket):
            assert {name: storage.get(name) for name in storage.walk("")} == files
        assert site.export("faces", "labels") == before
        assert "4 of 4 faces resolved" in site.run("shell", "--no-imports", "-c", CARRY_ON)

    assert [path.name for path in site.home.glob("*.sqlite3*")] == [data_folder.MOVED_FILE]
    (site.home / "facetally.sqlite3").hardlink_to(site.home / data_folder.MOVED_FILE)
    assert "overwrites nothing" in refusal(site, "move")
    site.environment["FACETALLY_SECRET_KEY"] = "x" * 50
    assert "Set FACETALLY_SECRET_KEY" in refusal(site, "move")
    site.environment = embedded
    assert "was moved to PostgreSQL" in refusal(site, "serve")
