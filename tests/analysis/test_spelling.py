import pytest

from analysis.datasets import parsers


@pytest.mark.parametrize(
    ("cell", "band"),
    [
        ("25–34 years", (25, 34)),
        ("65 and up", (65, None)),
        ("≥ 65", (65, None)),
        ("Under 20", (0, 19)),
        ("up to 19", (0, 19)),
        ("19 or younger", (0, 19)),
        ("34-25", None),
        ("25,34", None),
        ("Dec-17", None),
        ("2026-12-17", None),
    ],
)
def test_bands(cell, band):
    assert parsers.band(cell) == band


def test_bands_sort_by_their_years_whatever_joins_them():
    cells = ["other", "12–17", "100+", "9 to 11", "−1"]

    found = sorted(map(parsers.key, cells), key=parsers.natural)

    assert found == ["-1", "9-11", "12-17", "100+", "other"]


def test_a_curly_apostrophe_does_not_make_another_name():
    assert parsers.key("Anne O’Brien") == parsers.key("Anne O'Brien")


def test_an_id_keeps_its_zeros():
    assert [parsers.key(cell) for cell in ("007", "7.0", "7.05", ".")] == ["007", "7", "7.05", "."]


def test_single_letters_are_genders_only_beside_one_that_is_spelt_out():
    letters, genders = ["M", "W", "F"], ["F", "Female", "woman", "child"]

    assert list(map(parsers.word_reader(letters), letters)) == ["m", "w", "f"]
    assert list(map(parsers.word_reader(genders), genders)) == ["female"] * 3 + ["child"]
