import pytest

from annotation.assignment import pools
from annotation.models import Item, KnownFace
from annotation.quality import known
from corpus.models import Face, ImageOccurrence
from crowd.studies import lifecycle
from foundation.errors import UserError
from foundation.models import AuditEvent, Project
from tests.support.known import HIDDEN, PRACTICE, draft_with_known_collection, give
from tests.support.labelling import make_collection

pytestmark = pytest.mark.django_db


@pytest.fixture
def draft():
    return draft_with_known_collection()


def stored(study):
    faces = KnownFace.objects.filter(study=study).order_by("item__face")
    return list(faces.values_list("gender", "age_bin", "practice"))


def ages(*labels):
    options = [{"value": str(n), "label": label} for n, label in enumerate(labels, 1)]
    return {"questions": [{"key": "age_bin", "prompt": "Age", "options": options}]}


def test_a_table_as_people_type_it(draft, command, tmp_path):
    (table := tmp_path / "known.csv").write_text(
        "Our known faces\n\nFile Name;Sex;True age;Practice\n"
        "C:\\photos\\Nurse\\0.JPG;Woman;11,9;\n1.jpg;M;12;no\n2.jpg;;75;Yes\n3.jpg;NA;NA;\n",
        "utf-8-sig",
    )
    printed = command("known", "set", "faces", table, "--collection", "faces-known")

    assert stored(draft) == [("female", 1, False), ("male", 2, False), ("", 7, True)]
    assert printed.splitlines() == [
        "Left out 1 row (7): no answer to a question of this study.",
        "faces has 1 practice face and 2 known-answer faces, one in each 4 faces.",
    ]
    assert AuditEvent.objects.filter(action="set known faces", detail="3 faces").exists()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("9.jpg,male,30", "has no file '9.jpg'"),
        ("1.jpg,1,30", "data sets differ on what the gender 1 means"),
        ("1.jpg,mail,30", "'mail' is not a gender of this study"),
        ("1.jpg,male,1985", "the age 1985 is not from 0 to 122"),
        ("1.jpg,male,20-29", "'20-29' is not a number, nor one of the study's age bins"),
        ("1.jpg,male,17-Dec", "'17-Dec' is a date"),
        ("1.jpg,male,,,2024-12-17", "'2024-12-17' is a date"),
        ("1.jpg,male,25-34,,5", "the age 25-34 is bin 4, not 5"),
        ("1.jpg,male,30,,5", "the age 30 is in bin 4, not 5"),
        ("1.jpg,male,,,45643", "'45643' is a date"),
        ("1.jpg,male,,,8", "there is no age bin 8"),
        ("1.jpg,male,30,maybe", "'maybe' is neither yes nor no"),
        ("0.jpg,male,30", "a row above gives other answers"),
        (",male,30", "it names no file or face"),
    ],
)
def test_a_bad_row_is_named_and_changes_nothing(draft, row, message):
    give(draft, PRACTICE)
    with pytest.raises(UserError, match=f"known.csv, row 3: .*{message}"):
        give(draft, [HIDDEN[0], row], "file,gender,age,practice,age_bin")
    assert stored(draft) == [("female", 4, True), ("male", 6, True)]


def test_a_column_of_ages_that_could_be_bins_is_not_taken_for_years(draft):
    rows = ["0.jpg,f,4", "https://example.org/nurse/2.jpg?v=1,m,7"]
    with pytest.raises(UserError, match=r"row 2: the age 4, .* age_years or age_bin"):
        give(draft, rows)
    for name, bins in [("age_years", [1, 1]), ("age_bin", [4, 7])]:
        give(draft, rows, f"file,gender,{name}")
        assert [age_bin for _, age_bin, _ in stored(draft)] == bins


def test_a_photograph_of_two_people_needs_its_face_named(draft):
    second = Face.objects.get(
        collection__name="faces-known", image__occurrences__file="nurse/0.jpg"
    )
    second.pk, second.number = None, 1
    second.save()

    assert give(draft, HIDDEN) == ["Left out 1 row (2): several faces."]
    give(draft, [f"{second.pk},male"], "face,gender")
    assert [one.item.face for one in KnownFace.objects.all()] == [second]
    assert Item.objects.count() == 1


def test_a_name_that_two_images_share_needs_its_folder(draft):
    ImageOccurrence.objects.filter(file="pilot/1.jpg").update(file="pilot/0.jpg")
    with pytest.raises(UserError, match="2 images are called"):
        give(draft, ["0.jpg,male,30"])


def test_another_projects_collection_is_unknown(draft):
    theirs = make_collection(6, "theirs")
    theirs.project = Project.objects.create(name="Other")
    theirs.save()
    with pytest.raises(UserError, match="has no collection 'theirs'"):
        give(draft, HIDDEN, collection="theirs")


def test_years_follow_the_studys_own_bins():
    study = draft_with_known_collection(labelling=ages("Under 18", "18 to 39", "40+"))
    give(study, HIDDEN)
    assert stored(study) == [("", 2, False), ("", 3, False), ("", 1, False), ("", 3, False)]


def test_a_draft_whose_bins_changed_does_not_open_with_the_old_ones(draft):
    give(draft, HIDDEN)
    labelling = {"collection": "faces-photos", **ages("Young", "Old")}
    lifecycle.update(draft, {"design": "face-labelling", "labelling": labelling})

    with pytest.raises(UserError, match="no longer fit"):
        lifecycle.open_study(draft)
    with pytest.raises(UserError, match="Add a column age_bin"):
        give(draft, HIDDEN)


def test_an_opened_study_takes_corrections_and_no_new_faces(draft):
    give(draft, HIDDEN[:2])
    lifecycle.open_study(draft)
    give(draft, ["0.jpg,female,60"])

    assert stored(draft) == [("female", 6, False), ("male", 5, False)]
    with pytest.raises(UserError, match="takes no new known faces"):
        give(draft, HIDDEN)
    with pytest.raises(UserError, match="known faces cannot be removed"):
        known.clear(draft, by="researcher")


def test_a_clone_has_the_same_faces(draft):
    give(draft, HIDDEN + PRACTICE)
    assert stored(lifecycle.clone(draft, "clone")) == stored(draft) != []


def test_the_estimate_allows_for_known_faces(db):
    study = draft_with_known_collection(16, labelling={"quota": 8, "labels_per_face": 2})
    assert study.design.estimate(study).workers == 6
    give(study, HIDDEN, collection="")  # Of its own 16, which leaves 12; a coder labels 6.
    assert (pools.count_faces(study), study.design.estimate(study).workers) == (12, 6)
    give(study, HIDDEN)
    assert study.design.estimate(study).workers == 7
    lifecycle.open_study(study)
    assert study.design.workers_left(study, 0) == 7
