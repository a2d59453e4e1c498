import re

import pytest

from annotation.models import Label
from crowd.studies import lifecycle, presets
from foundation.files import imaging
from tests.support.console import queries_of
from tests.support.labelling import WOMAN, make_collection, make_study
from tests.support.visitors import PROLIFIC

START, DESK = "/studies/faces/as-worker/consent/", "/studies/faces/preview-desk/"


def writes(action):
    statements = queries_of(action)
    assert statements
    return [sql for sql in statements if not sql.startswith("SELECT")]


def send(client, task, **content):
    body = {"task": task, "request": "1", **content}
    return client.post(f"{DESK}answers", body, "application/json")


@pytest.mark.parametrize("preset", presets.list_presets())
def test_every_page_of_every_preset_can_be_previewed_and_nothing_is_written(viewer, preset):
    document = presets.load_preset(preset)
    if "labelling" in document:
        document["labelling"]["collection"] = make_collection().name
    lifecycle.create("faces", document)
    stops = viewer.get(START).context["pages"]
    assert len(stops) >= 5

    def visit():
        for address in stops.values():
            page = viewer.get(address)
            assert page.status_code == 200 and "review" in page.text
            assert viewer.post(address).status_code in (302, 400)

    assert writes(visit) == []


def test_each_page_leads_to_the_next_and_the_last_gives_no_real_code(viewer):
    make_study(completion={"success_code": "REAL-CODE"}, **PROLIFIC)
    address, seen = START, []
    while address != "/studies/faces/":
        text = viewer.get(address).text
        seen.append(re.search('data-page="(.*?)"', text)[1])
        address = viewer.post(address).url
    assert seen == ["consent", "demographics", "instructions", "work", "check", "finished"]
    assert "PREVIEW" in text and "REAL-CODE" not in text and "prolific.com" not in text
    declined = viewer.post(START, {"_action": "decline"}, follow=True)
    assert 'data-page="declined"' in declined.text


@pytest.mark.parametrize("unit", ["face", "image"])
def test_answers_on_an_open_study_are_checked_and_dropped(researcher, unit):
    make_study(3, files=True, labelling={"unit": unit})
    first = researcher.get(DESK).context["desk"]["tasks"][0]
    assert imaging.decode(researcher.get(f"{DESK}faces/{first}.jpg").getvalue()).width == 96

    def label():
        assert "needs an answer" in send(researcher, first, answers={}).json()["error"]
        desk = send(researcher, first, answers=WOMAN).json()
        desk = send(researcher, desk["tasks"][0], action="report", reason="x").json()
        desk = send(researcher, desk["tasks"][0], action="skip").json()
        assert (desk["step"], desk["answered"]) == ("done", 3)

    assert writes(label) == [] and not Label.objects.exists()


def test_a_preview_shows_only_its_own_faces_to_its_own_project(researcher, outsider):
    other = make_collection(1, "other", files=True).faces.get().pk
    make_study(files=True, draft=True)
    first = researcher.get(DESK).context["desk"]["tasks"][0]
    assert researcher.get(f"{DESK}faces/{other}.jpg").status_code == 404
    for address in (START, DESK, f"{DESK}faces/{first}.jpg"):
        assert outsider.get(address).status_code == 404
    assert send(outsider, first, answers=WOMAN).status_code == 404
