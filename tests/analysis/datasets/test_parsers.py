from analysis.datasets import parsers


def test_ranges_sort_by_their_years_whatever_joins_them():
    cells = ["other", "12–17", "100+", "9 to 11", "−1"]

    found = sorted(map(parsers.spelling_key, cells), key=parsers.natural_order)

    assert found == ["-1", "9-11", "12-17", "100+", "other"]


def test_a_curly_apostrophe_does_not_make_another_name():
    assert parsers.spelling_key("Anne O’Brien") == parsers.spelling_key("Anne O'Brien")


def test_an_id_keeps_its_zeros():
    assert [parsers.spelling_key(cell) for cell in ("007", "7.0", "7.05", ".")] == [
        "007",
        "7",
        "7.05",
        ".",
    ]


def test_single_letters_are_genders_only_beside_one_that_is_spelt_out():
    letters, genders = ["M", "W", "F"], ["F", "Female", "woman", "child"]

    assert list(map(parsers.word_parser(letters), letters)) == ["m", "w", "f"]
    assert list(map(parsers.word_parser(genders), genders)) == ["female"] * 3 + ["child"]
