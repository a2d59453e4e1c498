"""What a viewer may do with analyses, where files go, and what the audit log is told."""

import pytest
from django.contrib import auth
from django.core.files.base import ContentFile

from analysis.models import Run, Upload
from foundation.accounts import projects, researchers
from tests.support.analyses import HEIGHTS, install_mean, work
from tests.support.labelling import labelled_study, make_study


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


def exported():
    events = researchers.default_project().audit_events.filter(action="exported")
    return list(events.order_by("pk").values_list("by", "subject", "detail"))


def test_a_viewer_gets_a_pack_but_none_with_codes(researcher, viewer, monkeypatch):
    monkeypatch.setattr("analysis.web.pack.analyses.list_recipes", lambda study: [])
    labelled_study(2)
    assert viewer.post("/studies/faces/pack/", {"set_free_text": "on"}).status_code == 403
    plain = viewer.post("/studies/faces/pack/")["Location"] + "files/faces-pack.zip"
    full = researcher.post("/studies/faces/pack/", {"set_free_text": "on"})["Location"]
    full += "files/faces-pack.zip"
    work()
    answers = [viewer.get(plain), viewer.get(full), researcher.get(full)]
    assert [answer.getvalue()[:2] == b"PK" for answer in answers] == [True, False, True]
    first, second = Run.objects.order_by("pk").values_list("pk", flat=True)
    assert exported() == [
        ("viewer", "faces", f"faces-pack.zip of pack {first}"),
        ("researcher", "faces", f"faces-pack.zip of pack {second}, with free text"),
    ]


def test_new_files_go_to_the_chosen_project_and_a_viewer_adds_none(researcher, viewer, monkeypatch):
    install_mean(monkeypatch)
    second = projects.create("Second", auth.get_user(researcher))

    def send(client):
        form = {"files_new": ContentFile(HEIGHTS, "heights.csv"), "project": second.pk}
        return client.post("/analyses/new/mean/", form)

    assert "Project for new files" in researcher.get("/analyses/new/mean/").text
    assert (send(viewer).status_code, send(researcher).status_code) == (403, 302)
    assert Upload.objects.get().project == second


def test_a_viewer_reads_a_result_but_cannot_change_its_settings(viewer, monkeypatch):
    install_mean(monkeypatch)
    labelled_study(2)
    path = viewer.get("/studies/faces/results/mean/")["Location"]
    work()
    page = viewer.get(path).text
    assert ("The mean is" in page, "Run with these settings" in page) == (True, False)
    assert viewer.post(path, {"set_scale": "2"}).status_code == 403
    assert Run.objects.count() == 1


def test_an_export_by_command_is_logged(command, tmp_path):
    make_study()
    command("export", "faces", "coders", "--recruiter-ids", "-o", tmp_path / "private.csv")
    command("export", "faces-photos", "faces", "-o", tmp_path / "faces.jsonl")
    assert exported() == [
        ("command line", "faces", "coders.csv, with recruiter ids"),
        ("command line", "faces-photos", "faces.jsonl"),
    ]
