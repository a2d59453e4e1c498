import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from corpus import face_filters
from corpus.models import Collection, Face, ImageOccurrence
from foundation.files import imaging
from foundation.models import AuditEvent
from tests.support.console import words_of
from tests.support.images import add_files, crop_here, plain
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import Coder, labelled_study, make_collection, make_study, rows_of

PAGE = "/collections/photos/"
SIZES_AND_SCORES = [(90, 0.99), (20, 0.7), (30, 0.95), (200, 0.6)]


@pytest.fixture
def faces(db):
    """A nurse, a pilot, a nurse and a pilot, beside another collection with the same categories."""
    make_collection(2, "other")
    ids = list(make_collection(4).faces.order_by("pk").values_list("pk", flat=True))
    for pk, (h, score) in zip(ids, SIZES_AND_SCORES, strict=True):
        Face.objects.filter(pk=pk).update(h=h, score=score)
    return ids


def shown(client, **filters):
    return [face.pk for face in client.get(PAGE, filters).context["faces"]]


def discard(client, ids, change="discard", name="photos"):
    form = {"face": ids, "change": change}
    return client.post(f"/collections/{name}/discard/", form, follow=True)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, [0, 1, 2, 3]),
        ({"category": "nurse"}, [0, 2]),
        ({"category": "cook"}, []),
        ({"min_size": 30, "max_size": 90}, [2, 0]),
        ({"min_size": 0}, [1, 2, 0, 3]),
        ({"max_score": 0.7}, [3, 1]),
        ({"max_score": 0.96, "max_size": 100}, [1, 2]),
        ({"category": "nurse", "min_score": 0.9}, [2, 0]),
        ({"category": "pilot", "min_size": 21}, [3]),
    ],
)
def test_filters_find_faces_and_put_the_doubtful_first(researcher, faces, filters, expected):
    assert shown(researcher, **filters) == [faces[position] for position in expected]


def test_a_face_found_twice_in_a_category_is_shown_once(researcher, faces):
    image = Face.objects.get(pk=faces[0]).image
    ImageOccurrence.objects.create(image=image, source="again", file="x.jpg", category="nurse")
    assert shown(researcher, category="nurse") == [faces[0], faces[2]]


def test_a_bad_filter_is_named_and_a_long_search_says_that_it_stopped(
    researcher, faces, monkeypatch
):
    page = researcher.get(PAGE, {"min_score": "nan", "category": "pilot"})
    assert "Score from was ignored" in page.text and "2 faces match" in page.text
    monkeypatch.setattr(face_filters, "MAX_MATCHES", 1)
    assert "Only the first 1 matches are shown" in researcher.get(PAGE, {"category": "pilot"}).text


def test_discarding_is_counted_once_logged_and_kept_to_its_collection(researcher, faces):
    foreign = Face.objects.filter(collection__name="other").first().pk
    assert "Discarded 2 faces" in discard(researcher, [*faces[:2], foreign, "x"]).text
    assert "Nothing changed" in discard(researcher, faces[:2]).text
    assert shown(researcher, discarded="on") == faces[:2]
    assert shown(researcher, discarded="on", category="pilot") == faces[1:2]
    assert "Restored 1 face" in discard(researcher, faces[:1], "restore").text
    assert dict(Collection.objects.values_list("name", "discarded_count")) == {
        "photos": 1,
        "other": 0,
    }
    logged = AuditEvent.objects.filter(subject="photos").order_by("pk").values_list("action")
    assert list(logged) == [("discarded",), ("put back",)]


def test_only_editors_discard(viewer, outsider, faces):
    assert [discard(one, faces).status_code for one in (viewer, outsider)] == [403, 404]
    assert not Face.objects.filter(discarded=True).exists()
    assert 'value="discard"' not in viewer.get(PAGE).text


def test_a_discarded_face_leaves_the_results_and_comes_back_with_its_labels(researcher):
    study = labelled_study(2)
    before = rows_of(study, "labels")
    face = before[0]["face"]

    discard(researcher, [face], name="faces-photos")
    assert {row["status"] for row in rows_of(study, "labels") if row["face"] == face} == {"removed"}
    assert [row["status"] for row in rows_of(study, "consensus")] == ["removed", "resolved"]
    assert_rules_hold(study)

    discard(researcher, [face], "restore", "faces-photos")
    assert rows_of(study, "labels") == before
    assert_rules_hold(study)


def test_no_coder_is_shown_a_face_discarded_before_or_after_the_opening(researcher, faces):
    discard(researcher, faces[:1])
    study = make_study(collection=Collection.objects.get(name="photos"))
    coder = Coder(study)
    on_screen = coder.face
    discard(researcher, [on_screen])
    coder.reload()
    coder.work()
    assert {row["face"] for row in rows_of(study, "labels")} == set(faces[1:]) - {on_screen}
    assert_rules_hold(study)


def test_images_with_no_face_can_be_seen_and_found(researcher, outsider, tmp_path, detector):
    crop_here(add_files(tmp_path, {"nurse/a.png": plain(1)}))
    detector.boxes = []
    empty = crop_here(add_files(tmp_path, {"hall/b.png": plain(2)})).images.get(face_count=0)

    every, faceless = (researcher.get(f"{PAGE}images/{query}") for query in ("", "?faceless"))
    assert "nurse/a.png 1 face hall/b.png 0 faces" in words_of(every)
    assert list(faceless.context["images"]) == [empty]
    assert imaging.decode(researcher.get(f"/images/{empty.pk}.jpg?small").content).width == 40
    assert outsider.get(f"{PAGE}images/").status_code == 404

    copy = SimpleUploadedFile("sent by post.png", plain(2))
    for form in ({"file": "hall/b.png"}, {"file": empty.sha256.upper()}, {"copy": copy}):
        assert researcher.post(f"{PAGE}find/", form).url == f"/images/{empty.pk}/"
    other = {"copy": SimpleUploadedFile("c.png", plain(3))}
    assert "identical to c.png" in researcher.post(f"{PAGE}find/", other, follow=True).text
