"""Upgrading a PostgreSQL database that 0.1.0 made with its own backend.

The dump is `pg_dump --inserts`, without comments, after 0.1.0 restored its backup.tar.gz.
"""

import gzip
import re
import shutil
from pathlib import Path

import pytest

from tests.released.test_opening import run
from tests.support.installation import Installation

pytestmark = pytest.mark.postgres
RELEASE = Path(__file__).with_name("0.1.0")
DUMP = gzip.decompress(RELEASE.with_name("0.1.0-postgresql.sql.gz").read_bytes()).decode()
SCHEMA = """
SELECT table_name, column_name, concat_ws(' ', data_type, character_maximum_length, collation_name,
    is_nullable, column_default, is_identity)
FROM information_schema.columns WHERE table_schema = 'public'
UNION ALL SELECT tablename, indexname, indexdef FROM pg_indexes WHERE schemaname = 'public'
UNION ALL SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid)
FROM pg_constraint WHERE connamespace = 'public'::regnamespace
"""


def database_of(site):
    return site.environment["DATABASE_URL"].rpartition("/")[2]


def schema(postgres, site):
    """Without the casts that PostgreSQL writes into a condition, which follow the old types."""
    casts = re.compile(r"::(text|character varying|bigint|integer)(\[\])?|[()]")
    rows = postgres.run_sql(SCHEMA, database_of(site))
    return {(table, name, casts.sub("", definition)) for table, name, definition in rows}


@pytest.fixture
def old_site(installation, postgres):
    ignore = shutil.ignore_patterns("*.sqlite3")
    shutil.copytree(RELEASE / "home", installation.home, ignore=ignore)
    postgres.run_sql(DUMP, database_of(installation))
    return installation


def test_it_opens_whole_and_gets_the_schema_of_a_new_database(old_site, postgres, tmp_path):
    assert ("foundation_job", "attempt", "bigint NO NO") in schema(postgres, old_site)
    assert "Checked" in run(old_site.environment, "check", RELEASE)

    (folder := tmp_path / "new").mkdir()
    new_site = Installation(folder)
    new_site.environment |= postgres.new_database()
    new_site.run("jobs")
    upgraded = schema(postgres, old_site)
    assert upgraded == schema(postgres, new_site)
    assert {
        ("foundation_job", "attempt", "integer NO NO"),
        ("foundation_job", "arguments", "text C NO NO"),
        ("foundation_job", "state", "character varying 10 NO NO"),
    } <= upgraded


def test_a_value_that_does_not_fit_stops_the_upgrade_and_is_kept(old_site, postgres):
    name = database_of(old_site)
    postgres.run_sql("UPDATE crowd_study SET hash = repeat('a', 65)", name)
    assert "too long" in old_site.attempt("jobs").stderr
    assert postgres.run_sql("SELECT DISTINCT length(hash) FROM crowd_study", name) == [(65,)]
