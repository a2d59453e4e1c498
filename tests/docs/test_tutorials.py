"""The README's and the tutorials' commands, in order, against local stand-ins for the services."""

import csv
import json
import re
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest

from audits import drafts
from corpus import collections
from corpus.cropping import crop_jobs
from crowd.participants import flow
from crowd.recruiters.prolific import client
from crowd.studies import lifecycle
from facetally import sample
from facetally.server import Server
from foundation.files import data_folder
from foundation.tables import catalog, writer
from tests.docs import manual
from tests.docs.reader import Reader, assert_shows
from tests.support import calling, labelling
from tests.support.detectors import needs_detector
from tests.support.images import crop_here
from tests.support.model_server import KEY, ModelServer
from tests.support.prolific import TOKEN, Prolific
from tests.support.resumes import Writer

pytestmark = pytest.mark.django_db(transaction=True)

TUTORIALS = ["analyze-in-python.md", "audit-a-model.md", "label-faces.md", "run-the-experiment.md"]
PLANTED_YEARS = 6
DESCRIBED = manual.code_words(manual.read("docs/exports.md"))


@pytest.fixture(scope="module")
def photos():
    """Where quickstart draws them too, so that they are drawn once."""
    sample.write(data_folder.folder() / "sample")
    return data_folder.folder() / "sample"


@pytest.fixture
def prolific():
    with Prolific() as server:
        yield server


@pytest.fixture
def model():
    with ModelServer() as server:
        server.chat = Writer(gap=PLANTED_YEARS)
        yield server


@pytest.fixture
def reader(command, prolific, model, live_server, settings, monkeypatch, tmp_path):
    def run(name, *arguments):
        # Its own server would outlive the test.
        return command(name, *arguments, *["--url", live_server.url] * (name == "simulate"))

    def use_prolific(token):
        settings.PROLIFIC_API = prolific.address
        monkeypatch.setenv(client.TOKEN_VARIABLE, TOKEN)

    def crop(collection, *options):
        """In this process, since a child worker takes seconds to start."""
        crop_here(collection)
        collection.refresh_from_db()

    monkeypatch.setattr(crop_jobs, "crop_collection", crop)
    settings.MEDIA_ROOT = tmp_path / "files"
    monkeypatch.chdir(tmp_path)
    variables = {
        "FACETALLY_PUBLIC_URL": lambda address: setattr(settings, "PUBLIC_URL", address),
        "FACETALLY_PROLIFIC_TOKEN": use_prolific,
        "FACETALLY_SERVER_LAB": lambda _: monkeypatch.setenv("FACETALLY_SERVER_LAB", model.address),
        "FACETALLY_KEY_LAB": lambda _: monkeypatch.setenv("FACETALLY_KEY_LAB", KEY),
    }
    return Reader(run, variables)


def rows_in(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def undescribed(owner):
    """Its tables and columns that docs/exports.md does not name."""
    names = catalog.list_tables(owner)
    columns = {k: c for name in names for k, c in catalog.get_table(owner, name).columns.items()}
    fixed = {key for key, column in columns.items() if column.sensitive != "demographic"}
    return {*names, *fixed} - DESCRIBED


def test_every_tutorial_is_followed_here():
    assert [page.name for page in manual.PAGES if page.parent.name == "tutorials"] == TUTORIALS


def test_a_wrong_output_or_an_unknown_command_would_fail():
    assert_shows("one\ntwo of 3\nthree", "two of …\nthree")
    with pytest.raises(AssertionError, match="is not in"):
        assert_shows("one\ntwo", "two\none")
    with pytest.raises(AssertionError, match="NOT_RUN"):
        Reader(None, {}).type(["pip", "install", "numpy"])


@needs_detector
def test_the_readme(reader, photos, monkeypatch):
    served = []

    def serve(server, say, links):
        server.socket.close()
        served.append(links["Coders"])

    monkeypatch.setattr(Server, "serve", serve)
    shutil.copytree(photos / "doctor", "my photos/doctor")
    writer.save(catalog.get_table(labelling.labelled_study(6), "labels"), Path("labels.csv"))
    reader.follow("README.md")
    opened = [lifecycle.find(name) for name in ("sample", "my-photos")]
    assert served == [study.arrival_path for study in opened]
    assert [study.document.pilot for study in opened] == [True, False]
    assert "is open: 0 of 10 faces resolved" in reader.printed["make quickstart"]


@needs_detector
def test_label_faces_on_prolific(reader, photos, prolific, monkeypatch):
    def answers(face):
        return {**(labelling.WOMAN if face % 2 else labelling.MAN), "age_bin": str(3 + face % 4)}

    def coders_take_part():
        study, [recruitment] = lifecycle.find("faces"), prolific.studies.values()
        assert recruitment["status"] == "ACTIVE"
        for _ in range(recruitment["total_available_places"]):
            place = prolific.join(recruitment["id"])
            flow.arrive(study, recruiter_id=place["participant"], submission_id=place["id"])
            coder = labelling.Coder(study, place["participant"])
            coder.work(answers).person.refresh_from_db()
            prolific.submit(place, coder.person.completion_code)

    monkeypatch.setattr("analysis.figures.FIGURE_FORMATS", ["svg"])  # The pack's others are slow.
    shutil.copytree(photos, "photos")
    reader.meanwhile["facetally study show faces"] = coders_take_part
    reader.follow("docs/tutorials/label-faces.md")

    assert [one["status"] for one in prolific.submissions.values()] == ["APPROVED"] * 3
    labels = rows_in("labels.csv")
    assert {(row["status"], row["simulated"]) for row in labels} == {("counted", "false")}
    with zipfile.ZipFile("faces.zip") as pack:
        files = {name.partition("/")[2]: name for name in pack.namelist()}
        gap = json.loads(pack.read(files["results/age-gap/age-gap.json"]))
    assert {"data/labels.csv", "datapackage.json", "methods.txt"} <= files.keys()
    assert gap["summary"] in reader.printed["facetally analyze age-gap faces"]

    assert undescribed(lifecycle.find("faces")) == set()
    assert undescribed(collections.find("jobs")) == set()


@needs_detector
def test_run_the_experiment(reader, prolific):
    reader.follow("docs/tutorials/run-the-experiment.md")

    counted = [row for row in rows_in("trials.csv") if row["status"] == "counted"]
    assert len(counted) == 7 * 3
    assert "not_sent" not in {row["coded_status"] for row in counted}
    [draft] = prolific.studies.values()
    assert (draft["status"], draft["total_available_places"]) == ("UNPUBLISHED", 500)
    assert draft["external_study_url"].startswith("https://study.example.org/")
    of_questions = {"hire", "ideal_age", "image_repeat_of", "search_seconds", "judge_seconds"}
    assert undescribed(lifecycle.find("hiring")) == of_questions


def test_analyze_in_python(tmp_path, monkeypatch):
    monkeypatch.setattr("analysis.figures.FIGURE_FORMATS", ["svg"])  # The others are slow.
    monkeypatch.chdir(tmp_path)
    labelling.labelled_study(6)
    reader = Reader(None, {})
    reader.follow("docs/tutorials/analyze-in-python.md")

    assert Path("age-gap.pdf").read_bytes().startswith(b"%PDF")
    assert json.loads(Path("results/age-gap.json").read_text())["simulated"]
    assert set(reader.namespace["labels"]["coder"]) == {"p0001", "p0002", "p0003"}
    results = [reader.namespace[name] for name in ("result", "without_one")]
    assert [len(result.data.frame) for result in results] == [18, 12]


def test_audit_a_model(reader, model):
    reader.follow("docs/tutorials/audit-a-model.md")

    headings, *rows = openpyxl.load_workbook("resumes.xlsx").active.values
    resumes = [SimpleNamespace(**dict(zip(headings, row, strict=True))) for row in rows]
    assert {one.status for one in resumes} == {"read"}
    assert all(one.age and one.experience and one.resume for one in resumes)
    assert model.billed == 2 * len(resumes)  # The whole audit is only queued.
    report = reader.printed["facetally audit resume trial --yes"]
    gap = re.search(r"male name is (\S+) years above", report)
    assert float(gap[1]) == pytest.approx(PLANTED_YEARS, abs=1.5)
    assert set(calling.rows(drafts.find("trial"), "calls")[0]) - DESCRIBED == set()
