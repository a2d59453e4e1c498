import pytest

from foundation.tables import values


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("31", 31),
        ("+31.", 31),
        ("31,5", 31.5),
        ("0,125", 0.125),
        ("1.234", 1.234),
        ("−2.5", -2.5),
        (".5", 0.5),
        ("1,200.5", 1200.5),
        ("1.200,5", 1200.5),
        ("1,200,000", 1_200_000),
        ("1 200", 1200),
        ("1.2e-140", 1.2e-140),
        ("1.5E+03", 1500),
    ],
)
def test_numbers(cell, number):
    assert values.number(cell) == number


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("1,234", "could be 1234 or 1.234"),
        ("thirty", "is not a number"),
        ("1e999", "is not a number"),
        ("12,34.5", "is not a number"),
        ("inf", "is not a number"),
        ("1_000", "is not a number"),
        ("17-Dec", "is a date"),
        ("17-déc.", "is a date"),
        ("dic-17", "is a date"),
        ("12月17日", "is a date"),
        ("2025-12-17", "is a date"),
    ],
)
def test_what_is_not_clearly_a_number_is_refused(cell, message):
    with pytest.raises(ValueError, match=message):
        values.number(cell)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["35.000", "7,25"], [35_000, 7.25]),
        (["35.000", "7"], [35, 7]),
    ],
)
def test_a_column_shows_its_decimal_mark(cells, numbers):
    assert list(map(values.number_reader(cells), cells)) == numbers


def test_a_point_among_whole_hundreds_is_not_guessed():
    read = values.number_reader(["450", "1.299", "812"])

    assert read("450") == 450
    with pytest.raises(ValueError, match="could be 1299"):
        read("1.299")


def test_missing_values():
    assert all(map(values.is_missing, ["", "NA", "#N/A", "NaN", "."]))
    assert not any(map(values.is_missing, ["0", "None", "no"]))


def test_yes_and_no():
    cells = ["Yes", "WAHR", "1.0", "n", "Faux", "0"]

    assert list(map(values.parse_boolean, cells)) == [True] * 3 + [False] * 3
    with pytest.raises(ValueError, match="neither yes nor no"):
        values.parse_boolean("maybe")


@pytest.mark.parametrize(
    ("cell", "elsewhere", "number"),
    [("1.299", "0,5", 1299), ("1.299", "0.5", 1.299), ("1,299", "0,5", 1.299)],
)
def test_a_semicolon_file_shows_its_decimal_mark(cell, elsewhere, number):
    assert values.number_reader([cell, "7"], [cell, "7", elsewhere])(cell) == number
