import pytest
from django.core.files.storage import default_storage

from annotation.assignment.conflicts import bar
from annotation.assignment.tasks import NotAssignedError
from annotation.models import Bar, Item, Label, Revision, Slot
from corpus.models import Collection, Face, Image, ImageOccurrence, Report
from corpus.moderation.erasure import erase_images
from corpus.moderation.reports import report_face
from crowd.participants import flow
from crowd.studies.designs import NextPage
from foundation.db.transactions import writing
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import (
    NO_CHECK,
    Coder,
    labelled_study,
    make_collection,
    make_study,
    rows_of,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def erase(django_capture_on_commit_callbacks):
    def run(*faces):
        with django_capture_on_commit_callbacks(execute=True):
            erase_images(face.image_id for face in faces)

    return run


def stored(face):
    return [default_storage.exists(name) for name in (face.image.stored_name, face.crop)]


def counts(collection):
    collection.refresh_from_db()
    names = ("image_count", "cropped_count", "faceless_count", "face_count")
    return [getattr(collection, name) for name in names]


def test_everything_of_an_erased_image_goes_and_coders_keep_their_credit(erase):
    study = labelled_study(3, files=True)
    gone, kept, _ = Face.objects.select_related("image", "collection")
    report_face(gone.pk, reporter="p0001", reason="")
    bar(flow.arrive(study), [gone.pk])
    changes = study.design.progress(study).changes

    erase(gone)
    erase(gone)

    models = (Image, ImageOccurrence, Face, Item, Slot, Label, Revision, Report, Bar)
    assert [model.objects.count() for model in models] == [2, 2, 2, 2, 6, 6, 6, 0, 0]
    assert (stored(gone), stored(kept)) == ([False, False], [True, True])
    assert counts(gone.collection) == [2, 2, 0, 2]
    assert list(study.design.work_done(study.people.all()).values()) == [3, 3, 3]
    assert study.design.progress(study).changes > changes
    assert len(rows_of(study, "labels")) == 6
    assert_rules_hold(study)


def test_uncropped_and_faceless_images_leave_the_right_counts():
    collection = make_collection(1)
    extra = [
        collection.images.create(sha256=letter * 64, width=1, height=1, face_count=faces)
        for letter, faces in (("a", None), ("b", 0))
    ]
    Collection.objects.update(image_count=3, cropped_count=2, faceless_count=1)

    erase_images(image.pk for image in extra)

    assert counts(collection) == [1, 1, 0, 1]


def test_a_copy_in_another_collection_keeps_the_files_and_the_report(erase):
    face = make_collection(1, files=True).faces.select_related("image").get()
    other = make_collection(1, "other")
    other.images.update(sha256=face.image.sha256)
    other.faces.update(crop=face.crop)
    copy = other.faces.select_related("image").get()
    report_face(face.pk, reporter="p0001", reason="")

    erase(face)
    assert stored(face) == [True, True]
    assert Report.objects.get().face == copy

    erase(copy)
    assert stored(face) == [False, False]


def test_files_stay_if_the_transaction_fails(django_capture_on_commit_callbacks):
    face = make_collection(1, files=True).faces.get()

    with django_capture_on_commit_callbacks(execute=True), pytest.raises(KeyError), writing():
        erase_images([face.image_id])
        raise KeyError

    assert Face.objects.get() == face
    assert stored(face) == [True, True]


def test_a_coder_who_holds_an_erased_face_moves_on(erase):
    study = make_study(4, attention=NO_CHECK)
    coder, other = Coder(study), Coder(study)
    answered = coder.face
    coder.answer()
    erased_task, next_task = coder.desk.tasks
    erase(*Face.objects.filter(pk__in=[answered, coder.face]))

    coder.answer()

    assert (coder.desk.step, coder.desk.answered, coder.desk.last_task) == (NextPage.WORK, 1, None)
    assert coder.desk.tasks[0] == next_task
    assert not Revision.objects.exists()
    with pytest.raises(NotAssignedError):
        other.answer(task=erased_task)
    assert_rules_hold(study)
