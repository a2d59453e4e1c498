import contextlib
import os
import sqlite3
import subprocess
import time

import psutil
import pytest
from django.core.files.storage import default_storage
from numpy.testing import assert_allclose
from PIL import ExifTags, Image

from corpus import detectors, tables
from corpus.cropping import crop_jobs, crops, engines
from corpus.detectors.base import Box, SearchPass, View
from corpus.models import Collection, Face
from corpus.moderation import erasure
from facetally import sample
from foundation import jobs
from foundation.errors import UserError
from foundation.files import imaging, storage
from foundation.models import Job
from tests.support.images import QUARTERS, add_files, card, crop_here, encoded, plain, write_files
from tests.support.processes import wait_until_ended
from tests.support.reference import shared


@pytest.fixture
def workers_here(monkeypatch):
    """In place of child processes, which cannot see a test's database."""

    class Workers(contextlib.nullcontext):
        def __init__(self, count, kind, queue):
            super().__init__(self)

        def replace_dead(self):
            if job := jobs.claim():
                jobs.run(job)
            return 0

    monkeypatch.setattr(crop_jobs, "ChildWorkers", Workers)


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


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_large_photograph_is_turned_part_by_part(monkeypatch, orientation):
    monkeypatch.setattr(imaging, "LARGE_PIXELS", 0)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = encoded(Image.effect_noise((96, 64), 50).convert("RGB"), "JPEG", exif=exif.tobytes())
    parts, whole = imaging.decode_for_parts(content), imaging.decode(content).pixels
    box = (3, 10, 43, 30)
    assert (parts.stored.size, parts.size) == ((96, 64), whole.size)
    assert parts.crop(box).tobytes() == whole.crop(box).tobytes()
    assert parts.reduce(2, box).tobytes() == whole.reduce(2, box).tobytes()
    everything = View(SearchPass(1, 0), (0, 0, *whole.size), box)
    assert (everything.planes(parts) == everything.planes(whole)).all()


def test_a_jpeg_that_is_decoded_halved_has_its_boxes_in_the_originals_pixels(
    db, tmp_path, detector, monkeypatch
):
    monkeypatch.setattr(imaging, "MAX_PIXELS_UNHALVED", 0)
    detector.boxes = [Box(140, 12.5, 20, 25, 0.9), Box(190, 90, 20, 20, 0.9)]
    collection = crop_here(add_files(tmp_path, {"a.jpg": encoded(card(401, 200), "JPEG")}))
    faces = collection.faces.order_by("number")
    assert list(faces.values_list(*"xywh")) == [(280, 25, 40, 50), (380, 180, 21, 20)]
    assert crop_of(faces[0]).size == (40, 40)
    assert_allclose(crop_of(faces[0]).getpixel((20, 20)), QUARTERS[1], atol=10)


def test_a_box_is_cut_at_the_edge_and_a_large_crop_is_shrunk(db, tmp_path, detector):
    detector.boxes = [Box(-50, -50, 40, 40, 0.9), Box(-20, -10, 1300, 900, 0.9)]
    face = crop_here(add_files(tmp_path, {"a.png": encoded(card(1200, 800))})).faces.get()
    assert (face.number, face.x, face.y, face.w, face.h) == (0, 0, 0, 1200, 800)
    assert max(crop_of(face).size) == crops.SIDE


def test_the_faces_table_has_one_row_per_face_with_every_category(db, tmp_path, detector):
    files = {"chef/a.png": plain(1), "chef/b.png": plain(2), "nurse/c.png": plain(1)}
    table = tables.faces(crop_here(add_files(tmp_path, files)))
    assert list(table.columns)[:7] == ["face", "file", "x", "y", "w", "h", "score"]
    assert [(*row[1:7], row[list(table.columns).index("category")]) for row in table.rows] == [
        ("chef/a.png", 10, 5, 12, 16, 0.9, "chef|nurse"),
        ("chef/b.png", 10, 5, 12, 16, 0.9, "chef"),
    ]


def test_an_image_with_no_face_is_counted_and_not_tried_again(db, tmp_path, detector):
    detector.boxes = []
    collection = crop_here(add_files(tmp_path, {"a.png": plain(1)}))
    assert (collection.cropped_count, collection.faceless_count, collection.face_count) == (1, 1, 0)
    assert not crop_jobs.queue_cropping(collection)


def test_a_job_that_runs_twice_at_once_adds_nothing_twice(db, tmp_path, detector):
    collection = add_files(tmp_path, {"a.png": plain(1)})
    block = collection.images.get().pk // engines.CPU.span

    def overtaken(image):
        del detector.detect
        engines.crop_one_by_one(collection.pk, block)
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
        engines.crop_one_by_one(collection.pk, collection.images.get().pk // engines.CPU.span)
    assert not Face.objects.exists()


def test_an_image_erased_while_it_is_cropped_leaves_no_crop(db, tmp_path, settings, detector):
    collection = add_files(tmp_path, {"a.png": plain(1)})

    def erased(image):
        erasure.erase_images([collection.images.get().pk])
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
    crop_jobs.crop_collection(collection, lambda *report: reports.append(report))
    assert (reports[0], reports[-1], collection.face_count) == (
        ("Cropping", 0, 1),
        ("Cropping", 2, 2),
        2,
    )


def test_a_lost_copy_is_named_and_the_rest_go_on(db, tmp_path, detector, workers_here):
    collection = add_files(tmp_path, {"a.png": plain(1), "b.png": plain(2)})
    default_storage.delete(collection.images.get(occurrences__file="a.png").stored_name)
    with pytest.raises(UserError, match=r"1 image could not be cropped.*a\.png is missing"):
        crop_jobs.crop_collection(collection)
    assert collection.face_count == 1

    crop_jobs.crop_collection(add_files(tmp_path, {}))
    assert Face.objects.count() == 2
    assert not Job.objects.exists()


def test_an_image_that_breaks_the_detector_fails_alone(db, tmp_path, detector, workers_here):
    collection = add_files(tmp_path, {f"{n}.png": plain(n) for n in range(3)})
    detector.detect = lambda image: detector.boxes[: 1 // abs(image.getpixel((0, 0))[0] - 1)]
    with pytest.raises(UserError, match=r"1 image could not be cropped.*1\.png could not be"):
        crop_jobs.crop_collection(collection)
    assert collection.cropped_count == collection.face_count == 2


def test_no_face_is_recorded_whose_crop_could_not_be_stored(db, tmp_path, settings, detector):
    collection = add_files(tmp_path, {"a.png": plain(1)})
    (settings.MEDIA_ROOT / "crops").touch()
    assert crop_here(collection).cropped_count == Face.objects.count() == 0
    assert "cannot take more files" in crop_jobs.job_errors(collection)[0]


def test_a_crop_that_a_kill_left_half_written_is_written_again(db, tmp_path, settings, detector):
    collection = add_files(tmp_path, {"a.png": plain(1)})
    sha256 = collection.images.get().sha256
    name = f"crops/{sha256[:2]}/{sha256}-10-5-12-16.jpg"
    storage.put(name, b"\xff\xd8")
    face = crop_here(collection).faces.get()
    assert (face.crop, crop_of(face).size) == (name, (26, 26))


def test_every_file_and_its_name_are_synced(settings, monkeypatch):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    files = {f"crops/{n % 3}/{n}": bytes([n]) for n in range(storage.MAX_OPEN_FILES + 5)}
    storage.put_all(files)
    assert {name: storage.get(name) for name in files} == files
    assert synced >= {path.stat().st_ino for path in settings.HOME.rglob("*")}


def test_a_collection_keeps_the_setting_of_its_first_crop(db, tmp_path, detector, monkeypatch):
    monkeypatch.setattr(detectors, "choose", lambda name: detectors.Choice("fixed", None))
    collection = add_files(tmp_path, {"a.png": plain(1)})
    crop_jobs.assign_detector(collection, thorough=True)
    assert crop_jobs.assign_detector(collection).name == "fixed-thorough"
    assert next(iter(tables.faces(crop_here(collection)).rows))[-1] == "fixed-thorough"
    assert crop_jobs.assign_detector(collection).name == "fixed-thorough"
    with pytest.raises(UserError, match="was cropped with the thorough setting"):
        crop_jobs.assign_detector(collection, thorough=False)


def test_a_mistyped_collection_gets_a_suggestion(tmp_path, command):
    add_files(tmp_path, {"a.png": plain(1)})
    with pytest.raises(UserError, match="Did you mean 'photos'"):
        command("images", "crop", "fotos")


@pytest.mark.sqlite
@pytest.mark.parametrize("engine", [[], ["--batched"]], ids=["one by one", "batched"])
def test_a_crop_killed_half_way_resumes_with_no_face_missing_or_doubled(installation, engine):
    if engine:
        pytest.importorskip("torch", reason="needs the models extra")
    total = 200
    installation.environment["FACETALLY_MODELS"] = str(shared("models"))
    portrait = sample.portrait(sample.SITTERS["doctor"][0]).resize((160, 160))
    pair = Image.new("RGB", (320, 160))
    for left in (0, 160):
        pair.paste(portrait, (left, 0))
    files = {f"{n}.jpg": encoded(pair, "JPEG", comment=str(n)) for n in range(total)}
    installation.run("images", "add", "photos", write_files(installation.folder / "in", files))
    command = ["images", "crop", "photos", "--device", "cpu", "--workers", "1", *engine]
    path = installation.home / "facetally.sqlite3"

    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:

        def faces():
            return database.execute("SELECT id, image_id, x, crop FROM corpus_face").fetchall()

        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with installation.start(*command, **quiet) as crop:
            while not faces():
                assert crop.poll() is None
                time.sleep(0.005)
            workers = psutil.Process(crop.pid).children()
            crop.kill()
        wait_until_ended(workers)
        before = faces()
        assert 0 < len(before) < 2 * total
        # In place of waiting for the dead worker's lease to end.
        database.execute("UPDATE foundation_job SET available_at = '2000-01-01 00:00:00'")

        resumed = installation.attempt(*command)

        assert f"has {2 * total} faces in {total} images" in resumed.stdout
        assert f" 0/{total - len(before) // 2} " in resumed.stderr.strip().splitlines()[0]
        after = faces()
    assert set(before) < set(after)
    assert len(after) == len({(image, x // 160) for _, image, x, _ in after}) == 2 * total
    stored = {path: path.read_bytes() for path in installation.home.glob("files/crops/*/*.jpg")}
    assert stored.keys() == {installation.home / "files" / name for *_, name in after}
    assert len(set(stored.values())) <= 2  # Each is whole: the images differ only in a comment.
