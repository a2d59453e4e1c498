"""What can be read in the database's own files after a withdrawal."""

import re
import sqlite3
import time
from contextlib import closing

import httpx
import pytest
from django.db import connection

from foundation.db import secure_delete

DOCUMENT = """design = "occupation-status"
demographics.questions = []
[experiment]
stimuli_per_person = 2
[[experiment.arms]]
name = "only"
steps = [{ key = "ask", questions = [{ key = "why", type = "text", prompt = "Why {stimulus}?" }] }]
"""

pytestmark = pytest.mark.sqlite


def take_part(client, link, name):
    page = client.get(link, params={"id": f"id-of-{name}"}).text
    path = re.search(r'data-person="([^"]+)"', page)[1]
    for action in ("consent", "start"):
        client.post(path, data={"_action": action})
    client.post(f"{path}step", data={"position": 0, "q-why": f"words-of-{name}"})
    return path


def readable(installation):
    content = b"".join(path.read_bytes() for path in installation.home.glob("*.sqlite3*"))
    return set(re.findall(rb"(?:id|words)-of-(?:leaver|stayer)", content))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_a_withdrawal_leaves_nothing_readable_and_a_long_reader_holds_nobody_up(installation):
    (installation.folder / "study.toml").write_text(DOCUMENT)
    with (
        installation.serving() as site,
        httpx.Client(base_url=site.address, follow_redirects=True, timeout=60) as client,
    ):
        installation.run("study", "create", "survey", "--file", "study.toml")
        link = re.search(r"/join/\S+", installation.run("study", "open", "survey"))[0]
        leaver = take_part(client, link, "leaver")
        assert readable(installation) == {b"id-of-leaver", b"words-of-leaver"}

        file = installation.home / "facetally.sqlite3"
        with closing(sqlite3.connect(file)) as export, closing(sqlite3.connect(file)) as watcher:
            export.execute("BEGIN")
            export.execute("SELECT * FROM crowd_person").fetchall()
            client.post(f"{leaver}withdraw/")
            query = f"SELECT id FROM foundation_job WHERE kind = '{secure_delete.empty_log.kind}'"
            tries = set()
            wait_until(lambda: tries.update(watcher.execute(query)) or len(tries) > 1)
            take_part(client, link, "stayer")
        wait_until(lambda: readable(installation) == {b"id-of-stayer", b"words-of-stayer"})


@pytest.mark.django_db
def test_deleted_rows_are_overwritten_whatever_the_builds_default(monkeypatch):
    connect = connection.get_new_connection

    def without_it(parameters):
        raw = connect(parameters)
        raw.execute("PRAGMA secure_delete=OFF")
        return raw

    fresh = connection.copy()
    monkeypatch.setattr(fresh, "get_new_connection", without_it)
    fresh.ensure_connection()
    with closing(fresh.connection) as raw:
        assert raw.execute("PRAGMA secure_delete").fetchall() == [(1,)]
