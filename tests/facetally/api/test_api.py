"""Collections, studies and people by the API. tests/analysis/test_api.py has the analyses."""

import csv
import io
import re
from unittest.mock import ANY

import pytest
from django.core.files.base import ContentFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from corpus import upload_jobs
from corpus.models import Collection, Intake
from crowd.models import Study
from facetally import tokens
from foundation.models import Researcher
from tests.support.analyses import work
from tests.support.experiments import picture
from tests.support.labelling import Coder, labelled_study, make_collection, make_study, rows_of
from tests.support.reference import ROOT

JSON = "application/json"
STUDY = "/api/studies/faces"
DOCUMENT = {"design": "face-labelling", "labelling": {"collection": "photos"}}


def everything(client, address):
    rows = []
    while address:
        page = client.get(address).json()
        rows, address = rows + page["results"], page["next"]
    return rows


def table(client, address):
    return list(csv.DictReader(io.StringIO(client.get(address).getvalue().decode())))


def test_an_image_is_uploaded_to_a_new_collection(researcher):
    sent = {"name": "photos", "file": ContentFile(picture(), "one.jpg")}
    started = researcher.post("/api/collections/", sent)
    assert (started.status_code, started.json()["busy"]) == (202, True)
    upload_jobs.add_upload(Intake.objects.get().pk)
    shown = researcher.get(started.json()["url"]).json()
    assert (shown["image_count"], shown["uploads"][0]["outcome"]) == (1, "Added 1 image.")
    assert [row["file"] for row in table(researcher, shown["tables"]["places"])] == ["one.jpg"]


def test_a_new_collection_can_be_searched_thoroughly_and_keeps_the_setting(researcher):
    def upload(**setting):
        sent = {"name": "photos", "file": ContentFile(picture(), "one.jpg"), **setting}
        return researcher.post("/api/collections/", sent)

    assert [upload(thorough="true").json()["thorough"], upload().json()["thorough"]] == [True] * 2
    refused = upload(thorough="false")
    assert (refused.status_code, Intake.objects.count()) == (400, 2)
    assert "applies to all its images" in refused.text


def test_faces_come_in_pages_and_can_be_discarded(researcher):
    ids = list(make_collection(5, files=True).faces.order_by("pk").values_list("pk", flat=True))
    other = make_collection(1, "other").faces.get().pk
    changed = researcher.post("/api/collections/photos/discard/", {"faces": [ids[1], other]}, JSON)
    assert changed.json()["discarded_count"] == 1
    faces = everything(researcher, "/api/collections/photos/faces/?page_size=2")
    assert [(face["id"], face["discarded"]) for face in faces] == [(n, n == ids[1]) for n in ids]
    assert faces[0]["places"] == [{"file": "nurse/0.jpg", "category": "nurse"}]
    assert researcher.get(faces[0]["crop"]).getvalue().startswith(b"\xff\xd8")
    assert researcher.get(f"/api/collections/photos/faces/{other}.jpg").status_code == 404
    assert Collection.objects.get(name="other").discarded_count == 0


def test_a_study_goes_from_draft_to_closed(researcher):
    make_collection(2)
    made = researcher.post("/api/studies/", {"name": "faces", "document": DOCUMENT}, JSON)
    assert (made.status_code, made.json()["state"]) == (201, "draft")
    change = {"document": {"labelling": {"quota": 2}}}
    edited = researcher.patch(f"{STUDY}/", change, JSON).json()
    made.json()["document"]["labelling"]["quota"] = 2
    assert (edited["document"], edited["estimate"]["workers"]) == (made.json()["document"], 4)
    assert researcher.post(f"{STUDY}/open/").json()["state"] == "open"
    assert "frozen" in researcher.patch(f"{STUDY}/", change, JSON).json()["detail"]
    for _ in range(3):
        Coder(Study.objects.get()).work()
    progress = researcher.get(f"{STUDY}/progress/").json()
    assert (progress["done"], progress["total"], progress["people"]) == (2, 2, {"finished": 3})
    assert progress["pace"]["workers_left"] == 0
    make_collection(1)
    researcher.post(f"{STUDY}/extend/")
    assert researcher.get(f"{STUDY}/progress/").json()["total"] == 3
    assert researcher.post(f"{STUDY}/pause/").json()["state"] == "paused"
    assert researcher.post(f"{STUDY}/close/").json()["state"] == "closed"
    assert researcher.post(f"{STUDY}/clone/", {"name": "again"}, JSON).json()["state"] == "draft"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"name": "a b"}, "cannot be a name"),
        ({"documnet": {}}, "Did you mean 'document'?"),
        ({"document": {}}, "design"),
        ({"document": {"design": ["face-labelling"]}}, "design"),
        ({"document": {**DOCUMENT, "title": None}}, "no null"),
        ({"document": {**DOCUMENT, "labelling": 3}}, "must be a table"),
        ({"document": {**DOCUMENT, "title": "\ud800"}}, "surrogate"),
        ({"document": {**DOCUMENT, "labelling": {"collection": "photo"}}}, "mean 'photos'"),
    ],
)
def test_a_bad_study_is_refused_with_its_cause(researcher, body, message):
    make_collection(1)
    refused = researcher.post("/api/studies/", {"name": "a", "document": DOCUMENT, **body}, JSON)
    assert (refused.status_code, Study.objects.count()) == (400, 0)
    assert message in refused.text


def test_an_exclusion_changes_the_export_and_is_undone(researcher, viewer):
    study = make_study(2)
    Coder(study, "worker-7").work()
    person, labels = f"{STUDY}/people/p0001", f"{STUDY}/tables/labels.csv"
    assert researcher.post(f"{person}/exclude/", {}, JSON).status_code == 400
    left_out = researcher.post(f"{person}/exclude/", {"reason": "Too quick"}, JSON).json()
    event = {"excluded": True, "by": "researcher", "at": ANY, "reason": "Too quick"}
    assert (left_out["status"], left_out["exclusions"]) == ("excluded", [event])
    assert {row["status"] for row in table(viewer, labels)} == {"excluded"}
    (listed,) = everything(viewer, f"{STUDY}/people/?excluded=true")
    assert listed["exclusions"] == [{**event, "reason": None}]
    assert everything(viewer, f"{STUDY}/people/?excluded=false") == []
    assert viewer.get(f"{STUDY}/people/worker-7/").status_code == 404
    assert researcher.post(f"{person}/restore/", {}, JSON).json()["status"] == "finished"
    assert {row["status"] for row in table(viewer, labels)} == {"counted"}


def test_recruiter_ids_come_only_to_an_editor_who_asks(researcher, viewer):
    Coder(make_study(2), "worker-7").work()
    coders = f"{STUDY}/tables/coders.csv"
    assert "worker-7" not in str(table(researcher, coders))
    assert table(researcher, f"{coders}?recruiter_ids=true")[0]["recruiter_id"] == "worker-7"
    assert viewer.get(f"{coders}?recruiter_ids=true").status_code == 403
    assert researcher.get(f"{coders}?recruiter_id=true").status_code == 400
    log = everything(viewer, f"/api/projects/{Study.objects.get().project_id}/log/?page_size=2")
    exports = [(one["by"], one["detail"]) for one in log if one["action"] == "exported"]
    assert exports == [("researcher", f"coders.csv{more}") for more in ("", ", with recruiter ids")]


def test_a_viewer_gets_a_studys_usual_analyses_and_no_others(viewer):
    make_study()
    start = "/api/kinds/age-gap/analyses/"
    assert viewer.post(start, {"study": "faces"}, JSON).status_code == 202
    changed = {"study": "faces", "settings": {"age_range": [1, 90]}}
    assert viewer.post(start, changed, JSON).status_code == 403


def test_a_list_costs_the_same_for_more_rows(researcher):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for address in ("collections", "collections/faces-photos/faces", "studies"):
                assert researcher.get(f"/api/{address}/").json()["results"]
            assert researcher.get(f"{STUDY}/people/").json()["results"]
        return len(made)

    Coder(study := make_study(2)).work()
    few = queries()
    Coder(study).work()
    make_study(name="more", collection=make_collection(2, "faces-photos"))
    make_collection(1)
    assert queries() == few


def test_a_token_is_made_on_its_page_shown_once_and_revoked(researcher, client):
    page = researcher.post("/tokens/", {"name": "laptop"}).text
    headers = {"Authorization": "Bearer " + re.search(r"ft_\w+", page)[0]}
    (project,) = client.get("/api/projects/", headers=headers).json()["results"]
    assert (project["name"], project["role"]) == ("Main", "owner")
    assert researcher.post("/tokens/", {"name": "laptop"}).status_code == 400
    page = researcher.get("/tokens/").text
    assert "ft_" not in page
    researcher.post(re.search(r"/tokens/\d+/revoke/", page)[0])
    assert client.get("/api/projects/", headers=headers).status_code == 401


def test_the_manuals_lines_pull_a_study_into_pandas(researcher, live_server, monkeypatch):
    study = labelled_study(2)
    monkeypatch.setenv("FACETALLY_URL", live_server.url)
    monkeypatch.setenv("FACETALLY_TOKEN", tokens.issue(Researcher.objects.get(), "pandas"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("time.sleep", lambda seconds: work())
    names = {}
    for block in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"), re.S
    ):
        exec(block, names)
    assert names["counted"]["gender"].tolist() == [
        row["gender"] for row in rows_of(study, "labels")
    ]
    assert (len(names["counted"]), names["analysis"]["state"]) == (6, "done")
