"""Cost is flat: SQLite's own plans show that nothing reads or sorts a whole pool."""

import re
from contextlib import contextmanager

import pytest
from django.db import connection

from annotation.assignment import ledger
from annotation.assignment.conflicts import bar
from corpus.models import Face
from corpus.moderation.erasure import erase_images
from crowd.participants import exclusions
from tests.support.labelling import Coder, labelled_study, make_study, rows_of

pytestmark = [pytest.mark.django_db, pytest.mark.sqlite]

GROWING = r"annotation_(item|slot|label|revision|bar)|corpus_(face|image|place)"
WHOLE_POOL = re.compile(r"^(?!SEARCH (analysis_run|annotation_pool )).*\((pool|collection)_id=\?\)")


@contextmanager
def plans():
    """Yields a list, filled afterwards with each statement on a growing table and its plan."""
    statements, found = {}, []

    def note(execute, sql, parameters, many, context):
        if not many and re.search(GROWING, sql):
            statements[sql] = parameters
        return execute(sql, parameters, many, context)

    with connection.execute_wrapper(note):
        yield found
    with connection.cursor() as cursor:
        for sql, parameters in statements.items():
            cursor.execute(f"EXPLAIN QUERY PLAN {sql}", parameters)
            found.append((sql, [row[-1] for row in cursor.fetchall()]))


def scans(step):
    return step.startswith("SCAN") and "CONSTANT ROW" not in step


def test_the_coders_path_reaches_every_row_by_a_key(client, wait):
    study = make_study(files=True)
    image = Face.objects.first().image_id
    with plans() as found:
        client.get(study.arrival_path)
        coder = Coder(study)
        client.get(f"{coder.person.get_absolute_url()}faces/{coder.desk.tasks[0]}.jpg").getvalue()
        coder.answer()
        wait(2000)
        coder.check()
        coder.report()
        bar(coder.person, [coder.face])
        client.get(coder.person.get_absolute_url())
        exclusions.exclude(coder.person, by="researcher", reason="careless")
        ledger.has_held_faces_for(study.pk, coder.person.pk)
        erase_images([image])

    assert len(found) > 20
    for sql, plan in found:
        assert not [step for step in plan if scans(step) or WHOLE_POOL.search(step)], sql
    [claim] = [plan for sql, plan in found if "ORDER BY s.turn" in sql]
    assert "free_slots" in claim[0]
    assert not [step for step in claim if "TEMP B-TREE" in step]


def test_progress_pages_read_no_faces_or_labels(researcher):
    labelled_study()
    with plans() as found:
        for path in ("", "progress/", "people/", "data/"):
            assert researcher.get(f"/studies/faces/{path}").status_code == 200

    assert found == []


def test_the_home_page_reaches_reports_without_walking_the_faces(researcher):
    Coder(make_study()).report()
    with plans() as found:
        assert "your review" in researcher.get("/").text

    for sql, plan in found:
        # A collection's card shows its first faces, each read in the index's own order.
        firsts = sql.count("ORDER BY 1 ASC LIMIT 1")
        walks = [step for step in plan if WHOLE_POOL.search(step)]
        assert walks == ["SEARCH U0 USING INDEX faces_found (collection_id=?)"] * firsts, sql


@pytest.mark.parametrize("table", ["labels", "consensus", "revisions"])
def test_an_export_walks_its_own_pool_in_order(table):
    study = labelled_study()
    with plans() as found:
        rows_of(study, table)

    assert 0 < len(found) <= 4
    for sql, plan in found:
        # Sorting "the right part" or "the last term" holds one face's rows at a time.
        assert not [step for step in plan if scans(step) or "B-TREE FOR ORDER BY" in step], sql
