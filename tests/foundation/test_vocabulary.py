import pytest

from foundation import vocabulary


@pytest.mark.parametrize(
    ("cells", "gender"),
    [
        (["female", "F", "Woman", "girl", "GIRLS", "w"], "female"),
        (["Male", "m", "men", "Boy"], "male"),
        (["Non binary", "non-binary", "NB"], "non-binary"),
        (["Non-male"], "non-male"),
        (["0", "1", "", "dog"], None),
    ],
)
def test_gender_words(cells, gender):
    assert {vocabulary.find_gender(cell) for cell in cells} == {gender}


@pytest.mark.parametrize(
    ("cells", "number"),
    [
        (["0-11", "under 12", "<12", "Up to 11", "11 or younger", "less than 12 years old"], 1),
        (["25 to 34", "25–34", "25 - 34 years", "25_34", "Aged 25-34 yrs.", "(25, 34)"], 4),
        (["75+", "75 or over", "75 years and older", "≥ 75", ">=75", "75 plus", "over 75"], 7),
        (["4", "20-29", "34-25", "2.5-34", "25-34 and 35-54", "group 75", "", "under 11"], None),
    ],
)
def test_bins_written_out(cells, number):
    assert [vocabulary.find_age_bin(cell) for cell in cells] == [number] * len(cells)


def test_a_study_may_have_its_own_bins():
    bins = ["Under 30", "30 to 59", "60+"]

    assert vocabulary.find_age_bin("0-29", bins) == 1
    assert vocabulary.bin_edges(bins) == [30, 60]
    assert vocabulary.bin_edges(["Young", "Old"]) == []


def test_a_bin_starts_at_its_edge():
    edges = vocabulary.bin_edges()

    assert [vocabulary.bin_of_years(age, edges) for age in (0, 11.9, 12, 74, 75)] == [1, 1, 2, 6, 7]
    with pytest.raises(ValueError, match="the age 130 is not from 0 to 122"):
        vocabulary.bin_of_years(130, edges)


@pytest.mark.parametrize(
    ("column", "ages", "expected"),
    [
        ("Age", [1, 4.0, 7], True),
        ("age", [1, 4, 8], False),
        ("age", [0, 4], False),
        ("age", [2.5], False),
        ("age", [], False),
        ("age_years", [1, 4, 7], False),
    ],
)
def test_only_a_plain_age_column_of_bin_numbers_could_be_bins(column, ages, expected):
    assert vocabulary.could_be_bin_numbers(column, ages) is expected
