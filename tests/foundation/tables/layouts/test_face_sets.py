"""CelebA and FairFace."""

import pytest

from foundation.errors import UserError

PUBLISHED = b"2\nBald Male Young \n1.jpg -1  1 -1\n2.jpg  1 -1  1\n"


@pytest.mark.parametrize(
    "given",
    [
        PUBLISHED,
        PUBLISHED[2:],
        ["2,,,", "Bald,Male,Young,", "1.jpg,-1,1,-1", "2.jpg,1,-1,1"],
        ["image_id,Bald,Male,Young", "1.jpg,-1,1,-1", "2.jpg,1,-1,1"],
    ],
    ids=["published", "no count", "split by a spreadsheet", "CSV"],
)
def test_celeba_gives_gender_in_words_and_keeps_its_codes(read, given):
    faces = read(given)
    assert faces.labels() == [("1.jpg", "male", "-1"), ("2.jpg", "female", "1")]
    assert (faces.column("Male"), faces.layout.is_face_set) == (["1", "-1"], True)
    assert not faces.layout.notes


def test_a_celeba_file_that_is_cut_short_says_so(read):
    assert "lists 9 faces, and has 2" in read(b"9" + PUBLISHED[1:]).layout.notes[0]
    with pytest.raises(UserError, match="row 5: it has 2 values, for 3 attributes"):
        read(PUBLISHED + b"3.jpg 1 1")
    with pytest.raises(UserError, match="row 5: Male is '2'"):
        read(PUBLISHED + b"3.jpg 1 2 1")


@pytest.mark.parametrize(
    "ages",
    ["3-9 10-19", "9-Mar 19-Oct", "03-Sep Oct-19", "2019-03-09 2019-10-01", "45360 43739"],
)
def test_fairfaces_groups_keep_their_numbers_even_as_dates(read, ages):
    cells = [*ages.split(), "more than 70"]
    faces = read(["file,age,gender", *(f"val/{n}.jpg,{age},Male" for n, age in enumerate(cells))])
    assert faces.column("age_bin") == ["2", "3", "9"]
    assert faces.column("age") == ["3-9", "10-19", "more than 70"]
    assert (len(faces.layout.age_bins), bool(faces.layout.notes)) == (9, ages != "3-9 10-19")


def test_another_group_is_an_error_in_fairface_and_another_set_elsewhere(read):
    ages = ["0-2", "3-9"] * 40 + ["70-79"]
    assert read(["file,age,gender", *(f"a.jpg,{age},f" for age in ages)]).layout is None
    with pytest.raises(UserError, match="row 82: the age '70-79' is not one of FairFace's"):
        read(["file,age,gender", *(f"train/1.jpg,{age},f" for age in ages)])
