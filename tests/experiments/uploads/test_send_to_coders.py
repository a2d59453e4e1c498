"""From uploads to independent coders, and back."""

import pytest

from corpus.detectors.base import Box
from corpus.models import Face, ImageOccurrence
from corpus.moderation import bad_crops
from crowd import signals
from crowd.models import Person
from crowd.participants import exclusions, withdrawal
from crowd.studies import lifecycle
from experiments.models import Upload
from experiments.uploads import send_to_coders
from foundation import jobs
from foundation.errors import UserError
from tests.support.experiments import Volunteer, make_experiment, picture, rows
from tests.support.labelling import MAN, NO_FACE, WOMAN, Coder

pytestmark = pytest.mark.django_db

LARGE, SMALL = Box(40, 10, 50, 50, 0.9), Box(2, 2, 20, 20, 0.9)


@pytest.fixture
def study(detector):
    detector.boxes = [LARGE]
    return make_experiment(experiment={"stimuli_per_person": 1})


def arrive_as_coder(browser, labelling, recruiter_id):
    browser.get(labelling.arrival_path, {"id": recruiter_id})
    return Coder(labelling, recruiter_id)


def files_labelled(labelling, coder):
    labels = rows(labelling, "labels")
    return sorted(row["file"] for row in labels if row["coder"] == coder.person.pseudonym)


def test_the_coders_consensus_stands_beside_what_the_participant_said(study, command, researcher):
    for name in ("one", "two", "three", "four"):
        Volunteer(study, name).work(lambda arm, stimulus: {"gender": "male"})
    assert {row["coded_status"] for row in rows(study, "trials")} == {"not_sent"}
    assert "trial-uploads (face-labelling): open" in command("study", "label-uploads", study.name)
    labelling = lifecycle.find("trial-uploads")
    assert {row["coded_status"] for row in rows(study, "trials")} == {"open"}
    before = study.design.progress(study).changes

    first = Face.objects.get(image__occurrences__file="p0001-01-image.jpg").pk
    for name, answer in [("a", WOMAN), ("b", WOMAN), ("c", MAN)]:
        Coder(labelling, name).work(lambda face, answer=answer: answer if face == first else MAN)
    trials = rows(study, "trials")
    coded = [(row["gender"], row["coded_gender"], row["coded_age_bin"]) for row in trials]
    assert coded == [("male", "female", pytest.approx(13 / 3))] + [("male", "male", 5)] * 3
    assert study.design.progress(study).changes > before
    categories = {row["file"]: row["category"] for row in rows(labelling, "consensus")}
    assert categories == {row["image"]: row["filler"] or row["stimulus"] for row in trials}
    page = researcher.get(f"/studies/{study.name}/uploads/").content.decode()
    assert "Coders: female, age bin 4.3" in page
    assert page.count("Participant: male") == 2  # A control's answer is not about their image.


@pytest.mark.parametrize(("large_one", "gender"), [(MAN, "male"), (NO_FACE, "female")])
def test_the_main_face_is_the_largest_that_is_a_face(study, detector, large_one, gender):
    detector.boxes = [SMALL, LARGE]
    Volunteer(study, "one").work()
    labelling = send_to_coders.send_to_coders(study)
    large = Face.objects.get(w=50).pk
    for name in "abc":
        Coder(labelling, name).work(lambda face: large_one if face == large else WOMAN)
    [row] = rows(study, "trials")
    assert (row["coded_gender"], row["coded_faces"]) == (gender, 2)


def test_a_discarded_crop_does_not_hide_the_consensus_on_a_smaller_face(study, detector):
    detector.boxes = [SMALL, LARGE]
    Volunteer(study, "one").work()
    labelling = send_to_coders.send_to_coders(study)
    large = Face.objects.get(w=50)
    bad_crops.set_discarded(large.collection, [large.pk], True, by="researcher")
    for name in "abc":
        Coder(labelling, name).work(WOMAN)
    [row] = rows(study, "trials")
    assert (row["coded_status"], row["coded_gender"]) == ("resolved", "female")


def test_nobody_codes_their_own_upload_even_one_made_later(study, client):
    Volunteer(study, "one").work()
    Volunteer(study, "two").work()
    labelling = send_to_coders.send_to_coders(study)
    one = arrive_as_coder(client, labelling, "ONE")
    three = arrive_as_coder(client, labelling, "three")
    Volunteer(study, "three").work()
    assert send_to_coders.send_to_coders(study) == labelling
    assert files_labelled(labelling, one.work()) == ["p0002-01-image.jpg", "p0003-01-image.jpg"]
    assert files_labelled(labelling, three.work()) == ["p0001-01-image.jpg", "p0002-01-image.jpg"]
    assert ImageOccurrence.objects.count() == 3
    assert b"needs the link that holds" in type(client)().get(labelling.arrival_path).content


def test_a_researchers_own_study_of_the_uploads_follows_the_same_rules(study, client):
    Volunteer(study, "one").work()
    leaver = Volunteer(study, "two").work()
    send_to_coders.send_to_coders(study)
    own = lifecycle.create(
        "own", {"design": "face-labelling", "labelling": {"collection": "trial-uploads"}}
    )
    lifecycle.open_study(own)
    one = arrive_as_coder(client, own, "one")
    assert files_labelled(own, one.work()) == ["p0002-01-image.jpg"]

    told = []

    def note(study, **signal):
        told.append(study.name)

    signals.withdrawn.connect(note)
    withdrawal.withdraw(leaver.person)
    signals.withdrawn.disconnect(note)
    assert sorted(told) == ["own", "trial", "trial-uploads"]


def test_the_researcher_is_told_when_later_uploads_go_to_a_closed_study(study, researcher):
    Volunteer(study, "one").work()
    labelling, path = send_to_coders.send_to_coders(study), f"/studies/{study.name}/uploads/"
    assert "admits no coder" not in researcher.get(path).text
    lifecycle.close(labelling)
    Volunteer(study, "two").work()
    assert send_to_coders.send_to_coders(study).design.progress(labelling).total == 2
    assert "is closed, so it admits no coder" in researcher.get(path).text


def test_a_participant_with_no_id_is_known_by_their_browser(study, client):
    client.get(study.arrival_path)
    study.people.update(recruiter_id="briefly", id_key="briefly")  # For Volunteer to find them by.
    Volunteer(study, "briefly").work()
    study.people.update(recruiter_id="", id_key=None)
    labelling = send_to_coders.send_to_coders(study)
    assert b'data-page="no_work"' in client.get(labelling.arrival_path).content
    assert b'data-page="consent"' in type(client)().get(labelling.arrival_path).content


def test_the_researcher_reviews_first_and_one_button_does_the_rest(study, researcher, outsider):
    volunteers = [Volunteer(study, f"id{number}").work() for number in range(3)]
    Volunteer(study, "undecided").upload(picture())
    exclusions.exclude(volunteers[1].person, by="researcher", reason="a test")
    path, unwanted = f"/studies/{study.name}/uploads/", Upload.objects.first().pk
    for page, form in [("review/", {"change": "leave-out-all"}), ("coders/", {})]:
        assert outsider.post(path + page, form).status_code == 404
    researcher.post(f"{path}review/", {"change": "leave-out", "upload": [unwanted]})
    assert b"Send 1 upload to coders" in researcher.get(path).content

    assert b"being cropped" in researcher.post(f"{path}coders/", follow=True).content
    jobs.run(jobs.claim(send_to_coders.label_uploads.kind))
    assert b"/studies/trial-uploads/" in researcher.get(f"{path}coders/").content
    assert [current.file for current in ImageOccurrence.objects.all()] == ["p0003-01-image.jpg"]
    researcher.post(f"{path}review/", {"change": "leave-out-all"})
    assert [row["coded_status"] for row in rows(study, "trials")] == ["left_out"] * 2 + ["open"]
    restored = researcher.post(f"{path}review/", {"change": "restore-all"}, follow=True)
    assert "Restored: 2 uploads." in restored.text


def test_with_nothing_to_label_the_researcher_is_told(study, detector):
    with pytest.raises(UserError, match="has no uploads to label"):
        send_to_coders.send_to_coders(study)
    detector.boxes = []
    Volunteer(study).work()
    with pytest.raises(UserError, match="No face was found in the uploads"):
        send_to_coders.send_to_coders(study)
    assert rows(study, "trials")[0]["coded_status"] == "none_detected"
    assert Person.objects.count() == 1
