"""Setting a study up in the console."""

import tomllib

import pytest

from annotation.models import KnownFace
from crowd.models import Study
from crowd.studies import lifecycle, presets
from foundation.models import AuditEvent, Project
from tests.support.console import fields_of, submit, words_of
from tests.support.known import study_with_known
from tests.support.labelling import Coder, make_collection, make_study

NEW, EDIT = "/new/study/face-labelling/", "/studies/faces/edit/"
QUESTION = "labelling-questions"


@pytest.fixture
def draft(db):
    return make_study(draft=True)


def document(name="faces"):
    return tomllib.loads(Study.objects.get(name=name).text)


@pytest.mark.parametrize("preset", presets.list_presets())
def test_every_preset_becomes_a_draft_that_a_plain_save_leaves_as_it_is(researcher, preset):
    make_collection(2, files=True)
    assert f"/new/study/{preset}/" in researcher.get("/new/study/").text
    page = submit(researcher, f"/new/study/{preset}/", {"name": "faces"})
    assert "This study is a draft" in page.text
    created = document()
    expected = presets.load_preset(preset) | {"seed": created["seed"]}
    if "labelling" in expected:
        expected["labelling"]["collection"] = "photos"
    assert created == expected

    for address in (EDIT, f"{EDIT}?toml"):
        assert "This study is a draft" in submit(researcher, address).text
        assert document() == created
    lifecycle.open_study(Study.objects.get())


def test_the_form_sets_the_consent_the_labels_a_face_the_quota_and_the_pay(researcher, draft):
    changes = {
        "consent-text": "Première ligne.\r\n\r\nA “second” \\ line.",
        "consent-contact": "ethics@example.org",
        "labelling-labels_per_face": "5",
        "labelling-quota": "40",
        "labelling-examples": [],
        "recruiting-recruiter": "prolific",
        "recruiting-reward": "4.35",
    }
    submit(researcher, EDIT, changes)
    saved = Study.objects.get().document
    assert saved.consent.text == "Première ligne.\n\nA “second” \\ line."
    scheme = saved.labelling
    assert (scheme.labels_per_face, scheme.quota, scheme.examples) == (5, 40, [])
    assert (saved.recruiting.recruiter, saved.recruiting.reward, saved.seed) == ("prolific", 435, 1)
    assert AuditEvent.objects.get(action="edited").by == "researcher"
    assert "An animal or an object" in researcher.get(EDIT).text


def test_questions_are_reworded_removed_and_added(researcher, draft):
    changes = {
        f"{QUESTION}-drawing-DELETE": "on",
        f"{QUESTION}-gender-prompt": "Which gender do you see?",
        f"{QUESTION}-new-1-prompt": "Ça sourit?",
        f"{QUESTION}-new-1-options": "Yes\r\n\r\nnot | Not at all | X\r\n",
        f"{QUESTION}-new-2-prompt": "微笑",
        f"{QUESTION}-new-2-options": "是\r\n否",
        "demographics-questions-gender-DELETE": "on",
    }
    before = draft.document
    submit(researcher, EDIT, changes)
    after = Study.objects.get().document
    asked = after.labelling.questions
    assert [one.key for one in asked] == [
        "has_face",
        "gender",
        "age_bin",
        "ca_sourit",
        "question_5",
    ]
    assert asked[1].prompt == "Which gender do you see?"
    assert asked[1].options == before.labelling.question("gender").options
    options = [(one.value, one.label, one.shortcut) for one in asked[3].options]
    assert options == [("Yes", "Yes", ""), ("not", "Not at all", "x")]
    assert after.demographics.questions == before.demographics.questions[1:]


def test_a_tick_removes_the_question_that_it_stood_by_or_none(researcher, draft):
    def keys():
        return [one["key"] for one in document()["labelling"]["questions"]]

    old_page, tick = researcher.get(EDIT), {f"{QUESTION}-drawing-DELETE": "on"}
    submit(researcher, EDIT, tick)
    submit(researcher, EDIT, tick)  # Back fetched the page again, and the tick was put back.
    assert keys() == ["has_face", "gender", "age_bin"]

    added = {f"{QUESTION}-new-1-prompt": "Smiling", f"{QUESTION}-new-1-options": "Yes\nNo"}
    submit(researcher, EDIT, added)
    warned = submit(researcher, EDIT, tick, old_page)
    assert "saved elsewhere" in warned.text
    submit(researcher, EDIT, page=warned)
    assert keys() == ["has_face", "gender", "age_bin", "smiling"]


def test_an_experiments_stimuli_and_prompts_are_set(researcher):
    changes = {
        "name": "faces",
        "experiment-stimuli": "nurse\r\n Pilot \r\n\r\nNURSE\r\ncook",
        "experiment-stimuli_per_person": "2",
        "experiment-arms-0-steps-0-questions-1-prompt": "Is it respected?",
    }
    submit(researcher, "/new/study/occupation-status/", changes)
    experiment = document()["experiment"]
    assert experiment["stimuli"] == ["nurse", "Pilot", "cook"]
    assert experiment["arms"][0]["steps"][0]["questions"][1]["prompt"] == "Is it respected?"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labelling-quota": "many"}, "Enter a whole number"),
        (
            {"labelling-labels_per_face": "26"},
            "“Labels per face” must be at most 25",
        ),
        ({"recruiting-reward": "1.234"}, "2 decimal places"),
        (
            {f"{QUESTION}-new-1-prompt": "Alone?", f"{QUESTION}-new-1-options": "Yes"},
            "“Questions”, number 5, answers must list at least 2",
        ),
        ({f"{QUESTION}-gender-prompt": ""}, "have errors"),
        ({"name": "faces"}, "There is already a study"),
    ],
)
def test_a_refused_form_comes_back_with_what_was_typed(researcher, draft, changes, message):
    page = submit(researcher, NEW, {"name": "second", "consent-text": "My own words.", **changes})
    assert page.status_code == 400 and message in words_of(page)
    assert fields_of(page)["consent-text"] == "My own words."
    assert Study.objects.count() == 1


def test_the_form_hands_over_to_the_whole_document(researcher, draft):
    page = submit(researcher, EDIT, {"labelling-quota": "77", "as_toml": ""})
    text = fields_of(page)["toml"]
    assert "quota = 77" in text and document()["labelling"]["quota"] == 300

    for slip, message in [("qouta = 77", "'quota'"), ("quota = ", "not valid TOML")]:
        typed = text.replace("quota = 77", slip)
        refused = submit(researcher, EDIT, {"toml": typed}, page)
        assert message in words_of(refused) and fields_of(refused)["toml"] == typed
    submit(researcher, EDIT, page=page)
    assert document()["labelling"]["quota"] == 77


def test_a_colleagues_save_is_not_overwritten_unawares(researcher, draft):
    page = researcher.get(EDIT)
    submit(researcher, EDIT, {"title": "Theirs"})
    page = submit(researcher, EDIT, {"title": "Mine", "labelling-quota": "x"}, page)
    page = submit(researcher, EDIT, {"labelling-quota": "9"}, page)
    assert "saved elsewhere" in page.text and document()["title"] == "Theirs"
    submit(researcher, EDIT, page=page)
    assert document()["title"] == "Mine"


def test_an_opened_study_cannot_be_edited_even_from_an_old_page(researcher, draft):
    page = researcher.get(EDIT)
    lifecycle.open_study(draft)
    assert "frozen" in submit(researcher, EDIT, {"title": "Late"}, page).text
    assert Study.objects.get().hash == draft.hash
    assert "Clone it" in researcher.get(EDIT, follow=True).text


def test_another_projects_collection_is_neither_offered_nor_taken(researcher, draft):
    theirs = make_collection(name="secret-photos")
    theirs.project = Project.objects.create(name="Other")
    theirs.save()
    assert "secret" not in researcher.get(NEW).text
    typed = 'design = "face-labelling"\n[labelling]\ncollection = "secret-photos"'
    assert "no collection" in researcher.post(NEW, {"name": "second", "toml": typed}).text
    assert Study.objects.count() == 1


def test_a_clone_of_a_pilot_is_a_real_draft_with_its_known_faces_and_no_people(researcher):
    pilot = study_with_known(pilot=True, labelling={"labels_per_face": 5})
    Coder(pilot).work()
    researcher.post("/studies/faces/clone/", {"name": "real"})
    clone = Study.objects.get(name="real")
    scheme = clone.document.labelling
    assert (clone.state, clone.people.count(), clone.document.pilot) == ("draft", 0, False)
    assert (scheme.quota, scheme.hold_seconds, scheme.labels_per_face) == (300, 600, 5)
    assert clone.document.seed != pilot.document.seed and clone.token != pilot.token
    assert KnownFace.objects.filter(study=clone).count() == 4
    again = researcher.post("/studies/faces/clone/", {"name": "real"}, follow=True)
    assert "There is already a study" in again.text


def test_only_editors_create_edit_or_clone(researcher, viewer, outsider, draft):
    form = fields_of(researcher.get(EDIT)) | {"name": "second", "title": "Changed"}
    for client, status in [(viewer, 403), (outsider, 404)]:
        for address in (f"{NEW}?project={draft.project_id}", EDIT, "/studies/faces/clone/"):
            assert client.post(address, form).status_code == status
    assert list(Study.objects.values_list("hash", flat=True)) == [draft.hash]
