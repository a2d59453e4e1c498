"""What a study's first page says before it opens and while it runs, and its buttons."""

from datetime import timedelta

import pytest
from django.utils import timezone

from annotation import planner
from corpus.models import Face
from corpus.moderation import bad_crops
from crowd.models import Person, Study
from crowd.studies import cost_estimates, lifecycle
from foundation.models import AuditEvent
from tests.support.analyses import work
from tests.support.console import figures_of, submit, words_of
from tests.support.experiments import Volunteer, make_experiment
from tests.support.known import draft_with_known_collection, give
from tests.support.labelling import Coder, make_collection, make_study
from tests.support.visitors import PROLIFIC, Visitor

PAGE = "/studies/faces/"
pytestmark = pytest.mark.django_db


def press(client, change):
    return client.post(f"{PAGE}state/", {"change": change}, follow=True)


def state():
    return Study.objects.get(name="faces").state


def finish(study, minutes, ago=0, **standing):
    """Someone who took so many minutes, and finished so many minutes ago."""
    end = timezone.now() - timedelta(minutes=ago)
    start = end - timedelta(minutes=minutes)
    times = {"arrived_at": start, "consented_at": start, "finished_at": end}
    Person.objects.create(study=study, **times, **{"attention": "passed", **standing})


def test_a_draft_shows_the_workers_hours_and_cost(researcher):
    pay = {"reward": 250, "minutes": 15, "currency": "GBP"}
    make_study(100, draft=True, labelling={"quota": 40, "labels_per_face": 5}, recruiting=pay)
    page = researcher.get(PAGE)
    assert figures_of(page) == {
        "Completions": "15",  # 500 labels at 40 a person, and slack
        "Minutes per participant": "15",
        "Total hours of work": "3.8",
        "Payment per participant": "£2.50",
        "Payment per hour": "£10.00",
        "Cost, before fees and tax": "£37.50",
    }
    assert "minimum" not in page.text


def test_the_estimate_is_the_number_of_people_that_it_then_takes():
    settings = {"quota": 4, "labels_per_face": 1, "min_face_pixels": 50}
    study = draft_with_known_collection(12, labelling=settings)
    give(study, ["nurse/0.jpg,female,30"], collection="faces-photos")
    faces = list(Face.objects.filter(collection__name="faces-photos").order_by("pk"))
    Face.objects.filter(pk=faces[1].pk).update(h=49)
    bad_crops.set_discarded(faces[1].collection, [faces[1].pk, faces[2].pk], True, by="test")
    # Nine faces are left, and one in each four that a coder sees is the known one.
    assert cost_estimates.Estimate(study).workers == 3

    lifecycle.open_study(study)
    for left in (3, 2, 1):
        assert study.design.workers_left(study, 0) == left
        Coder(study).work()
    assert study.design.progress(study).lines()[0] == "9 of 9 faces resolved"
    assert study.design.workers_left(study, 0) == 0


def test_a_surveys_size_follows_from_its_raters():
    study = make_experiment("occupation-status", draft=True)
    assert cost_estimates.Estimate(study).workers == 41  # 54 occupations, 15 raters, 20 a person


@pytest.mark.parametrize(
    ("reward", "minutes", "currency", "warning"),
    [
        (100, 10, "GBP", ""),
        (99, 10, "GBP", "£5.94 per hour, below Prolific's minimum of £6.00"),
        (200, 15, "USD", ""),
        (199, 15, "USD", "at least $2.00 per participant; Prolific recommends $3.00"),
        (0, 15, "USD", "$0.00 per hour"),
        (20, 1, "USD", "may take longer than the 1 minutes stated"),
    ],
)
def test_pay_below_the_minimum_is_warned_of(researcher, reward, minutes, currency, warning):
    pay = {"recruiter": "prolific", "reward": reward, "minutes": minutes, "currency": currency}
    make_study(draft=True, **{**PROLIFIC, "recruiting": pay})
    page = researcher.get(PAGE)
    assert warning in words_of(page)
    assert ("Open the study anyway?" in page.text) == bool(warning)


@pytest.mark.parametrize(
    ("field", "words", "message"),
    [
        ("consent-contact", "", "There is no ethics contact"),
        ("consent-contact", "The board", "In “Ethics contact”, give an email address"),
        ("consent-text", "You will rate faces for [name of the lab]. " * 4, "[name of the lab]"),
        ("consent-text", "Consent goes here.", "too short"),
    ],
)
def test_a_study_that_recruits_needs_real_consent_and_a_contact(researcher, field, words, message):
    make_study(draft=True, **PROLIFIC)
    good = researcher.get(f"{PAGE}edit/").context["form"][field].value()
    page = submit(researcher, f"{PAGE}edit/", {field: words})
    assert message in words_of(page) and 'value="open" disabled' in page.text
    assert "cannot open yet" in press(researcher, "open").text and state() == "draft"

    submit(researcher, f"{PAGE}edit/", {field: good})
    press(researcher, "open")
    assert state() == "open"


def test_wording_left_from_a_preset_is_pointed_out(researcher):
    page = submit(researcher, "/new/study/custom/", {"name": "faces"})
    assert "“[A title]”, in the title, looks like a placeholder" in words_of(page)


def test_the_buttons_admit_hold_and_turn_away(researcher, viewer):
    study = make_study(draft=True)
    assert press(viewer, "open").status_code == 403
    assert "is a draft" in words_of(press(researcher, "pause"))
    for change, now, seen in [
        ("open", "open", "consent"),
        ("pause", "paused", "not-open"),
        ("open", "open", "consent"),
        ("close", "closed", "not-open"),
    ]:
        press(researcher, change)
        assert (state(), Visitor(study).page.replace("_", "-")) == (now, seen)
    logged = AuditEvent.objects.filter(by="researcher").order_by("pk")
    assert [one.action for one in logged] == ["opened", "paused", "opened", "closed"]
    assert study.token not in viewer.get(PAGE).text


def test_a_large_study_is_laid_out_and_extended_by_a_job(researcher, monkeypatch):
    monkeypatch.setattr(planner, "FACES_PER_REQUEST", 2)
    make_study(3, draft=True)
    for _ in range(2):
        assert "The study is being prepared" in press(researcher, "open").text
    assert state() == "draft" and "data-settled" not in researcher.get(f"{PAGE}preparing/").text
    work()
    assert state() == "open" and "data-settled" in researcher.get(f"{PAGE}preparing/").text

    make_collection(2, "faces-photos")
    press(researcher, "extend")
    work()
    assert "0 of 5 faces resolved" in researcher.get(PAGE).text


def test_pace_time_left_and_real_pay(researcher):
    study = make_study(100, labelling={"quota": 25}, recruiting={"reward": 200, "minutes": 10})
    assert figures_of(researcher.get(PAGE))["Completions per hour"] == "Too few recently"
    finish(study, 40, ago=3000)  # Before a long pause.
    for minutes, ago in [(10, 20), (20, 5), (16, 0)]:
        finish(study, minutes, ago)
    finish(study, 30, excluded=True)
    finish(study, 1, attention="failed")
    finish(study, 1, returned="returned")

    page = researcher.get(f"{PAGE}progress/")
    figures = figures_of(page)
    assert figures["Completions per hour"] == "6"  # Three in the last half hour.
    assert (figures["Completions still needed"], figures["Time left at this pace"]) == (
        "14",
        "2 hours",
    )
    assert figures["Median minutes per participant"] == "20.0"  # Of 10, 16, 20, 30 and 40.
    assert figures["Actual payment per hour, before bonuses"] == "$6.00"
    assert "below Prolific's minimum of $8.00" in words_of(page)

    lifecycle.pause(study)
    assert "Time left at this pace" not in figures_of(researcher.get(PAGE))


def test_an_experiment_shows_who_is_still_needed(researcher):
    study = make_experiment("job-advert", "faces", experiment={"target": 4})
    Volunteer(study).work()
    Volunteer(study)
    assert figures_of(researcher.get(PAGE))["Completions still needed"] == "3"
    assert "1 of 4 finished" in researcher.get("/").text


def test_imported_coders_never_opened_the_link(researcher):
    study = make_study(2)
    Coder(study).work()
    imported = {"arrived_at": None, "finished_at": timezone.now(), "attention": "passed"}
    Person.objects.create(study=study, number=2, **imported)
    figures = figures_of(researcher.get(PAGE))
    titles = ("Opened the link", "Consented", "Finished", "Imported from a table")
    assert [figures[title] for title in titles] == ["1"] * 4


def test_pausing_says_if_prolific_still_sends_people(researcher):
    study = make_study(**PROLIFIC)
    study.recruitments.create(status="ACTIVE", places=1, reward=200, minutes=10)
    assert "still sending" not in researcher.get(PAGE).text
    assert "Prolific is still sending people" in press(researcher, "pause").text


def test_a_reported_image_shows_at_once(researcher):
    Coder(make_study()).report("A child")
    page = researcher.get(f"{PAGE}progress/")
    assert figures_of(page)["Image reports"] == "1"
    assert "1 face is withheld until you review the reports" in words_of(page)
