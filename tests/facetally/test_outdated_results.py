"""What is kept of a study is not served once someone's work, or an image, has been set aside."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from analysis.models import Run
from analysis.web import result_cache
from analysis.web.analysis_request import AnalysisRequest
from analysis.web.pack import PACK_KIND
from corpus import detectors
from corpus.models import Face, Image, Report
from corpus.moderation import bad_crops, reports
from crowd.models import Person
from crowd.participants import exclusions, submissions, withdrawal
from experiments.models import Upload
from experiments.uploads import send_to_coders
from tests.support.analyses import install_mean, work
from tests.support.experiments import Volunteer, make_experiment, picture, rows
from tests.support.images import FixedDetector, add_files, crop_here
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import Coder, face_states, make_study

pytestmark = pytest.mark.django_db
BY = {"by": "researcher", "reason": "careless"}


@pytest.fixture(autouse=True)
def quick(settings, tmp_path, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "files"
    monkeypatch.setattr(detectors, "load", lambda name: FixedDetector())
    monkeypatch.setattr(
        "corpus.cropping.crop_jobs.crop_collection", lambda one, progress: crop_here(one)
    )
    monkeypatch.setattr("analysis.web.pack.analyses.list_recipes", lambda study: [])


@pytest.fixture
def loop(db):
    """An experiment whose first two uploads went to a coder, and whose third has not."""
    trial = make_experiment(experiment={"stimuli_per_person": 1})
    first, second = (Volunteer(trial).answer(image=picture(n)).work().person for n in (1, 2))
    labelling = send_to_coders.send_to_coders(trial)
    Volunteer(trial).work()
    coder = Coder(labelling).work().person
    return SimpleNamespace(
        trial=trial, labelling=labelling, first=first, second=second, coder=coder
    )


def keep_packs(*studies):
    runs = [result_cache.request_run(AnalysisRequest(PACK_KIND, study)) for study in studies]
    work()
    return [f"/analyses/{run.pk}/files/{run.study.name}-pack.zip" for run in runs]


def status(client, address):
    response = client.get(address)
    response.getvalue()  # Or its file would stay open.
    return response.status_code


def served(client, addresses):
    found = [[status(client, root + one) for root in ("", "/api")] for one in addresses]
    assert all(page == api for page, api in found)
    return [page == 200 for page, _ in found]


def face_of(person):
    return Face.objects.get(image__sha256=Upload.objects.get(participant=person.pk).sha256)


def test_whatever_sets_work_aside_outdates_the_packs_that_hold_it(loop, viewer):
    face, other = face_of(loop.first), make_study()
    changes = {
        "exclude a participant": lambda: exclusions.exclude(loop.first, **BY),
        "restore them": lambda: exclusions.restore(loop.first, **BY),
        "return": lambda: submissions.mark_returned(loop.second, timed_out=True),
        "exclude a coder": lambda: exclusions.exclude(loop.coder, **BY),
        "discard": lambda: bad_crops.set_discarded(face.collection, [face.pk], True, by="a"),
        "report": lambda: reports.report_face(face.pk, reporter="a", reason=""),
    }
    for name, change in changes.items():
        packs = keep_packs(loop.trial, loop.labelling, other)
        assert served(viewer, packs) == [True, True, True], name
        change()
        assert served(viewer, packs) == [False, False, True], name
    packs = keep_packs(loop.trial, loop.labelling)
    send_to_coders.leave_out(loop.trial, send_to_coders.confirmed_uploads(loop.trial), True)
    assert served(viewer, packs) == [False, True]


def test_a_result_goes_with_an_exclusion_but_not_with_a_passed_check(researcher, monkeypatch):
    study = make_study()
    first = Coder(study).work().person
    run = result_cache.request_run(AnalysisRequest(install_mean(monkeypatch), study))
    work()
    addresses = [f"/analyses/{run.pk}/{name}" for name in ("numbers.json", "files/values.csv")]
    Coder(study).work()
    assert [status(researcher, one) for one in addresses] == [200, 200]
    exclusions.exclude(first, **BY)
    assert [status(researcher, one) for one in addresses] == [404, 404]
    assert researcher.get(f"/api/analyses/{run.pk}/").json()["result"] is None
    work()
    assert [status(researcher, one) for one in addresses] == [200, 200]


def test_an_excluded_persons_upload_leaves_the_coders_until_they_are_restored(loop):
    exclusions.exclude(loop.first, **BY)
    assert face_states(loop.labelling) == ["removed", "open"]
    reports.report_face(face_of(loop.first).pk, reporter="a", reason="")
    reports.decide(Report.objects.get(), restore=True, by="researcher")
    assert face_of(loop.first).image.visibility == "left_out"
    exclusions.restore(loop.first, **BY)
    assert [row["status"] for row in rows(loop.labelling, "labels")] == ["counted", "counted"]
    assert_rules_hold(loop.labelling)


def test_restoring_a_person_does_not_undo_a_report(loop):
    reports.report_face(face_of(loop.first).pk, reporter="a", reason="")
    exclusions.exclude(loop.first, **BY)
    exclusions.restore(loop.first, **BY)
    assert face_of(loop.first).image.visibility == "withheld"


def test_a_picture_that_someone_else_gave_too_stays_as_theirs(loop, tmp_path):
    original = crop_here(add_files(tmp_path / "in", {"a.jpg": picture(1)})).images.get()
    exclusions.exclude(loop.first, **BY)
    twin = Volunteer(loop.trial).answer(image=picture(1)).work().person
    send_to_coders.send_to_coders(loop.trial)
    assert face_of(loop.first).image.visibility == "visible"
    withdrawal.withdraw(twin)
    assert face_of(loop.first).image.visibility == "left_out"
    assert Image.objects.get(pk=original.pk).visibility == "visible"


def test_a_withdrawal_leaves_its_uploads_report_with_the_original(loop, tmp_path):
    original = crop_here(add_files(tmp_path / "in", {"a.jpg": picture(1)})).images.get()
    reports.report_face(face_of(loop.first).pk, reporter="a", reason="")
    withdrawal.withdraw(loop.first)
    assert Report.objects.get(face__image=original).face.image.visibility == "withheld"


def test_an_upgrade_hides_what_was_set_aside_before_it(loop, viewer):
    packs = keep_packs(make_study(), loop.trial)
    Person.objects.filter(pk=loop.first.pk).update(excluded=True)
    editor = SimpleNamespace(connection=connection)
    import_module("experiments.migrations.0003_hide_left_out_copies").hide_copies(apps, editor)
    import_module("analysis.migrations.0002_forget_outdated_results").forget(apps, editor)
    crops = [viewer.get(f"/crops/{face_of(one).pk}.jpg") for one in (loop.first, loop.second)]
    assert [crop.status_code for crop in crops] == [404, 200]
    assert served(viewer, packs) == [False, False]
    work()
    assert face_states(loop.labelling) == ["removed", "open"]
    viewer.get(Run.objects.first().get_absolute_url())
    work()
    assert served(viewer, packs[:1]) == [True]
