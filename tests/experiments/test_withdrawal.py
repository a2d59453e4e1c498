import io
from unittest.mock import Mock

import pytest
from django.core.serializers import serialize
from django.forms.models import model_to_dict

from analysis.models import Run
from corpus import ingest
from corpus.detectors.base import Box
from corpus.models import Image
from crowd.models import Person
from crowd.participants import exclusions, withdrawal
from experiments.models import Response, SamePerson, Trial, Upload
from experiments.uploads import conversion, erasure, send_to_coders
from foundation import jobs
from foundation.models import Job
from tests.support.experiments import Volunteer, make_experiment, picture, rows
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import Coder

pytestmark = pytest.mark.django_db


@pytest.fixture
def study(detector):
    detector.boxes = [Box(20, 20, 50, 50, 0.9)]
    return make_experiment(experiment={"stimuli_per_person": 2})


@pytest.fixture
def withdraw(client, django_capture_on_commit_callbacks):
    def post(volunteer):
        with django_capture_on_commit_callbacks(execute=True):
            return client.post(f"{volunteer.path}withdraw/", follow=True)

    return post


def stored_files(settings):
    found = settings.MEDIA_ROOT.rglob("*")
    return {path for path in found if path.is_file() and path.parent.name != "erasures"}


def test_only_the_arm_a_keyed_hash_and_what_pay_needs_are_left(study, client, withdraw, settings):
    Volunteer(study, "stays").work()
    others, files = rows(study, "trials"), stored_files(settings)
    volunteer = Volunteer(study, "leaver", demographics={"gender": "Female"}).work()
    exclusions.exclude(volunteer.person, by="researcher", reason="named leaver")
    arm = volunteer.arm
    assert b"Withdraw from this study" in client.get(volunteer.path).content
    assert b"cannot be undone" in client.get(f"{volunteer.path}withdraw/").content
    assert not volunteer.person.withdrawn

    assert b"You are withdrawn" in withdraw(volunteer).content
    for_pay = {"completion_code", "had_worked", "last_outcome"}
    left = {key for key, value in model_to_dict(volunteer.person).items() if value}
    assert (
        left
        == {"id", "study", "token", "number", "recruiter_hash", "withdrawn", "attention"} | for_pay
    )
    assert "leaver" not in serialize("json", Person.objects.all())
    assert not volunteer.person.exclusion_events.exists()
    for model in (Trial, Response, Upload):
        assert not model.objects.filter(participant=volunteer.pk).exists()
    assert (rows(study, "trials"), stored_files(settings)) == (others, files)
    row = rows(study, "participants")[1]
    assert (row["arm"], row["status"], row["trials"]) == (arm, "withdrawn", 0)


def test_the_hash_differs_from_study_to_study(study, withdraw):
    both = [Volunteer(one, "leaver") for one in (study, make_experiment(name="other"))]
    for volunteer in both:
        withdraw(volunteer)
    assert len({volunteer.person.recruiter_hash for volunteer in both}) == 2


def test_their_images_leave_the_coders_too_unless_someone_else_gave_the_same(
    study, withdraw, settings
):
    Volunteer(study, "stays").answer(image=picture(1)).work()
    labelling = send_to_coders.send_to_coders(study)
    files = stored_files(settings)
    volunteer = Volunteer(study, "leaver").answer(image=picture(1)).work()
    send_to_coders.send_to_coders(study)
    Coder(labelling, "coder").work()
    assert len(rows(labelling, "labels")) == 3

    withdraw(volunteer)
    labelled = sorted(row["file"] for row in rows(labelling, "labels"))
    assert labelled == ["p0001-01-image.jpg", "p0001-02-image.jpg"]
    assert stored_files(settings) == files
    assert_rules_hold(labelling)


@pytest.mark.parametrize("files_go_at_once", [True, False])
def test_a_withdrawal_while_uploads_are_being_sent_still_erases(
    study, monkeypatch, files_go_at_once
):
    Volunteer(study, "stays").work()
    volunteer, add_source = Volunteer(study, "leaver").work(), ingest.add_source

    def withdraw_meanwhile(*arguments, **options):
        withdrawal.withdraw(volunteer.person)
        if files_go_at_once:
            erasure.delete_files(volunteer.pk)
        return add_source(*arguments, **options)

    monkeypatch.setattr(ingest, "add_source", withdraw_meanwhile)
    labelling = send_to_coders.send_to_coders(study)
    assert Image.objects.count() == labelling.design.progress(labelling).total == 2


def test_a_coder_who_withdraws_leaves_the_experiments_results_too(study, client):
    Volunteer(study, "both").work()
    Volunteer(study, "other").work()
    labelling = send_to_coders.send_to_coders(study)
    client.get(labelling.arrival_path, {"id": "both"})
    coder = Coder(labelling, "both").work()
    run = Run.objects.create(project=study.project, order={}, outcome_json='{"coded": 1}')
    run.studies_read.add(study)
    assert SamePerson.objects.exists()

    withdrawal.withdraw(coder.person)
    client.get(labelling.arrival_path, {"id": "both"})

    assert (Run.objects.get().outcome_json, SamePerson.objects.count()) == ("{}", 0)


def test_a_job_deletes_the_files_if_the_server_dies_first(study, settings):
    withdrawal.withdraw(Volunteer(study).work().person)
    assert len(stored_files(settings)) == 2
    jobs.run(jobs.claim(erasure.delete_leftover_files.kind))
    assert stored_files(settings) == set()


def test_that_job_deletes_the_coders_copies_too_unless_someone_else_gave_the_same(study, settings):
    Volunteer(study).answer(image=picture(1)).work()
    send_to_coders.send_to_coders(study)
    files = stored_files(settings)
    volunteer = Volunteer(study).answer(image=picture(1)).work()
    send_to_coders.send_to_coders(study)
    withdrawal.withdraw(volunteer.person)
    jobs.run(jobs.claim(erasure.delete_leftover_files.kind))
    assert stored_files(settings) == files


def test_a_withdrawal_while_their_image_is_cropped_leaves_no_crop_and_fails_no_job(
    study, detector, withdraw, settings
):
    volunteer = Volunteer(study, "leaver").work()
    Volunteer(study, "stays").work()

    def withdraw_meanwhile(image):
        withdraw(volunteer)
        return detector.boxes

    detector.detect = withdraw_meanwhile
    labelling = send_to_coders.send_to_coders(study)
    assert labelling.design.progress(labelling).total == 2
    assert len(stored_files(settings)) == 2 * len(["upload", "copy", "crop"])
    assert not Job.objects.filter(kind="crop").exists()


def test_crops_of_a_job_that_died_before_recording_them_go_too(
    study, withdraw, settings, monkeypatch
):
    volunteer = Volunteer(study).work()
    monkeypatch.setattr("corpus.cropping.crops.record_faces", Mock(side_effect=SystemExit))
    with pytest.raises(SystemExit):
        send_to_coders.send_to_coders(study)
    assert any("crops" in path.parts for path in stored_files(settings))
    withdraw(volunteer)
    jobs.run(jobs.claim(erasure.delete_leftover_files.kind))
    assert stored_files(settings) == set()


def test_an_open_tab_stores_nothing_after_the_withdrawal(study, client, withdraw):
    volunteer = Volunteer(study).answer()
    withdraw(volunteer)
    client.post(f"{volunteer.path}step", {"position": 0})
    sent = client.post(
        f"{volunteer.path}uploads", {"position": 0, "question": "image", "file": "x"}
    )
    assert sent.status_code == 409
    assert not Response.objects.exists()


def test_a_withdrawal_in_another_tab_while_an_image_is_decoded_is_no_server_error(
    study, client, monkeypatch, settings
):
    volunteer, clean = Volunteer(study), conversion.convert

    def withdraw_meanwhile(*arguments):
        withdrawal.withdraw(volunteer.person)
        return clean(*arguments)

    monkeypatch.setattr(conversion, "convert", withdraw_meanwhile)
    form = {"position": 0, "question": "image", "file": io.BytesIO(picture())}
    assert client.post(f"{volunteer.path}uploads", form).status_code == 409
    assert stored_files(settings) == set()
