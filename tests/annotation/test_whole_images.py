"""Another labelling scheme takes a document, and no code."""

import zipfile

import pytest

from annotation.models import Label
from corpus.models import Collection, Face
from crowd.models import Study
from crowd.studies import lifecycle
from crowd.studies.designs import NextPage
from foundation.files import imaging, storage
from tests.support.analyses import work
from tests.support.console import words_of
from tests.support.images import add_files, card, encoded, plain
from tests.support.labelling import Coder, make_collection, make_study, rows_of

DOCUMENT = """
design = "face-labelling"

[labelling]
collection = "photos"
unit = "image"
labels_per_face = 5
examples = []

[[labelling.questions]]
key = "setting"
prompt = "Where is it?"
options = ["Indoors", "Outdoors"]
"""
FILES = {"nurse/a.png": encoded(card(2400, 600)), "pilot/b.png": plain(2)}


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


@pytest.fixture
def study(researcher, tmp_path):
    add_files(tmp_path / "in", FILES)  # They are never cropped.
    researcher.post("/new/study/face-labelling/", {"name": "scenes", "toml": DOCUMENT})
    researcher.post("/studies/scenes/state/", {"change": "open"})
    return Study.objects.get()


def test_five_coders_answer_another_question_about_whole_images(
    researcher, client, study, command, tmp_path
):
    work()
    study.refresh_from_db()
    first = Coder(study)
    page = client.get(first.person.get_absolute_url())
    assert "Where is it?" in page.text and "Perceived gender" not in page.text
    sizes = set()
    for task in first.desk.tasks:
        shown = client.get(f"{first.person.get_absolute_url()}faces/{task}.jpg").getvalue()
        sizes.add(imaging.decode(shown).pixels.size)
    assert sizes == {(1200, 300), (40, 30)}

    first.work({"setting": "Outdoors"})
    for _ in range(4):
        assert "0 of 2 images resolved" in words_of(researcher.get("/studies/scenes/"))
        Coder(study).work({"setting": "Indoors"})

    assert Coder(study).desk.step == NextPage.NO_WORK and Label.objects.count() == 10
    consensus = rows_of(study, "consensus")
    assert [(row["category"], row["setting"], row["setting_votes"]) for row in consensus] == [
        ("nurse", "Indoors", 4),
        ("pilot", "Indoors", 4),
    ]
    assert len(list(study.design.images(study))) == 2 and "2 whole images" in study.design.methods(
        study
    )
    for tab in ("", "people/", "people/1/", "quality/", "results/", "data/"):
        assert researcher.get(f"/studies/scenes/{tab}").status_code == 200
    report = command("analyze", "agreement", "scenes")
    assert "Where is it?" in report and "60.0%" in report  # Six of an image's ten pairs agree.
    sections = researcher.get("/studies/scenes/results/").context["sections"]
    assert [section["run"].kind for section in sections] == ["agreement", "consensus"]
    command("pack", "scenes", "-o", tmp_path / "pack.zip")
    with zipfile.ZipFile(tmp_path / "pack.zip") as pack:
        assert "60.0%" in pack.read("scenes-pack/report.html").decode()


def test_whole_images_are_not_counted_as_faces(db):
    collection = make_collection(2, files=True)
    wholes = make_study(name="wholes", collection=collection, labelling={"unit": "image"})
    faces = make_study(collection=collection)
    make_collection(1, files=True)
    lifecycle.extend(wholes)
    assert [len(rows_of(one, "consensus")) for one in (wholes, faces)] == [3, 2]
    assert Collection.objects.get().face_count == Face.objects.count() == 3


def test_a_lost_file_stops_the_opening_until_it_is_added_again(researcher, study, tmp_path):
    image = Collection.objects.get().images.first()
    storage.default_storage.delete(image.stored_name)
    work()
    assert "The stored copy of nurse/a.png is missing" in researcher.get("/studies/scenes/").text

    add_files(tmp_path / "in", FILES)
    researcher.post("/studies/scenes/state/", {"change": "open"})
    work()
    assert "0 of 2 images resolved" in researcher.get("/studies/scenes/").text
