import csv
import io
import re

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext

from corpus.models import Image, Report
from corpus.moderation import reports
from corpus.views import collections
from foundation.files import imaging
from tests.support.images import add_files, crop_here, plain


@pytest.fixture
def collection(db, tmp_path, detector):
    files = {"<b>chef/a.png": plain(1), "nurse/b.png": plain(2), "notes.txt": b"notes"}
    return crop_here(add_files(tmp_path, files))


@pytest.fixture
def report(collection):
    reports.report_face(collection.faces.first().pk, reporter="p0001", reason="<i>a child")
    return Report.objects.get()


@pytest.fixture
def addresses(collection):
    face = collection.faces.first()
    tables = [f"/collections/photos/{table}.csv" for table in ("faces", "places", "rejected")]
    return [
        "/collections/photos/",
        f"/crops/{face.pk}.jpg",
        f"/images/{face.image_id}.jpg",
        *tables,
    ]


def test_a_collection_shows_its_crops_and_what_was_left_out(researcher, collection):
    page = researcher.get("/collections/photos/").text
    assert "2 faces in 2 images" in page
    assert "notes.txt" in page
    assert "&lt;b&gt;chef" in page
    assert "<b>" not in page
    for face in collection.faces.all():
        assert f"/crops/{face.pk}.jpg" in page
        assert imaging.decode(researcher.get(f"/crops/{face.pk}.jpg").getvalue()).format == "JPEG"
        assert imaging.decode(researcher.get(f"/images/{face.image_id}.jpg").getvalue()).width == 40


def test_an_uncropped_collection_offers_to_crop(researcher, tmp_path):
    add_files(tmp_path, {"a.png": plain(1)})
    assert "Crop the faces" in researcher.get("/collections/photos/").text


def test_every_face_is_on_one_page(researcher, collection, monkeypatch):
    monkeypatch.setattr(collections, "FACES_PER_PAGE", 1)
    pages = [researcher.get("/collections/photos/", {"page": page}) for page in ("x", 2, 99)]
    first, second = collection.faces.order_by("pk")
    assert [list(page.context["faces"]) for page in pages] == [[first], [second], [second]]


def test_more_faces_cost_no_more_queries(researcher, collection, tmp_path):
    def queries():
        with CaptureQueriesContext(connection) as made:
            researcher.get("/collections/photos/")
        return len(made)

    before = queries()
    crop_here(add_files(tmp_path, {f"{n}.png": plain(n) for n in range(3, 9)}))
    assert queries() == before


def test_a_table_streams(researcher, collection):
    response = researcher.get("/collections/photos/faces.csv")
    assert response.streaming
    rows = csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig")))
    assert [row["category"] for row in rows] == ["<b>chef", "nurse"]
    for unknown in ("labels.csv", "faces.doc"):
        assert researcher.get(f"/collections/photos/{unknown}").status_code == 404


def test_every_download_on_the_page_works(researcher, collection):
    page = researcher.get("/collections/photos/").text
    links = re.findall(r'href="(/collections/photos/\w+\.\w+)"', page)
    assert "/collections/photos/faces.xlsx" in links
    for link in links:
        response = researcher.get(link)
        assert response.status_code == 200
        # JSON Lines has no header, so a table with no rows yet is an empty file.
        assert response.getvalue() or (link.endswith(".jsonl") and "faces." not in link), link


def test_a_lost_file_is_not_found(researcher, collection):
    face = collection.faces.first()
    default_storage.delete(face.crop)
    default_storage.delete(face.image.stored_name)
    assert researcher.get(f"/crops/{face.pk}.jpg").status_code == 404
    assert researcher.get(f"/images/{face.image_id}.jpg").status_code == 404


def test_only_members_see_a_collection(researcher, outsider, client, addresses):
    for address in addresses:
        member = researcher.get(address)
        assert (member.status_code, bool(member.getvalue())) == (200, True)
        assert outsider.get(address).status_code == 404
        assert client.get(address)["Location"].startswith("/sign-in/")
    assert "photos" in researcher.get("/").text
    assert "/collections/photos/" not in outsider.get("/").text


def test_only_members_see_or_decide_a_report(researcher, outsider, client, report):
    assert "&lt;i&gt;a child" in researcher.get("/reports/").text
    assert "a child" not in outsider.get("/reports/").text
    for stranger, status in [(outsider, 404), (client, 302)]:
        response = stranger.post(f"/reports/{report.pk}/", {"decision": "restored"})
        assert response.status_code == status
    assert Report.objects.get().decision == ""


def test_a_decision_is_recorded_reaches_every_copy_and_can_be_changed(researcher, report, tmp_path):
    add_files(tmp_path, {}, "second")
    copies = Image.objects.filter(sha256=report.face.image.sha256).values_list("visibility")
    assert list(copies.all()) == [("withheld",)] * 2
    for decision, visibility in [("removed", "removed"), ("restored", "visible")]:
        researcher.post(f"/reports/{report.pk}/", {"decision": decision})
        report.refresh_from_db()
        assert (report.decision, report.decided_by) == (decision, "researcher")
        assert list(copies.all()) == [(visibility,)] * 2


def test_another_decision_is_rejected(researcher, report):
    assert researcher.post(f"/reports/{report.pk}/", {"decision": "burn"}).status_code == 400
    assert Report.objects.get().decision == ""


def test_a_late_report_does_not_bring_back_a_removed_image(report):
    reports.decide(report, restore=False, by="researcher")
    reports.report_face(report.face_id, reporter="p0002", reason="")
    assert Image.objects.get(pk=report.face.image_id).visibility == "removed"
    assert not Report.objects.filter(decision="").exists()
