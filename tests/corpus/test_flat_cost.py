"""Counted in steps of SQLite's virtual machine, which do not depend on the machine's load."""

import pytest
from django.db import connection
from django.db.models import F

from corpus.cropping import crop_jobs
from corpus.models import Collection, Face, Image, ImageOccurrence
from corpus.moderation import reports
from foundation import jobs
from foundation.models import Job
from tests.support.images import add_files, crop_here, plain

MANY = 3000

pytestmark = pytest.mark.sqlite


@pytest.fixture
def collection(db, tmp_path, detector):
    files = {f"{number}.png": plain(number) for number in range(100, 200)}
    return crop_here(add_files(tmp_path, files))


def steps(action):
    counted = []
    connection.connection.set_progress_handler(lambda: counted.append(1), 10)
    try:
        action()
    finally:
        connection.connection.set_progress_handler(None, 0)
    return len(counted)


def grow(collection, source=""):
    images = Image.objects.bulk_create(
        Image(collection=collection, sha256=f"{number:064}", width=1, height=1, face_count=1)
        for number in range(MANY)
    )
    ImageOccurrence.objects.bulk_create(
        ImageOccurrence(image=one, source=source, file=one.sha256) for one in images
    )
    box = dict.fromkeys(["number", "x", "y", "w", "h", "score"], 1)
    Face.objects.bulk_create(Face(collection=collection, image=one, **box) for one in images)
    Collection.objects.update(face_count=F("face_count") + MANY)


def test_an_import_costs_by_its_new_rows_not_the_existing_ones(collection, tmp_path):
    when_small = steps(lambda: add_files(tmp_path / "1", {"a.png": plain(1)}))
    grow(collection, str(tmp_path / "2"))
    assert steps(lambda: add_files(tmp_path / "2", {"b.png": plain(2)})) < 2 * when_small


@pytest.mark.parametrize("kind", ["crop", None])
def test_a_crop_job_costs_the_same_in_a_long_queue(collection, tmp_path, kind):
    def cost(number, waiting):
        crop_jobs.queue_cropping(add_files(tmp_path / str(number), {"a.png": plain(number)}))
        Job.objects.bulk_create(Job(kind="crop", key=key, arguments={}) for key in range(waiting))
        return steps(lambda: jobs.run(jobs.claim(kind)))

    when_small = cost(1, waiting=0)
    grow(collection)
    assert cost(2, waiting=MANY) < 2 * when_small
    assert not collection.images.filter(face_count=None).exists()


@pytest.mark.parametrize("address", ["/", "/reports/", "/collections/photos/"])
def test_a_page_costs_the_same_for_a_large_collection(researcher, collection, address):
    reports.report_face(collection.faces.first().pk, reporter="p0001", reason="")
    when_small = steps(lambda: researcher.get(address))
    grow(collection)
    assert steps(lambda: researcher.get(address)) < 2 * when_small
