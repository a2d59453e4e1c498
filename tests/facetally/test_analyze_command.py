import json
import subprocess
import sys

import pytest

from analysis import kinds
from foundation.errors import UserError
from foundation.options import flags
from tests.support.analyses import HEIGHTS, install_mean
from tests.support.labelling import labelled_study
from tests.support.reference import ROOT


@pytest.fixture
def heights(tmp_path, monkeypatch):
    install_mean(monkeypatch)
    (tmp_path / "heights.csv").write_text(HEIGHTS)
    return tmp_path / "heights.csv"


@pytest.fixture
def numbers(command):
    return lambda *arguments: json.loads(command("analyze", "mean", *arguments, "--json"))


def test_json_is_unrounded_counts_dropped_rows_and_has_no_nan(numbers, heights):
    found = numbers(heights, "--scale", 1 / 3)
    assert (found["mean"], found["skew"], found["dropped"]) == (2 / 3, None, {"no value": 1})


def test_a_table_that_is_no_check_is_printed_only_in_full(command, heights):
    brief, full = command("analyze", "mean", heights), command("analyze", "mean", heights, "--full")

    assert ("2.000" in brief, "Add --full" in brief, "Try --scale" in brief) == (False, True, True)
    assert ("2.000" in full, "Add --full" in full) == (True, False)


def test_every_shape_of_setting_has_a_flag(numbers, heights):
    study = labelled_study(2)
    found = numbers(
        *(heights, "--no-note", "--places", 2, "--between", -1, 5, "--by", "name"),
        *("--words", 'a, "b, c"', "--words", "d", "--more", heights, "--more", study.name),
    )
    assert found["more"] == [3, 6]
    assert found["settings"] == {
        **{"scale": 1, "draw": False, "note": False, "places": 2, "between": [-1, 5]},
        **{"words": ["a", "b, c", "d"], "by": "name", "controls": []},
    }


def test_the_arguments_written_for_a_setting_give_it_back(numbers, heights):
    given = {"note": False, "between": [-1, 5], "words": ["-a", "b, c"], "scale": 2.5}
    options = [
        option for option in kinds.get_kind("mean").options.describe() if option.name in given
    ]
    arguments = [word for o in options for word in flags.to_arguments(o, given[o.name])]
    assert numbers(heights, *arguments)["settings"].items() >= given.items()


def test_a_role_takes_the_column_that_is_named(numbers, heights):
    assert numbers(heights, "--column", "value=WEIGHT")["mean"] == 20


def test_a_study_is_read_by_its_name_and_marked(numbers, heights):
    found = numbers(labelled_study(4, pilot=True).name)
    assert (found["mean"], found["pilot"], found["simulated"]) == (5, True, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--scale", "0"], "--scale: it should be greater than 0."),
        (["--scale", "nan"], "--scale: it should be a finite number."),
        (["--places", "3"], "--places: it should be 1 or 2."),
        (["--column", "valeu=weight"], "no role 'valeu'. Did you mean 'value'"),
        (["--column", "value=wieght"], "no column 'wieght'. Did you mean 'weight'"),
        (["--column", "value=name"], "heights.csv, row 2, column name: 'ash' is not a number"),
        (["--matches", "absent.csv"], "--matches: There is no file 'absent.csv'"),
        (["--matches", "absent"], "--matches: There is no study or file 'absent'"),
    ],
)
def test_bad_input_gets_a_message(numbers, heights, arguments, message):
    with pytest.raises(UserError, match=message):
        numbers(heights, *arguments)


def test_too_little_data_is_a_sentence(command, heights):
    heights.write_text("name,height\nash,1\nbox,\n")
    printed = command("analyze", "mean", heights)
    assert printed.split("\n\n") == [
        "Read heights.csv: 2 rows.\nColumns: value = height.",
        "A mean needs two values.",
        "Rows left out: 1 (no value).\n",
    ]


def test_several_files_need_the_same_columns_unless_the_kind_mixes(numbers, heights, monkeypatch):
    other = heights.parent / "more" / heights.name
    other.parent.mkdir()
    other.write_text("Height,colour\n5,red\n")
    with pytest.raises(UserError, match="does not have the same columns"):
        numbers(heights, other)
    with pytest.raises(UserError, match="named twice"):
        numbers(heights, heights)
    install_mean(monkeypatch, mixed_files=True)
    assert numbers(heights, other)["mean"] == 3


def test_a_study_of_another_design_is_refused(numbers, monkeypatch):
    install_mean(monkeypatch, studies={})
    with pytest.raises(UserError, match="a study of face-labelling, and mean reads files"):
        numbers(labelled_study(1).name)


def test_the_folder_gets_numbers_figures_and_tables(command, heights, tmp_path):
    command("analyze", "mean", heights, "--draw", "-o", tmp_path / "out")
    starts = {path.name: path.read_bytes()[:4] for path in (tmp_path / "out").iterdir()}
    assert starts == {
        **{"mean.json": b"{\n  ", "mean.txt": b"Read", "values.csv": b"name"},
        **{"mean.svg": b"<?xm", "mean.pdf": b"%PDF", "mean.png": b"\x89PNG"},
    }
    assert (tmp_path / "out/values.csv").read_text().split()[1] == "ash,1.5,false,false"


@pytest.mark.parametrize("name", kinds.all_kinds())
def test_help_lists_a_kinds_roles_and_settings(command, capsys, name):
    with pytest.raises(SystemExit):
        command("analyze", name, "--help")
    printed, kind = capsys.readouterr().out, kinds.get_kind(name)
    assert all(f"\n  {role} " in printed for role, one in kind.roles.items() if one.listed)
    assert all(option.flag in printed and option.description for option in kind.options.describe())
    kind.options()


def test_the_site_starts_without_the_libraries_that_analyses_need():
    script = (
        "import sys, django; django.setup(); import facetally.urls; "
        "print(*{'pandas', 'scipy', 'matplotlib', 'pyarrow', 'statsmodels'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, ""), done.stderr
