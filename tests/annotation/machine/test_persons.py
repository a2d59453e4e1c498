import numpy as np
import pytest
from django.core.files.storage import default_storage
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.stats import faceism
from corpus.bodies import person_detection, totals
from corpus.bodies.models import Body, Scan
from corpus.moderation import erasure
from foundation import jobs
from foundation.boxes import (
    NO_PERSON_BOX,
    SEVERAL_PERSON_BOXES,
    SHARED_PERSON_BOX,
    Box,
    FaceMatch,
    match_faces,
)
from foundation.errors import UserError
from foundation.models import Heartbeat, Job
from foundation.tables import catalog
from tests.support.analyses import work
from tests.support.machine import FACE, OTHER_FACE, add_image, measure, photos, review, rows_of

PERSON = Box(100, 100, 100, 200)
boxes = st.builds(Box, *[st.integers(0, 30)] * 2, *[st.integers(1, 60)] * 2)


@pytest.mark.parametrize(
    ("face", "index"),
    [
        (Box(95, 90, 40, 50), 0.25),
        (Box(94, 90, 40, 50), None),
        (Box(95, 89, 40, 50), None),
        (Box(165, 260, 40, 50), 0.25),
        (Box(166, 260, 40, 50), None),
        (Box(165, 261, 40, 50), None),
        (Box(100, 90, 100, 220), 1),
    ],
)
def test_a_face_may_pass_its_person_by_five_per_cent(face, index):
    assert match_faces([face], [PERSON])[0].faceism == index


@settings(derandomize=True, database=None, deadline=None)
@given(boxes, boxes)
def test_stored_boxes_are_paired_as_a_tables_are(person, face):
    assert person.contains(face) == faceism.contains_face(np.array([person]), np.array([face]))[0]


def test_a_body_in_doubt_is_not_guessed():
    left, right, apart = Box(100, 100, 30, 40), Box(160, 100, 30, 40), Box(400, 0, 30, 40)
    assert match_faces([left], [PERSON, Box(90, 90, 60, 90)]) == [
        FaceMatch(why=SEVERAL_PERSON_BOXES)
    ]
    assert match_faces([left, apart, right], [PERSON, Box(400, 0, 50, 80)]) == [
        FaceMatch(why=SHARED_PERSON_BOX),
        FaceMatch(1, 0.5),
        FaceMatch(why=SHARED_PERSON_BOX),
    ]


def test_the_command_stores_boxes_and_indices_and_does_nothing_twice(models, command):
    (
        add_image(height=200),
        add_image(height=0),
        add_image(height=100, faces=[]),
        add_image(height=30),
    )
    assert "1 of its 3 faces have a face-ism index" in command("machine", "persons", "photos")
    assert "2 persons in the 4 images" in command("machine", "persons", "photos")
    assert models.seen == 4
    persons = rows_of(catalog.get_table(photos(), "persons"))
    assert [[row[key] for key in ("file", *"xywh")] for row in persons] == [
        ["0.jpg", 50, 0, 100, 200],
        ["2.jpg", 50, 0, 100, 100],
    ]
    found = rows_of(catalog.get_table(photos(), "faceism"))
    assert [(row["faceism"], row["why_no_faceism"]) for row in found] == [
        (0.25, ""),
        *[(None, NO_PERSON_BOX)] * 2,
    ]


def test_one_face_images_can_be_taken_alone(models, command):
    one = add_image()
    add_image(faces=[FACE, OTHER_FACE]), add_image(faces=[])
    command("machine", "persons", "photos", "--one-face")
    assert [scan.image for scan in Scan.objects.all()] == [one]


def test_a_run_that_dies_resumes_with_nothing_missing_or_doubled(models, monkeypatch):
    for _ in range(20):
        add_image()
    detect = models.detect
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(models, "detect", lambda image: 1 / (11 - models.seen) and detect(image))
        person_detection.PERSONS.run(photos(), "cpu")
    assert Scan.objects.count() == person_detection.PERSONS.batch
    person_detection.PERSONS.run(photos(), "cpu")
    assert sorted(Body.objects.values_list("image", flat=True)) == [
        i.pk for i in photos().images.order_by("pk")
    ]
    assert totals.read_totals(photos().pk)[person_detection.PAIRED] == 20


def test_a_worker_that_is_overtaken_adds_nothing(models, monkeypatch):
    image, detect = add_image(), models.detect

    def overtaken(pixels):
        monkeypatch.setattr(models, "detect", detect)
        person_detection.PERSONS.run(photos(), "cpu")
        return detect(pixels)

    monkeypatch.setattr(models, "detect", overtaken)
    person_detection.PERSONS.run(photos(), "cpu")
    assert (image.bodies.count(), totals.read_totals(photos().pk)[person_detection.SCANNED]) == (
        1,
        1,
    )


def test_a_missing_file_fails_alone(models, researcher):
    images = [add_image() for _ in range(10)]
    default_storage.delete(images[1].stored_name)
    researcher.post("/collections/photos/machine/", {"start": "persons"})
    work()
    page = researcher.get("/collections/photos/machine/").text
    assert "9 of 10 images searched" in page
    assert "1 stored file could not be read, such as 1.jpg" in page
    with pytest.raises(UserError, match=r"1\.jpg"):
        person_detection.PERSONS.run(photos(), "cpu")


def test_jobs_stop_when_told_even_in_the_midst_of_one(models, researcher):
    for _ in range(20):
        add_image()
    researcher.post("/collections/photos/machine/", {"start": "persons"})
    job = jobs.claim()
    researcher.post("/collections/photos/machine/", {"stop": "persons"})
    jobs.run(job)
    assert (Job.objects.count(), Scan.objects.count()) == (0, person_detection.PERSONS.batch)


def test_a_gpu_worker_gets_the_jobs_and_computes_on_its_device(models, monkeypatch):
    add_image()
    devices = []
    monkeypatch.setattr(
        person_detection.PERSONS, "load", lambda device: devices.append(device) or models
    )
    jobs.announce_gpu()
    person_detection.PERSONS.start(photos(), by="tester")
    assert jobs.claim() is None
    jobs.run(jobs.claim(person_detection.PERSONS.kind, jobs.GPU))
    assert (devices, Scan.objects.count()) == (["cuda"], 1)


def test_the_page_says_when_a_step_waits_for_a_gpu_that_has_gone(models, researcher):
    add_image()
    jobs.announce_gpu()
    person_detection.PERSONS.start(photos(), by="tester")
    assert "worker process has stopped" not in researcher.get("/collections/photos/machine/").text
    Heartbeat.objects.all().delete()
    assert "worker process has stopped" in researcher.get("/collections/photos/machine/").text


def test_without_the_extra_the_page_says_what_is_missing(db, researcher, monkeypatch):
    add_image()
    monkeypatch.setattr("foundation.ml.devices.find_spec", lambda name: None)
    page = researcher.post("/collections/photos/machine/", {"start": "labels"}, follow=True)
    assert "needs the models extra" in page.text
    assert not Job.objects.exists()


def test_an_erased_image_leaves_the_totals(models):
    gone, _ = add_image(), add_image()
    collection = measure()
    review(gone)
    erasure.erase_images([gone.pk])
    counts = totals.read_totals(collection.pk)
    del counts[totals.CHANGES]
    key = collection.machine_coders.get().total_key
    assert +counts == {"scanned": 1, "bodies": 1, "paired": 1, key: 1}


def test_the_images_page_draws_its_boxes(models, viewer):
    image = add_image()
    measure()
    page = viewer.get(f"/images/{image.pk}/").text
    assert 'class="person" x="50" y="0" width="100" height="200"' in page
    assert 'class="face" x="80" y="20" width="40" height="50"' in page
    assert "face-ism 0.250" in page
