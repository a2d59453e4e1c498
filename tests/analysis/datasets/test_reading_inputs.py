"""What reading an input leaves out, makes missing and says, for files and data frames alike."""

import json

import pandas as pd
import pyreadstat
import pytest

import facetally
from analysis.datasets import sources
from foundation.tables.layouts import fairface
from tests.support.label_tables import saved

SCALE = {1: "never", 2: "rarely", 3: "often", 4: "always"}
RATINGS = "face,a,b\n" + "".join(f"f{n},{n % 7},{n % 5}\n" for n in range(30))


@pytest.mark.parametrize("foot", ["Total,85,60", ",85,60", "N,30,30\nM,2.8,2.0", "Note: rounded,,"])
def test_a_frame_and_a_typed_file_lose_their_foot_as_the_file_does(tmp_path, foot):
    frame = pd.read_csv(path := saved(tmp_path, f"{RATINGS}{foot}\n"))
    frame.to_parquet(typed := tmp_path / "t.parquet")

    for source, first in [(path, 32), (frame, 30), (typed, 31)]:
        data = sources.read_input(source, {})
        assert (len(data.frame), data.numbers("a").sum()) == (30, 85)
        assert data.notes[0].startswith(
            f"Read as a note or a total, not as data: {data.source}, row {first}"
        )


def test_a_gap_in_a_frames_index_sets_no_row_apart():
    frame = pd.DataFrame({"job": ["nurse", "cook", "pilot"], "n": [3, 5, None]}, index=[0, 1, 9])

    assert len(sources.read_input(frame, {}).frame) == 3


@pytest.mark.parametrize("read", [lambda path: path, pd.read_spss], ids=["file", "frame"])
def test_value_labels_give_the_scale_and_the_missing_numbers(tmp_path, read):
    pyreadstat.write_sav(
        pd.DataFrame({"seen": [4, 99, 1], "age": [30, 99, 41], "sex": list("fmf")}),
        path := tmp_path / "t.sav",
        variable_value_labels={
            "seen": SCALE | {5: "Not sure", 99: "No face"},
            "age": {99: "Don't know"},
            "sex": {"f": "female", "m": "male"},
        },
    )

    data = sources.read_input(read(path), {})

    assert list(data.value_labels) == ["seen"]
    assert list(data.value_labels["seen"].items()) == [(word, n) for n, word in SCALE.items()]
    assert list(data.text("seen")) == ["always", "No face", "never"]
    assert list(data.text("age")) == ["30", "", "41"]
    assert data.notes == [f"Read 'Don't know' as missing: {data.source}, 1 cell of age."]


def test_a_no_answer_among_numbers_is_missing_in_a_frame_from_stata(tmp_path):
    ages = pd.DataFrame({"age": [30, 99, 41]})
    ages.to_stata(path := tmp_path / "t.dta", value_labels={"age": {99: "Refused"}})

    assert list(sources.read_input(pd.read_stata(path), {}).text("age")) == ["30", "", "41"]


@pytest.mark.parametrize("read", [lambda path: path, pd.read_csv], ids=["file", "frame"])
@pytest.mark.parametrize(
    "top", ["id,age,country\n", "ResponseId,age,country\nResponse ID,Age?,Country?\n"]
)
def test_prolifics_marks_are_missing_in_any_table(tmp_path, read, top):
    rows = ["30,Peru"] * 70 + ["CONSENT_REVOKED,CONSENT_REVOKED", "31,DATA_EXPIRED"]
    path = saved(tmp_path, top + "".join(f"R_{n},{row}\n" for n, row in enumerate(rows)))

    data = sources.read_input(read(path), {})

    assert (data.distinct("age"), data.distinct("country")) == (["30", "", "31"], ["Peru", ""])
    assert "3 cells of age and country" in data.notes[0]


@pytest.mark.parametrize("role", ["age", "age_bin"])
def test_naming_fairfaces_age_changes_nothing(tmp_path, role):
    rows = (f"val/{n}.jpg,{fairface.GROUPS[n % 4 * 2 + 1]},{'fm'[n % 3 % 2]}\n" for n in range(30))
    path = saved(tmp_path, "file,age,gender\n" + "".join(rows))

    plain, named = (
        facetally.analyze("age-gap", path, columns=columns).to_dict()
        for columns in ({}, {role: "age"})
    )

    assert plain["recommended"]
    account = {"read_as": None, "notes": None}
    assert named | account == plain | account


def test_a_potato_state_is_one_users_labels(tmp_path):
    state = {
        "user_id": "A",
        "completed_phase_and_pages": [["consent", "a"], ["instructions", "b"]],
        "instance_id_to_label_to_value": {"1": [[{"schema": "sex", "name": "f"}, "f"]]},
    }

    data = sources.read_input(saved(tmp_path, json.dumps(state), "user_state.json"), {})

    assert (data.layout.name, list(data.text("sex"))) == ("Potato", ["f"])


def test_only_sheets_that_were_not_read_are_called_so_and_a_hidden_one_can_be_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx", engine="openpyxl") as writer:
        for title in ("Ann", "Bo", "Cy", "Di"):
            pd.DataFrame({"face": [1, 2]}).to_excel(writer, sheet_name=title, index=False)
        writer.book["Di"].sheet_state = "hidden"

    inputs = sources.name_inputs([path], ["Ann", "bo", "Di"]).values()

    assert [str(sources.read_input(one, {}).read_as.inputs[0]) for one in inputs] == [
        f"book.xlsx (sheet {title}, not Cy): 2 rows" for title in ("Ann", "Bo", "Di")
    ]
