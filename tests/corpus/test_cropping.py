import contextlib
import sqlite3
import subprocess
import time

import psutil
import pytest
from django.core.files.storage import default_storage
from numpy.testing import assert_allclose
from PIL import ExifTags, Image

from corpus import cropping, erasing, exports
from corpus.detectors.base import Box
from corpus.models import Collection, Face
from facetally import sample
from foundation import imaging, jobs, storage
from foundation.errors import UserError
from foundation.models import Job
from tests.support.detectors import needs_detector
from tests.support.images import QUARTERS, add_files, card, crop_here, encoded, plain, write_files
from tests.support.processes import wait_until_ended


@pytest.fixture
def workers_here(monkeypatch):
    """In place of child processes, which cannot see a test's database."""

    class Workers(contextlib.nullcontext):
        def __init__(self, count, kind):
            super().__init__(self)

        def replace_dead(self):
            if job := jobs.claim():
                jobs.run(job)
            return 0

    monkeypatch.setattr(cropping, "ChildWorkers", Workers)


def crop_of(face):
    return imaging.decode(storage.get(face.crop)).pixels


def test_a_face_keeps_its_box_score_and_crop_from_the_upright_image(db, tmp_path, detector):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stored = card(400, 200).transpose(Image.Transpose.ROTATE_90)
    detector.boxes = [Box(280.2, 24.7, 40, 50, 0.91234)]
    collection = add_files(tmp_path, {"a.jpg": encoded(stored, "JPEG", exif=exif.tobytes())})

    face = crop_here(collection).faces.get()

    assert (face.x, face.y, face.w, face.h, face.score) == (280, 25, 40, 50, 0.9123)
    assert (face.image.width, face.image.height) == (400, 200)
    assert crop_of(face).size == (80, 80)
    assert_allclose(crop_of(face).getpixel((40, 40)), QUARTERS[1], atol=10)


def test_a_box_is_cut_at_the_edge_and_a_large_crop_is_shrunk(db, tmp_path, detector):
    detector.boxes = [Box(-50, -50, 40, 40, 0.9), Box(-20, -10, 1300, 900, 0.9)]
    face = crop_here(add_files(tmp_path, {"a.png": encoded(card(1200, 800))})).faces.get()
    assert (face.number, face.x, face.y, face.w, face.h) == (0, 0, 0, 1200, 800)
    assert max(crop_of(face).size) == cropping.CROP_SIDE


def test_the_faces_table_has_a_row_a_face_with_every_category(db, tmp_path, detector):
    files = {"chef/a.png": plain(1), "chef/b.png": plain(2), "nurse/c.png": plain(1)}
    table = exports.faces(crop_here(add_files(tmp_path, files)))
    assert table.columns[:7] == ["face", "file", "x", "y", "w", "h", "score"]
    assert [(*row[1:7], row[table.columns.index("category")]) for row in table.rows] == [
        ("chef/a.png", 10, 5, 12, 16, 0.9, "chef|nurse"),
        ("chef/b.png", 10, 5, 12, 16, 0.9, "chef"),
    ]


def test_an_image_with_no_face_is_counted_and_not_tried_again(db, tmp_path, detector):
    detector.boxes = []
    collection = crop_here(add_files(tmp_path, {"a.png": plain(1)}))
    assert (collection.cropped_count, collection.faceless_count, collection.face_count) == (1, 1, 0)
    assert cropping.queue_cropping(collection) == 0


def test_a_job_that_runs_twice_at_once_adds_nothing_twice(db, tmp_path, detector):
    collection = add_files(tmp_path, {"a.png": plain(1)})
    block = collection.images.get().pk // cropping.IMAGES_A_JOB

    def overtaken(image):
        del detector.detect
        cropping.crop_batch(collection.pk, block)
        return detector.boxes

    detector.detect = overtaken
    crop_here(collection)
    assert collection.face_count == collection.cropped_count == Face.objects.count() == 1
    assert storage.exists(Face.objects.get().crop)


def test_a_job_begun_with_another_detector_stores_nothing(db, tmp_path, detector):
    collection = add_files(tmp_path, {"a.png": plain(1)})

    def switched(image):
        Collection.objects.update(detector="another")
        return detector.boxes

    detector.detect = switched
    with pytest.raises(RuntimeError, match="detector changed"):
        cropping.crop_batch(collection.pk, collection.images.get().pk // cropping.IMAGES_A_JOB)
    assert not Face.objects.exists()


def test_an_image_erased_while_it_is_cropped_leaves_no_crop(db, tmp_path, settings, detector):
    collection = add_files(tmp_path, {"a.png": plain(1)})

    def erased(image):
        erasing.erase_images([collection.images.get().pk])
        return detector.boxes

    detector.detect = erased
    assert crop_here(collection).face_count == 0
    assert list(settings.MEDIA_ROOT.rglob("*.jpg")) == []


def test_images_added_during_a_crop_are_cropped_too(db, tmp_path, detector, workers_here):
    collection = add_files(tmp_path, {"a.png": plain(1)})

    def interrupted(image):
        del detector.detect
        add_files(tmp_path, {"b.png": plain(2)})
        return detector.boxes

    detector.detect = interrupted
    reports = []
    cropping.crop_collection(collection, lambda *report: reports.append(report))
    assert (reports[0], reports[-1], collection.face_count) == ((0, 1), (2, 2), 2)


def test_a_lost_copy_is_named_and_the_rest_go_on(db, tmp_path, detector, workers_here):
    collection = add_files(tmp_path, {"a.png": plain(1), "b.png": plain(2)})
    default_storage.delete(collection.images.get(places__file="a.png").stored_name)
    with pytest.raises(UserError, match=r"1 image could not be cropped.*a\.png is missing"):
        cropping.crop_collection(collection)
    assert collection.face_count == 1

    cropping.crop_collection(add_files(tmp_path, {}))
    assert Face.objects.count() == 2
    assert not Job.objects.exists()


def test_a_gpu_is_refused_in_plain_words(tmp_path, command):
    add_files(tmp_path, {"a.png": plain(1)})
    with pytest.raises(UserError, match="cannot crop on a GPU yet"):
        command("images", "crop", "photos", "--device", "cuda")


def test_a_mistyped_collection_gets_a_suggestion(tmp_path, command):
    add_files(tmp_path, {"a.png": plain(1)})
    with pytest.raises(UserError, match="Did you mean 'photos'"):
        command("images", "crop", "fotos")


@needs_detector
def test_cropping_resumes_after_kill_9(installation):
    total = 96
    portrait = sample.portrait(sample.SITTERS["doctor"][0]).resize((640, 640))
    files = {f"{n}.jpg": encoded(portrait, "JPEG", comment=str(n)) for n in range(total)}
    installation.run("images", "add", "photos", write_files(installation.folder / "in", files))

    with contextlib.closing(sqlite3.connect(installation.home / "facetally.sqlite3")) as database:

        def faces():
            return database.execute("SELECT id FROM corpus_face").fetchall()

        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with installation.start("images", "crop", "photos", "--workers", "1", **quiet) as crop:
            while not faces():
                assert crop.poll() is None
                time.sleep(0.01)
            workers = psutil.Process(crop.pid).children()
            crop.kill()
        wait_until_ended(workers)
        before = faces()
        assert 0 < len(before) < total

        resumed = installation.attempt("images", "crop", "photos")

        assert f"has {total} faces in {total} images" in resumed.stdout
        assert f" 0/{total - len(before)} " in resumed.stderr.strip().splitlines()[0]
        assert set(before) < set(faces())
    rows = installation.export("photos", "faces")
    assert sorted(row["file"] for row in rows) == sorted(files)
    assert all((installation.home / "files" / row["crop"]).is_file() for row in rows)
