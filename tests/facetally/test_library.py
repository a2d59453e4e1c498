"""`facetally.analyze` and `facetally.table`, as a script or a notebook uses them."""

import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import facetally
from foundation.accounts import researchers
from foundation.options.messages import START, mention
from tests.support.analyses import HEIGHTS, RATINGS, install_mean
from tests.support.label_tables import findings
from tests.support.labelling import labelled_study
from tests.support.reference import ROOT


@pytest.fixture
def heights(monkeypatch, tmp_path):
    install_mean(monkeypatch)
    monkeypatch.chdir(tmp_path)
    Path("heights.csv").write_text(HEIGHTS)
    return pd.read_csv("heights.csv")


@pytest.fixture
def python(installation):
    """Run a script in a new process, and return what it printed."""

    def run(script):
        environment = {**installation.environment, "PYTHONPATH": str(ROOT)}
        environment.pop("DJANGO_SETTINGS_MODULE", None)
        done = subprocess.run(
            [sys.executable, "-c", script],
            cwd=installation.folder,
            env=environment,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_a_frame_a_path_and_the_command_give_the_same_dictionary(heights, command):
    printed = json.loads(command("analyze", "mean", "heights.csv", "--places", 2, "--json"))
    before = heights.copy()
    for source in ("heights.csv", Path("heights.csv")):
        assert facetally.analyze("mean", source, places=2).to_dict() == printed
    from_frame = facetally.analyze("mean", heights, places=2).to_dict()
    assert findings(from_frame) == findings(printed)
    assert printed["notes"] == ["Try `scale`."]
    pd.testing.assert_frame_equal(heights, before)


def test_settings_take_python_values_and_every_sort_of_table(db, heights):
    more = [heights, "heights.csv", Path("heights.csv"), labelled_study(2).name]
    settings = {"between": (1, 2), "words": "a, b", "controls": ("name",), "scale": None}
    found = facetally.analyze("mean", heights, columns={"height": "weight"}, more=more, **settings)
    assert (found.to_dict()["mean"], found.to_dict()["more"]) == (20, [3, 3, 3, 6])
    expected = {"between": [1, 2], "words": ["a", "b"], "controls": ["name"], "scale": 1}
    assert found.to_dict()["settings"].items() >= expected.items()
    assert facetally.analyze("mean", heights, more=heights).to_dict()["more"] == [3]


def test_a_result_has_data_frames_figures_and_a_readable_repr(heights):
    result = facetally.analyze("mean", heights.assign(simulated=True), draw=True)
    assert isinstance(result, facetally.Report)
    assert result.tables["values"].to_dict("list") == {
        **{"name": ["ash", "box"], "value": [1.5, 2.5]},
        **{"pilot": [False, False], "simulated": [True, True]},
    }
    assert isinstance(figure := result.figures["mean"], Figure)
    assert [text.get_text() for text in figure.texts] == ["Simulated data"]
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert repr(result).splitlines() == [
        *("<Report: mean of data frame>", "Simulated data.", "The mean is 2.0."),
        *("tables: values", "figures: mean"),
    ]
    assert "Rows left out: 1 (no value).\n\nTry `scale`.\n\nThe mean\n" in str(result)


def test_a_notebook_gets_tables_and_figures_with_users_text_escaped(heights):
    name = "<b>tall</b>"
    renamed = heights.rename(columns={"height": name})
    html = facetally.analyze("mean", renamed, columns={"value": name}, draw=True)._repr_html_()
    assert "<b>" not in html
    assert "&lt;b&gt;tall&lt;/b&gt;</th><td>2.000</td>" in html
    assert html.count('<img src="data:image/png;base64,') == 1
    assert html.index("<img") < html.index("<details>") < html.index("<table")


def test_save_writes_what_the_command_writes(heights, command):
    facetally.analyze("mean", "heights.csv", draw=True).save("new/python")
    command("analyze", "mean", "heights.csv", "--draw", "-o", "command")
    python, other = (
        {path.name: path.read_bytes() for path in Path(folder).iterdir()}
        for folder in ("new/python", "command")
    )
    assert (python, len(python)) == (other, 6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda frame: facetally.analyze("maen", frame), "Did you mean 'mean'"),
        (lambda frame: facetally.analyze(frame), "Give the kind of analysis first"),
        (lambda frame: facetally.analyze("mean"), "Give a data frame"),
        (lambda frame: facetally.analyze("mean", frame, scael=None), "Did you mean 'scale'"),
        (lambda frame: facetally.analyze("mean", frame, scale=0), "`scale`: it should be greater"),
        (lambda frame: facetally.analyze("mean", frame, words=3), "`words`: it should be"),
        (lambda frame: facetally.analyze("mean", frame, matches=3), "`matches`: Give a pandas"),
        (lambda frame: facetally.analyze("mean", frame, columns=["a"]), "as a dictionary"),
        (lambda frame: facetally.analyze("mean", frame, columns={"x": "a"}), "no role 'x'"),
        (lambda frame: facetally.analyze("mean", frame[["name"]]), '`columns={"value": "NAME"}`'),
        (lambda frame: facetally.analyze("mean", frame, frame), "named twice"),
        (lambda frame: facetally.analyze("mean", frame["height"]), "not a value of type Series"),
        (lambda frame: facetally.analyze("mean", frame[:0]), "The data frame is empty"),
        (lambda frame: facetally.analyze("mean", "absent.csv"), "There is no file 'absent.csv'"),
        (lambda frame: facetally.analyze("mean", HEIGHTS * 500), "There is no file 'name,"),
        (lambda frame: facetally.analyze("mean", Path()), "Is a directory"),
        (lambda frame: facetally.analyze("mean", frame).save("heights.csv/x"), "cannot be written"),
        (lambda frame: facetally.analyze("mean", frame).save(io.BytesIO()), "path of a folder"),
        (lambda frame: facetally.table("faces", None), "Give two names"),
    ],
)
def test_bad_input_raises_one_exception(heights, call, message):
    with pytest.raises(facetally.UserError, match=message):
        call(heights)


def test_a_stored_table_is_typed_analysable_and_logged(db):
    labelled_study(4)
    labels = facetally.table("faces", "labels")
    assert (len(labels), labels["age_bin"].dtype, labels["pilot"].dtype) == (12, "Int64", "boolean")
    of_study, of_frame = (facetally.analyze("age-gap", data) for data in ("faces", labels))
    assert of_frame.to_dict()["recommended"] == of_study.to_dict()["recommended"]
    assert len(facetally.table("faces-photos", "faces")) == 4
    events = researchers.default_project().audit_events.filter(action="exported").order_by("pk")
    details = ["labels, as a data frame", "tables of age-gap", "faces, as a data frame"]
    assert [event.detail for event in events] == details
    with pytest.raises(facetally.UserError, match="Did you mean 'labels'"):
        facetally.table("faces", "label")


def test_a_tables_error_names_options_as_python_does(db, monkeypatch):
    def find_owner(name, table):
        raise facetally.UserError(f"Try {mention('by')}.")

    monkeypatch.setattr("foundation.tables.catalog.find_owner", find_owner)
    with pytest.raises(facetally.UserError, match=r"^Try `by`\.$"):
        facetally.table("faces", "labels")


def test_no_part_of_a_report_shows_an_encoded_mention(heights):
    report, advice = facetally.analyze("mean", heights, draw=True), f"Try {mention('by')}."
    result = report.result
    result.show_table("Advice", ["What", "How"], [[advice, "1"]])
    result.tables["advice"] = pd.DataFrame({"text": [advice, None], "mixed": [advice, 1]})
    result.figures["mean"] = replace(result.figures["mean"], description=advice)
    assert report.tables["advice"].loc[0, ["text", "mixed"]].tolist() == ["Try `by`."] * 2
    assert "What       How\nTry `by`.    1" in str(report)
    assert START not in report._repr_html_()


def test_importing_loads_no_library(python):
    loaded = python("import sys, facetally; print(*sys.modules)").split()
    assert {"django", "numpy", "pandas", "pydantic"}.isdisjoint(loaded)


@pytest.mark.sqlite
def test_files_and_frames_need_neither_django_nor_a_data_folder(python, installation):
    (installation.folder / "ratings.csv").write_text(RATINGS)
    printed = python("""
import sys, pandas, facetally, facetally.cli
facetally.analyze("agreement", pandas.read_csv("ratings.csv")).save("python")
for line in ["--help", "agreement --help", "agreement ratings.csv -o command", "agreement faces",
             "agreement absent.csv", "agreement ratings.csv --bins 0", "nothing ratings.csv"]:
    sys.argv = ["facetally", "analyze", *line.split()]
    try:
        facetally.cli.main()
    except SystemExit as stop:
        print("exit:", stop.code)
try:
    facetally.table("faces", "labels")
except facetally.UserError as error:
    print(error)
print("django" in sys.modules)
""")
    *_, no_study, no_file, invalid, no_kind, no_folder, has_django = printed.splitlines()
    assert no_study.startswith("exit: Error: There is no file 'faces', and no data folder")
    assert no_file == "exit: Error: There is no file 'absent.csv'."
    assert invalid == "exit: Error: --bins: it should be greater than or equal to 1."
    assert no_folder.startswith(f"There is no data folder at {installation.home}.")
    assert (no_kind, has_django, installation.home.exists()) == ("exit: 2", "False", False)
    for folder in ("python", "command"):
        assert (installation.folder / folder / "agreement.json").exists()


@pytest.mark.sqlite
def test_a_notebook_backs_up_upgrades_and_reads_an_old_data_folder(python, installation):
    shutil.copytree(ROOT / "tests/released/0.1.0/home", installation.home)
    installation.environment["TZ"] = "Asia/Tokyo"
    printed = python("""
import asyncio, logging, os, facetally
async def cell():
    for name, table in [("faces", "labels"), ("faces-photos", "faces"), ("resumes", "resumes")]:
        print(len(facetally.table(name, table)) > 0)
    print(facetally.analyze("agreement", "faces").to_dict()["source"])
asyncio.run(cell())
print(os.environ["TZ"], logging.getLogger().handlers)
os.environ["FACETALLY_HOME"] = "elsewhere"
try:
    facetally.table("faces", "labels")
except facetally.UserError as error:
    print(error)
""")
    assert printed.splitlines() == [
        *("True", "True", "True", "faces", "Asia/Tokyo []"),
        f"{installation.home} is open. Restart Python to use another data folder.",
    ]
    assert len(list(installation.home.glob("backups/before-upgrade-*"))) == 1
