"""Labelled face sets, with and without their photographs."""

import csv
import json
from datetime import date

import numpy as np
import pytest
from scipy.io import savemat

from corpus.models import Collection, Image
from foundation.errors import UserError
from tests.support.gathered import rows
from tests.support.images import plain, write_files
from tests.support.reference import shared

TIME = "20170116174525125"


def write_mat(path, people):
    """Each is a file, a gender, a year of birth (or None), the photograph's year and a name."""
    files, genders, born, taken, names = zip(*people, strict=True)
    fields = {
        "dob": [date(year, 12, 31).toordinal() + 366 if year else 47 for year in born],
        "photo_taken": np.array(taken, dtype=np.uint16),
        "full_path": np.array(files, dtype=object),
        "gender": genders,
        "name": np.array(names, dtype=object),
        "face_score": [3.0] * len(files),
        "second_face_score": [np.nan] * len(files),
    }
    savemat(path, {path.stem: fields})
    return path


@pytest.mark.parametrize("pictured", [False, True])
def test_in_imdb_wiki_zero_is_female(command, tmp_path, pictured):
    people = [
        ("1/a.jpg", 0.0, 1980, 2010, "First"),
        ("1/b.jpg", 1.0, 1950, 2000, "Second"),
        ("2/c.jpg", np.nan, None, 2000, "Second"),
    ]
    write_files(tmp_path, {one[0]: plain(n) for n, one in enumerate(people)} if pictured else {})
    said = command("images", "add", "c", write_mat(tmp_path / "wiki.mat", people))
    expected = [("1/a.jpg", "female", "30"), ("1/b.jpg", "male", "50"), ("2/c.jpg", "", "")]
    assert rows("set-labels", "file", "gender", "age") == expected
    assert ("No photographs came" in said) != pictured
    if pictured:
        assert rows("places", "file", "set_gender", "set_age") == expected
    persons = [one["person"] for one in rows("set-labels")]
    assert persons[0] != persons[1] == persons[2] != "Second"


@pytest.mark.parametrize("form", ["folder", "labels-only", "list"])
def test_in_utkface_zero_is_male(command, tmp_path, form):
    names = [f"25_0_1_{TIME}.jpg.chip.jpg", f"31_1_2_{TIME}.jpg", f"39_1_{TIME}.jpg"]
    source = write_files(tmp_path / "utk", {name: plain(n) for n, name in enumerate(names)})
    if form == "list":
        (source := tmp_path / "names.txt").write_text("\n".join(names))
    command("images", "add", "c", source, *(["--labels-only"] * (form == "labels-only")))
    assert rows("set-labels", "age", "gender", "set_race") == [
        ("25", "male", "Black"),
        ("31", "female", "Asian"),
        ("39", "", ""),
    ]
    assert Image.objects.count() == (3 if form == "folder" else 0)


def write_fold(path, faces):
    lines = ["user_id\toriginal_image\tface_id\tage\tgender\tx"]
    lines += [
        f"u@N0\t{n}_o.jpg\t{n % 50}\t{age}\t{gender}\t0" for n, (age, gender) in enumerate(faces)
    ]
    path.write_text("\n".join(lines))


def test_adience_finds_its_photographs_and_adds_them_to_labels_that_came_first(command, tmp_path):
    write_fold(tmp_path / "fold_0_data.txt", [("(60, 100)", "f"), ("35", "m"), ("None", "u")])
    command("images", "add", "c", tmp_path)
    write_files(tmp_path, {"aligned/u@N0/landmark_aligned_face.0.0_o.jpg": plain(1)})
    command("images", "add", "c", tmp_path)
    assert rows("set-labels", "gender", "age_bin", "set_age_group") == [
        ("", "", ""),
        ("female", "8", "60+"),
        ("male", "5", "25-32"),
    ]
    assert rows("places", "set_gender", "set_age_bin") == [("female", "8")]


def test_adiences_real_labels_give_the_known_gap_marked_as_the_sets(command, tmp_path):
    with shared("data/age-gender/faces_adience.csv").open() as file:
        faces = [(row["age_label"], row["gender"][:1].lower()) for row in csv.DictReader(file)]
    write_fold(tmp_path / "fold_0_data.txt", faces)
    command("images", "add", "c", tmp_path)
    result = json.loads(command("analyze", "age-gap", "c", "--json"))
    known = json.loads(shared("data/age-gender/expected.json").read_text())["fig1h.adience"]
    assert result["as_published"]["gap"] == pytest.approx(known["gap"], abs=1e-6)
    assert result["as_published"]["t"] == pytest.approx(known["welch_t"], abs=1e-6)
    assert "Gender and age are the labels of Adience" in " ".join(result["notes"])


AGES = [
    "sex,age,site",
    "0,20,a",
    "0,30,a",
    "1,40,a",
    "1,50,a",
    "0,20,b",
    "0,22,b",
    "1,23,b",
    "1,25,b",
]


def test_any_table_with_its_codes_gives_a_gap_by_any_column(add, command, tmp_path):
    with pytest.raises(UserError, match="row 2: the gender '0' is a code"):
        add(AGES)
    assert not Collection.objects.exists()
    add(AGES[:-2], "--gender-codes", "0=male,1=female")
    add(AGES, "--gender-codes", "0=female,1=male")  # A corrected table replaces the first.
    add(["gender,age", "f,0-2", "m,more than 70"], name="other.csv")
    command("export", "c", "set-labels", "-o", tmp_path / "out.csv")
    for source in ("c", tmp_path / "out.csv"):
        asked = ["analyze", "age-gap", source, "--by", "site", "--only", "set_name=list"]
        by_site = json.loads(command(*asked, "--json"))["by"]["site"]
        assert [(one["group"], one["gap"]) for one in by_site] == [("a", 20), ("b", 3)]
    assert command(*asked).split("\n\n")[1] == "The set’s own labels."


def test_age_groups_are_numbered_from_the_youngest(add):
    add(["gender,age", "Female,20-29", "Male,3-9", "F,more than 70", "m,under 3", "m,NA"])
    assert rows("set-labels", "age_bin", "set_age_group") == [
        ("", ""),
        ("1", "under 3"),
        ("2", "3-9"),
        ("3", "20-29"),
        ("4", "more than 70"),
    ]


def test_true_ages_that_could_be_bin_numbers_are_rejected(add):
    with pytest.raises(UserError, match="could be years or age bins"):
        add(["gender,age", "f,2", "m,7"])
    add(["gender,age", "girl,2", "not sure,7"], "--column", "age=age")
    assert rows("set-labels", "gender", "age") == [("", "7"), ("female", "2")]


@pytest.mark.parametrize(
    ("row", "message"), [("f,03-Sep", "is a date"), ("f,old", "neither"), ("x,3-9", "not a gender")]
)
def test_a_bad_label_names_its_row(add, row, message):
    with pytest.raises(UserError, match=f"row 3: .*{message}"):
        add(["gender,age", "m,10-19", row])


def test_a_file_that_is_not_the_set_is_rejected(command, tmp_path):
    savemat(tmp_path / "imdb.mat", {"other": [1]})
    with pytest.raises(UserError, match="is not IMDb-Wiki's"):
        command("images", "add", "c", tmp_path / "imdb.mat")


def test_celebas_attributes_give_the_share_of_young_faces(add, command):
    faces = [f"{n}.jpg {1 if n < 4 else -1}  {1 if n > 2 else -1}" for n in range(8)]
    add(["8", "Male Young ", *faces], "--labels-only", name="list_attr_celeba.txt")
    assert rows("set-labels", "file", "gender", "young")[2:5] == [
        *(("2.jpg", "male", "no"), ("3.jpg", "male", "yes"), ("4.jpg", "female", "yes"))
    ]
    assert "100.0% of women" in command("analyze", "age-gap", "c")


def test_fairfaces_groups_keep_their_own_numbers(add):
    add(["file,age,gender,race", "val/1.jpg,9-Mar,Male,Black", "val/2.jpg,40-49,Female,White"])
    assert rows("set-labels", "age_bin", "set_age_group") == [("2", "3-9"), ("6", "40-49")]
