"""An image that is removed on request goes from every app."""

import io
import zipfile
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.conf import settings as site
from django.core.management import call_command
from django.db import connection, transaction
from PIL import Image as Pixels

from analysis.models import Run
from annotation.models import Coder as CoderRow
from annotation.models import KnownFace
from corpus import detectors, ingest
from corpus.gathering.models import Entry
from corpus.models import Category, Collection, Image, Report, Takedown
from corpus.moderation import reports
from corpus.sources import failures, open_source
from experiments.models import Upload
from experiments.uploads import send_to_coders
from facetally.backups import erasures
from foundation.errors import UserError
from foundation.files import erasure_log
from foundation.models import AuditEvent, Project
from tests.support.analyses import work
from tests.support.experiments import Volunteer, make_experiment, picture, rows
from tests.support.images import FixedDetector, add_files, crop_here, encoded, write_files
from tests.support.invariants import assert_rules_hold
from tests.support.known import study_with_known
from tests.support.labelling import Coder, make_study, rows_of

THEIRS, OTHER = picture(1), picture(2)
FILES = {"a name/theirs.jpg": THEIRS, "nurse/other.jpg": OTHER}


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "files"
    monkeypatch.setattr(detectors, "load", lambda name: FixedDetector())


@pytest.fixture
def image(db, tmp_path):
    return crop_here(add_files(tmp_path / "in", FILES)).images.get(occurrences__category="a name")


def remove(client, image):
    return client.post(f"/images/{image.pk}/remove/")


def stored(folder=""):
    return [path for path in (site.MEDIA_ROOT / folder).rglob("*") if path.is_file()]


def ask_for_pack(client, name):
    client.post(f"/studies/{name}/pack/", {"set_images": "on"})
    work()
    [pack] = [path for path in stored("results") if path.suffix == ".zip"]
    with zipfile.ZipFile(io.BytesIO(pack.read_bytes())) as archive:
        return archive.namelist(), b"".join(map(archive.read, archive.namelist()))


@pytest.mark.django_db(transaction=True)
def test_it_goes_from_collections_studies_packs_and_the_disk(researcher, image, tmp_path):
    crop_here(add_files(tmp_path / "twin", {"copy.jpg": THEIRS}, "second"))
    faces = make_study(collection=image.collection)
    wholes = make_study(name="wholes", collection=image.collection, labelling={"unit": "image"})
    coder, late = Coder(faces).work(), Coder(wholes)
    reports.report_face(image.faces.get().pk, reporter="p0001", reason="That is me.")
    reports.decide(Report.objects.get(), restore=True, by="researcher")
    names, content = ask_for_pack(researcher, "faces")
    assert b"theirs.jpg" in content and sum(name.endswith(".jpg") for name in names) == 2

    asked = researcher.get(f"/images/{image.pk}/remove/")
    assert "photos, second" in asked.text and Image.objects.count() == 3
    remove(researcher, image)

    assert not [path for path in stored() if image.sha256 in path.name]
    assert stored("results") == [] and not Report.objects.exists()
    counts = Collection.objects.order_by("name").values_list("image_count", "face_count")
    assert list(counts) == [(1, 1), (0, 0)]
    assert list(Category.objects.values_list("name", flat=True)) == ["nurse"]
    for task in list(late.desk.tasks):  # Answers that were on their way are not refused.
        late.answer(task=task)
    for study in (faces, wholes):
        assert [row["file"] for row in rows_of(study, "labels")] == ["nurse/other.jpg"]
        assert_rules_hold(study)
    assert CoderRow.objects.get(pk=coder.person.pk).answered == 2
    names, content = ask_for_pack(researcher, "faces")
    assert b"theirs.jpg" not in content and sum(name.endswith(".jpg") for name in names) == 1
    assert AuditEvent.objects.get(action="removed on request").by == "researcher"


@pytest.mark.django_db(transaction=True)
def test_it_cannot_come_back_but_another_project_keeps_its_own(researcher, image, tmp_path):
    remove(researcher, image)
    again = ingest.add_images("later", write_files(tmp_path / "again", FILES))
    assert (again.images, again.rejected) == (1, [("a name/theirs.jpg", ingest.TAKEN_DOWN)])
    assert not [path for path in stored() if image.sha256 in path.name]

    with open_source(tmp_path / "again") as source:
        ingest.add_source("far", source, project=Project.objects.create(name="Other"))
    remove(researcher, Image.objects.get(collection__name="later"))
    assert Collection.objects.get(name="far").images.count() == len(stored("images")) == 2


def test_kept_results_that_knew_its_true_age_are_erased(researcher):
    study = study_with_known(files=True)
    run = Run.objects.create(project=study.project, order={}, version="kept", kept_edition=1)
    run.studies_read.add(study)
    remove(researcher, KnownFace.objects.first().item.face.image)
    run.refresh_from_db()
    assert (run.kept_edition, len(rows_of(study, "known-faces"))) == (None, 3)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("start", ["collection", "upload"])
def test_participants_uploads_go_and_their_answers_stay(researcher, image, start):
    study = make_experiment(experiment={"stimuli_per_person": 2})
    Volunteer(study).answer(image=THEIRS).work()
    at_work = Volunteer(study).answer(image=THEIRS)
    send_to_coders._add_uploads(study, send_to_coders._with_collection(study).collection)
    upload, trials = Upload.objects.first(), len(rows(study, "trials"))

    if start == "collection":
        remove(researcher, image)
    else:
        researcher.post(f"/studies/trial/uploads/{upload.pk}/remove/")

    assert Upload.objects.count() == len(stored("uploads")) == 1
    assert len(list(study.design.images(study))) == 1
    assert not Image.objects.filter(sha256=upload.sha256).exists()
    assert len(rows(study, "trials")) == trials
    assert researcher.get("/studies/trial/uploads/").status_code == 200
    assert researcher.get(at_work.path).status_code == 200
    assert at_work.work().person.completion_code
    with pytest.raises(UserError, match="removed from this study on request"):
        Volunteer(study).upload(THEIRS)


def uploaded(content, *, recorded=True):
    """Without `recorded`, as release 0.1.0 stored it."""
    Volunteer(make_experiment(experiment={"stimuli_per_person": 1})).answer(image=content)
    if not recorded:
        Upload.objects.update(original_sha256="")
    return Upload.objects.get()


def remove_upload(client, upload):
    return client.post(f"/studies/trial/uploads/{upload.pk}/remove/", follow=True).text


def assert_barred(tmp_path, content=THEIRS):
    added = ingest.add_images("later", write_files(tmp_path / "later", {"a": content, "b": OTHER}))
    assert (added.images, added.rejected) == (1, [("a", ingest.TAKEN_DOWN)])


def sideways(content):
    exif = Pixels.Exif()
    exif[0x0112] = 6
    return encoded(Pixels.open(io.BytesIO(content)).resize((2000, 90)), "JPEG", exif=exif)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("came", ["as a file", "unrecorded", "pasted", "large and pasted"])
def test_an_uploads_original_goes_from_every_collection_for_good(researcher, tmp_path, came):
    large = encoded(Pixels.open(io.BytesIO(THEIRS)).resize((2400, 200)), "JPEG")
    original = {"pasted": THEIRS, "large and pasted": large}.get(came, sideways(THEIRS))
    for name in ("photos", "second"):
        crop_here(add_files(tmp_path / name, {"theirs": original, "other": OTHER}, name))
    pasted = encoded(Pixels.open(io.BytesIO(original)))
    upload = uploaded(pasted if "pasted" in came else original, recorded=came != "unrecorded")

    page = remove_upload(researcher, upload)

    assert "removed from this project" in page
    assert ("was not recorded" in page) == (came == "unrecorded")
    assert list(Image.objects.values_list("occurrences__file", flat=True)) == ["other", "other"]
    assert original not in [path.read_bytes() for path in stored()]
    assert_barred(tmp_path, original)


@pytest.mark.parametrize("recorded", [True, False])
def test_an_original_that_was_never_here_cannot_come(researcher, tmp_path, recorded):
    remove_upload(researcher, uploaded(THEIRS, recorded=recorded))
    assert_barred(tmp_path)
    (table := tmp_path / "later" / "list.csv").write_text("file,category\na,cook\n")
    with pytest.raises(UserError, match="no usable image"):
        call_command("images", "add", "listed", str(table), stdout=io.StringIO())
    assert Entry.objects.get().outcome == failures.TAKEN_DOWN


def test_among_many_of_its_size_a_job_finds_the_original(researcher, image, tmp_path):
    add_files(tmp_path / "many", {f"{n}.jpg": picture(n) for n in range(3, 20)})
    page = remove_upload(researcher, uploaded(THEIRS, recorded=False))
    assert "in the background" in page and "removed from this project" not in page
    work()
    assert not Image.objects.filter(pk=image.pk).exists() and Image.objects.count() == 18


@pytest.mark.parametrize("by", ["an upgrade", "a restore", "a restore of an old record"])
def test_a_removal_that_is_applied_again_finds_the_original(researcher, image, tmp_path, by):
    upload, project = uploaded(THEIRS, recorded=False), image.collection.project
    with transaction.atomic():
        remove_upload(researcher, upload)
        transaction.set_rollback(True)
    [record] = [one for one in erasure_log.read_all() if upload.sha256 in one["hashes"][:1]]
    if by == "an upgrade":
        Takedown.objects.create(project=project, sha256=upload.sha256)
        migration = import_module("experiments.migrations.0003_hide_left_out_copies")
        migration.seek_originals(apps, SimpleNamespace(connection=connection))
        work()
    else:
        Upload.objects.all().delete()  # The backup is from before the upload.
        if "old" in by:
            del record["sizes"]
        erasures.reapply([record])
    assert list(Image.objects.values_list("occurrences__file", flat=True)) == ["nurse/other.jpg"]
    assert_barred(tmp_path)


def test_only_editors_remove_an_image(viewer, outsider, image):
    assert [remove(one, image).status_code for one in (viewer, outsider)] == [403, 404]
    assert Image.objects.count() == 2
