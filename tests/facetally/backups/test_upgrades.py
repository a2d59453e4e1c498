"""A data folder meets another release than the one that made it."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.installation import Installation

pytestmark = pytest.mark.sqlite


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    first = Installation(tmp_path_factory.mktemp("made"))
    first.run("study", "create", "survey", "--design", "occupation-status")
    return first


@pytest.fixture
def used(made, installation):
    shutil.copytree(made.home, installation.home)
    installation.environment = {**made.environment, "FACETALLY_HOME": str(installation.home)}
    return installation


def sql(installation, script):
    with closing(sqlite3.connect(installation.home / "facetally.sqlite3")) as database:
        database.executescript(script)
        return list(database.iterdump())


def test_a_migration_takes_a_backup_first_which_restores(used):
    # As if a release had added this app's tables.
    sql(used, "DROP TABLE facetally_formreceipt")
    sql(used, "DROP TABLE facetally_apitoken; DELETE FROM django_migrations WHERE app='facetally'")
    done = used.attempt("study", "show", "survey")
    [backup] = (used.home / "backups").iterdir()
    assert (done.returncode, str(backup) in done.stderr) == (0, True)
    assert b'TABLE "facetally_apitoken"' not in backup.read_bytes()
    assert any("facetally_apitoken" in line for line in sql(used, ""))
    (folder := used.folder / "second").mkdir()
    second = Installation(folder)
    second.run("restore", backup)
    assert "survey" in second.run("study", "show", "survey")


def test_no_migration_runs_if_its_backup_fails(used):
    before = sql(used, "DELETE FROM django_migrations WHERE app='facetally'")
    (used.home / "backups").touch()
    assert "No backup was made" in used.attempt("signin").stderr
    assert sql(used, "") == before


@pytest.mark.parametrize("sign", ["migration", "release"])
def test_a_folder_from_a_newer_release_is_refused_and_left_alone(used, sign):
    if sign == "release":
        (used.home / "release").write_text("10.0.0")
    else:
        sql(used, "INSERT INTO django_migrations VALUES (999, 'crowd', '0099_later', '2030-01-01')")
    before = sql(used, ""), (used.home / "release").read_text()
    done = used.attempt("signin")
    assert done.returncode == 1
    assert "newer than this one" in done.stderr
    assert "Traceback" not in done.stderr
    assert (sql(used, ""), (used.home / "release").read_text()) == before
