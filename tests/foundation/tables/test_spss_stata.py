import struct

import pandas as pd
import pyreadstat
import pytest

from foundation.errors import UserError
from foundation.tables import reader, value_labels

SCALE = {3: "often", 1: "never", 2: "rarely", 4: "always"}
IN_ORDER = [("never", 1), ("rarely", 2), ("often", 3), ("always", 4)]


def scale_of(frame):
    return list(frame.attrs[value_labels.ATTRIBUTE]["seen"].scale.items())


def listed(cells):
    return [None if pd.isna(cell) else cell for cell in cells]


@pytest.mark.parametrize("options", [{}, {"row_compress": True}, {"compress": True}])
def test_spss_keeps_a_scales_order_and_its_declared_missing_values(tmp_path, options):
    given = {
        "face": ["007", "b", "c"],
        "seen": [3, 9, 1],
        "age": [31.5, -1, 40],
        "sex": list("fmx"),
    }
    pyreadstat.write_sav(
        pd.DataFrame(given),
        path := tmp_path / "ratings",
        variable_value_labels={"seen": SCALE | {9: "Refused"}, "sex": {"f": "female", "m": "male"}},
        missing_ranges={"seen": [9], "age": [{"lo": -9, "hi": -1}], "sex": ["x"]},
        **options,
    )

    frame = reader.load_typed(path, [])

    assert listed(frame["seen"]) == ["often", None, "never"]
    assert scale_of(frame) == IN_ORDER
    assert [cells for _, cells in reader.read_table(path).rows] == [
        ["007", "often", "31.5", "female"],
        ["b", "", "", "male"],
        ["c", "never", "40", ""],
    ]


def test_an_spss_file_need_not_say_how_many_rows_it_has(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"a": [1, 2]}), path := tmp_path / "t.sav", row_compress=True)
    content = bytearray(path.read_bytes())
    struct.pack_into("<i", content, 80, -1)
    struct.pack_into("<q", content, content.index(struct.pack("<4I", 7, 16, 8, 2)) + 24, -1)
    path.write_bytes(content)

    assert reader.read_table(path).rows == [(1, ["1"]), (2, ["2"])]
    path.write_bytes(content[:200])
    with pytest.raises(UserError, match="cannot be read as an SPSS file"):
        reader.read_table(path)


@pytest.mark.parametrize("version", [114, 117, 118, 119])
def test_stata_keeps_a_scales_order_in_every_release(tmp_path, version):
    given = pd.DataFrame({"seen": [3, 1], "coder": ["Zoë", "b"]})
    path = tmp_path / "t.dta"
    given.to_stata(path, write_index=False, version=version, value_labels={"seen": SCALE})

    frame = reader.load_typed(path, [])

    assert frame.to_dict("list") == {"seen": ["often", "never"], "coder": ["Zoë", "b"]}
    assert scale_of(frame) == IN_ORDER


def test_statas_extended_missing_values_are_missing(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"seen": [3, "a", 1]}),
        path := tmp_path / "t.dta",
        variable_value_labels={"seen": SCALE | {"a": "Refused"}},
        missing_user_values={"seen": ["a"]},
    )

    frame = reader.load_typed(path, [])

    assert listed(frame["seen"]) == ["often", None, "never"]
    assert scale_of(frame) == IN_ORDER


@pytest.mark.parametrize(
    ("codes", "labels", "words"),
    [
        ([1, 4, 7], {1: "low", 7: "high"}, []),
        ([1, 2, 7], {1: "low", 7: "high"}, []),
        ([0, 40, 45, 100], {0: "cold", 100: "warm"}, []),
        ([-3, 1, 3], {-3: "against", 3: "for"}, []),
        ([18, 50, 88, 89], {89: "89 or older"}, []),
        ([1, 5, 7], {1: "low", 4: "middle", 7: "high"}, []),
        ([1, 3, 5], {1: "never", 2: "rarely", 4: "often", 5: "always"}, []),
        ([1, 5, 9], {9: "fehlt"}, ["fehlt"]),
        ([0, 1, 5], {0: "none"}, []),
        ([1, 4, 7, 99], {1: "low", 7: "high", 99: "weiß nicht"}, ["weiß nicht"]),
        ([1, 4, 7, 9], {1: "low", 7: "high", 9: "weiß nicht"}, ["weiß nicht"]),
        ([1, 4, 7, 8], {1: "low", 7: "high", 8: "Don’t know"}, ["Don’t know"]),
        ([0, 1, 4, 7], {0: "keine Angabe", 1: "low", 7: "high"}, ["keine Angabe"]),
        ([-9, 20, 70, 999], {-9: "verweigert", 999: "fehlt"}, ["verweigert", "fehlt"]),
        ([-1, 0, 3], {-1: "verweigert"}, ["verweigert"]),
        ([20, 85, 99], {99: "fehlt"}, ["fehlt"]),
    ],
)
def test_partly_labelled_numbers_stay_numbers_unless_they_are_off_the_scale(codes, labels, words):
    cells, meaning = value_labels.apply(pd.Series(codes, dtype=float), labels)

    assert ([cell for cell in cells if isinstance(cell, str)], meaning.scale) == (words, {})


@pytest.mark.parametrize(
    ("scale", "others"),
    [
        (range(1, 8), [99]),
        (range(1, 8), [9]),
        (range(1, 6), [8, 9]),
        (range(1, 6), [50]),
        (range(1, 8), [-9, -1, 999]),
        (range(-3, 4), [-9, 9]),
        ([1, 2], [97, 98, 99]),
        ([1], [98, 99]),
        ([1, 12, 52, 365], [999]),
        ([-2, -1, 1, 2], []),
        ([-1, 0, 1, 2], []),
        ([0, 1, 2, 3, 5, 10, 20], []),
        ([1, 2, 4, 5], []),
        ([1, 3, 5, 7, 9], []),
        ([1, 9], []),
        (range(1, 10), []),
        (range(1, 101), []),
    ],
    ids=str,
)
def test_a_code_apart_from_the_scale_keeps_its_word_and_has_no_place_in_the_order(scale, others):
    labels = {code: f"word {code}" for code in [*scale, *others]}

    cells, meaning = value_labels.apply(pd.Series(list(labels)), labels)

    assert (list(cells), list(meaning.scale.values())) == (list(labels.values()), list(scale))


@pytest.mark.parametrize(
    ("ages", "label", "missing"),
    [
        ([20, 60], "Don't know", ["Don't know"]),
        ([20, 101], "Don't know", []),
        ([20, 60], "fehlt", []),
    ],
)
def test_only_a_plain_no_answer_off_the_scale_stands_for_a_missing_number(ages, label, missing):
    cells, meaning = value_labels.apply(pd.Series([*ages, 99]), {99: label})

    assert meaning.no_answers == missing
    assert list(cells) == [*ages, label]


def test_two_codes_with_one_label_stay_apart():
    cells, meaning = value_labels.apply(pd.Series([1, 3]), {1: "yes", 2: "other", 3: "other"})

    assert (list(cells), meaning.scale) == (
        ["yes", "other (3)"],
        {"yes": 1, "other (2)": 2, "other (3)": 3},
    )
