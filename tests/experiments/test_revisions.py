import io
import re

import pytest
from django.core.files.storage import default_storage

from corpus.models import Image
from crowd.participants import visits, withdrawal
from experiments.models import Response, Upload
from experiments.uploads import erasure, send_to_coders
from foundation import jobs
from foundation.files import erasure_log, storage
from tests.support.experiments import Volunteer, make_experiment, picture, rows

pytestmark = pytest.mark.django_db

IMAGE = {"key": "image", "type": "image", "prompt": "An image"}
CHECK = {"type": "attention", "prompt": "Say yes", "options": ["yes", "no"], "correct": "yes"}


def number(key):
    return {"key": key, "type": "number", "prompt": key, "min": 0, "max": 99}


STEPS = [
    {"key": "find", "questions": [IMAGE, number("fit")]},
    {"key": "judge", "show": "image", "questions": [number("age"), {"key": "awake", **CHECK}]},
    {"key": "last", "questions": [number("pay")]},
]


def study_of(steps=STEPS, rounds=2, **settings):
    experiment = {"arms": [{"name": "only", "steps": steps}], "stimuli_per_person": rounds}
    return make_experiment(experiment=experiment, **settings)


class Tab:
    """A page that stays open, and sends its own hidden fields."""

    def __init__(self, client, volunteer, path=None):
        self.client, self.path = client, path or volunteer.path
        self.html = client.get(self.path).text
        self.hidden = dict(re.findall(r'type="hidden" name="([\w-]+)" value="(\w+)"', self.html))
        self.asks = re.findall(r'<fieldset[^>]* data-key="(\w+)"', self.html)
        self.offers = re.findall(r'name="change" value="(\w+)"', self.html)

    def post(self, form):
        return self.client.post(f"{self.path}step", {**self.hidden, **form}, follow=True).text

    def send(self, **answers):
        return self.post({f"q-{key}": value for key, value in answers.items()})

    def go_back(self):
        return self.post({"change": "image"})


@pytest.fixture
def volunteer():
    """On the last page of the first round, having failed one check of the two allowed."""
    study = study_of(attention={"fail_after": 2})
    return Volunteer(study).answer(image=picture(1), fit=1).answer(age=70, awake="no")


@pytest.fixture
def tab(client, volunteer):
    return lambda: Tab(client, volunteer)


def values(study, table, *columns):
    return [tuple(row[column] for column in columns) for row in rows(study, table)]


def test_another_image_has_its_round_asked_again_and_counted_once(volunteer, tab):
    study, old = volunteer.person.study, Upload.objects.get()
    tab().go_back()
    page = tab()
    assert page.asks == ["image"]
    volunteer.upload(picture(2))
    assert values(study, "trials", "age") == []
    page.send()
    assert tab().asks == ["image", "fit"]
    tab().send(fit=9)
    page = tab()
    assert page.asks == ["age"]
    for _ in range(2):
        assert "already answered" not in page.send(age=25, awake="yes")
    volunteer.work()

    assert values(study, "trials", "fit", "age", "awake", "image_changed", "status") == [
        (9, 25, "no", True, "counted"),
        (0, 0, "yes", False, "counted"),
    ]
    assert values(study, "steps", "position") == [(n,) for n in range(1, 7)]
    assert values(study, "uploads", "replaced", "image_changed") == [(1, True), (0, False)]
    assert values(study, "superseded", "trial", "step", "fit", "age") == [
        (1, "find", 1, None),
        (1, "judge", None, 70),
    ]
    assert volunteer.person.check_answers.count() == 2
    assert not default_storage.exists(old.stored_name)
    assert tab().client.get(f"{volunteer.path}uploads/{old.pk}.jpg").status_code == 404
    withdrawal.withdraw(volunteer.person)
    assert not Response.objects.exists()


@pytest.mark.parametrize("again", [None, picture(1)], ids=["nothing", "the same image"])
def test_going_back_changes_nothing_by_itself(volunteer, tab, again):
    study, left = volunteer.person.study, tab()
    before = [rows(study, table) for table in ("trials", "steps", "uploads")]
    shown_at = volunteer.participant.shown_at
    for _ in range(2):
        left.go_back()
    page = tab()
    if again:
        volunteer.upload(again)
    for _ in range(2):
        assert "already answered" not in page.send(fit=5)
    assert [rows(study, table) for table in ("trials", "steps", "uploads")] == before
    assert (tab().asks, volunteer.participant.shown_at) == (["pay"], shown_at)


def test_an_old_tab_cannot_answer_about_the_new_image(volunteer, tab):
    old = tab()
    old.go_back()
    volunteer.upload(picture(2))
    tab().send(fit=9)
    tab().send(age=25)
    assert "its image was changed" in old.send(pay=1)
    assert values(volunteer.person.study, "trials", "pay", "status") == [(None, "incomplete")]


def test_a_round_that_is_over_cannot_be_reopened(volunteer, tab):
    old = tab()
    old.send(pay=1)
    assert tab().offers == []
    old.go_back()
    tab().go_back()
    assert volunteer.participant.position == 3


def test_a_visit_by_the_public_link_changes_only_what_it_gave(client, volunteer, tab):
    path, kept = visits.create_address(volunteer.person), Upload.objects.get()
    visit = Tab(client, volunteer, path)
    visit.go_back()
    assert (visit.offers, volunteer.participant.position) == ([], 2)
    tab().go_back()
    visit = Tab(client, volunteer, path)
    assert "only on the page where" in visit.post({"q-image": io.BytesIO(picture(2))})
    assert Upload.objects.get() == kept
    visit.send()
    Tab(client, volunteer, path).send(pay=1)
    shown = {"shown-image": f"{path}uploads/{volunteer.upload(picture(3)).pk}.jpg"}
    Tab(client, volunteer, path).post({"q-fit": 1, **shown})
    assert Tab(client, volunteer, path).offers == ["image"]


def test_an_image_from_before_the_rounds_can_be_changed_where_the_first_shows_it(client):
    steps = [
        {"key": "find", "when": "before", "questions": [IMAGE]},
        {"key": "judge", "show": "image", "questions": [number("age")]},
    ]
    volunteer = Volunteer(study := study_of(steps)).answer()
    Tab(client, volunteer).go_back()
    Tab(client, volunteer).post({"q-image": io.BytesIO(picture(2))})  # With no JavaScript.
    Tab(client, volunteer).send(age=1)
    assert Tab(client, volunteer).offers == []
    assert values(study, "participants", "image_changed") == [(True,)]


def test_coders_lose_the_old_image_and_are_sent_the_new(volunteer, tab, detector):
    study, kept = volunteer.person.study, Upload.objects.get()
    send_to_coders.send_to_coders(study)
    old = Image.objects.get()
    tab().go_back()
    new = volunteer.upload(picture(2))
    jobs.run(jobs.claim(erasure.delete_leftover_files.kind))
    assert not Image.objects.exists() and not default_storage.exists(old.stored_name)
    assert [one["stored_name"] for one in erasure_log.read_all()] == [kept.stored_name]
    tab().send(fit=9)
    send_to_coders.send_to_coders(study)
    assert Image.objects.get().sha256 == new.sha256 != old.sha256
    assert [content for _, content in study.design.images(study)] == [storage.get(new.stored_name)]


def test_an_upload_that_is_left_out_is_shown_to_its_uploader_only_in_its_round(client, volunteer):
    Upload.objects.update(left_out=True)
    address = f"{volunteer.path}uploads/{Upload.objects.get().pk}.jpg"
    assert client.get(address).getvalue() == storage.get(Upload.objects.get().stored_name)
    volunteer.answer()
    assert client.get(address).status_code == 404


def test_a_question_that_has_the_columns_name_keeps_it():
    optional = number("image_changed") | {"required": False}
    study = study_of([{"key": "find", "questions": [IMAGE, optional]}])
    Volunteer(study).answer(image_changed=7).answer(image_changed="")
    assert values(study, "trials", "image_changed") == [(7,), (None,)]
