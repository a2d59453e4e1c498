import csv
import hashlib
import json
import random
import re
import shlex
import zipfile

import frictionless
import pytest

from analysis import kinds, runner
from analysis.interface import IMAGE_SEARCH, LABELLING, STATUS_SURVEY
from analysis.web.pack import PackOptions, builder
from crowd.participants import exclusions
from foundation.errors import UserError
from foundation.tables import catalog
from tests.support.analyses import install_mean, work
from tests.support.experiments import Volunteer, make_experiment
from tests.support.labelling import WOMAN, Coder, make_study

REASON = "said that they live at 5 Elm Street"
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:frictionless")


def labelling(faces=8, **settings):
    chance = random.Random(1)

    def answers(face):
        gender = "female" if (face % 2) != (chance.random() < 0.15) else "male"
        return {**WOMAN, "gender": gender, "age_bin": str(chance.randint(3, 5) - face % 2)}

    study = make_study(faces, files=True, **settings)
    for number in range(4):
        coder = Coder(study, f"recruit-{number}", demographics={"gender": "Female"}).work(answers)
        if number == 0:
            exclusions.exclude(coder.person, by="test", reason=REASON)
    return study


def experiment(design):
    chance = random.Random(1)

    def answers(arm, stimulus):
        ranges = {"age": (20, 60), "ideal_age": (20, 60), "hire": (1, 7), "ladder": (1, 10)}
        ranges |= {"social_status": (-2, 2), "prestige": (-2, 2)}
        drawn = {key: chance.randint(*ends) for key, ends in ranges.items()}
        return {**drawn, "gender": chance.choice(["female", "male"])}

    study = make_experiment(design, "faces", experiment={"stimuli_per_person": 4})
    for number in range(8):
        demographics = {"gender": chance.choice(["Female", "Male"])}
        Volunteer(study, f"recruit-{number}", demographics=demographics).work(answers)
    return study


@pytest.fixture
def unpack(command, tmp_path, monkeypatch):
    """Build the pack of the study `faces`, unzip it, and go into it."""

    def build(*flags):
        command("pack", "faces", "-o", tmp_path / "pack.zip", *flags)
        with zipfile.ZipFile(tmp_path / "pack.zip") as archive:
            archive.extractall(tmp_path)
        monkeypatch.chdir(tmp_path / "faces-pack")
        return tmp_path / "faces-pack"

    return build


@pytest.fixture
def only_mean(mean, monkeypatch):
    """For tests of the pack itself, which need not wait for the real analyses' figures."""
    quick = install_mean(monkeypatch, automatic=[LABELLING])
    monkeypatch.setattr(kinds, "for_design", lambda design: [quick])


def commands_in(pack):
    lines = re.findall(r"^facetally (.*)$", (pack / "README.md").read_text("utf-8"), re.MULTILINE)
    return list(map(shlex.split, lines))


def numbers_in(value, at=""):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {
            k: n
            for key, one in items
            if key != "read_as"
            for k, n in numbers_in(one, f"{at}/{key}").items()
        }
    return {at: value} if isinstance(value, int | float) else {}


def everything_in(pack):
    return b"".join(path.read_bytes() for path in pack.rglob("*") if path.is_file())


@pytest.mark.parametrize("design", [LABELLING, IMAGE_SEARCH, STATUS_SURVEY])
def test_a_pack_is_valid_and_its_own_commands_give_the_studys_numbers(db, command, unpack, design):
    study = labelling() if design == LABELLING else experiment(design)
    pack = unpack("--demographics")

    validation = frictionless.validate("datapackage.json")
    assert validation.flatten(["taskNumber", "message"]) == []
    package = json.loads((pack / "datapackage.json").read_text("utf-8"))
    tables = [one for one in package["resources"] if "schema" in one]
    assert [one["name"] for one in tables] == list(catalog.list_tables(study))
    assert all(field["description"] for one in tables for field in one["schema"]["fields"])
    assert hashlib.sha256((pack / "study.toml").read_bytes()).hexdigest() == study.hash
    assert (pack / "methods.txt").read_text("utf-8").strip() == study.design.methods(study) != ""

    recompute, *analyses = commands_in(pack)
    printed = command(*recompute)
    assert analyses
    for arguments in analyses:
        name = arguments[1]
        stored = numbers_in(runner.analyze(kinds.get_kind(name), [study]).to_dict())
        assert len(stored) > 5
        assert re.search(rf"^{name}: \d+ numbers, all the same", printed, re.MULTILINE)
        texts = [
            (f / f"results/{name}/{name}.json").read_text() for f in (pack, pack / "recomputed")
        ]
        for text in [*texts, command(*arguments, "--json")]:
            assert numbers_in(json.loads(text)) == pytest.approx(stored, rel=1e-9), name

    report = (pack / "report.html").read_text("utf-8")
    sources = re.findall(r'(?:src|href)="([^",]*)', report)
    assert sources == ["data:image/svg+xml;base64"] * len(list(pack.glob("results/*/*.pdf"))) != []


def test_personal_things_are_left_out_unless_asked_for(only_mean, unpack):
    labelling(2, pilot=True)
    pack = unpack()
    with (pack / "data/coders.csv").open() as file:
        assert not {"coder_gender", "completion_code"} & set(next(csv.reader(file)))
    assert REASON.encode() not in everything_in(pack)
    assert not (pack / "images").exists()
    for words in ("coder_gender", "This is a pilot study."):
        assert words in (pack / "README.md").read_text("utf-8")

    unpack("--images", "--free-text", "--demographics")
    with (pack / "data/coders.csv").open() as file:
        first = next(csv.DictReader(file))
    assert (first["coder_gender"], first["exclusion_reason"]) == ("Female", REASON)
    assert len(list(pack.glob("images/**/*.jpg"))) == 2
    assert b"recruit-" not in everything_in(pack)


def test_recomputing_notices_a_changed_table(only_mean, command, unpack):
    labelling(2)
    labels = unpack() / "data/labels.csv"
    labels.write_text(re.sub(r"male,\d,", "male,7,", labels.read_text()))
    with pytest.raises(UserError, match="numbers differ"):
        command("recompute", ".")


def test_recomputing_refuses_what_is_not_a_whole_pack(only_mean, command, unpack):
    labelling(2)
    pack = unpack()
    with pytest.raises(UserError, match="replace the pack's own results"):
        command("recompute", ".", "-o", pack)
    with pytest.raises(UserError, match="Unzip the pack"):
        command("recompute", "../pack.zip")
    (pack / "data/labels.csv").unlink()
    with pytest.raises(UserError, match=r"is missing data/labels\.csv"):
        command("recompute", ".")
    package = pack / "datapackage.json"
    package.write_text(package.read_text().replace("data/labels.csv", "../pack.zip"))
    with pytest.raises(UserError, match="lies outside it"):
        command("recompute", ".")
    package.write_text("[]")
    with pytest.raises(UserError, match="is damaged"):
        command("recompute", ".")


def test_a_study_with_no_answers_has_a_pack_and_a_draft_has_none(only_mean, unpack, tmp_path):
    make_study()
    assert "labels.csv has a header and no rows" in (unpack() / "report.html").read_text("utf-8")
    with pytest.raises(UserError, match="is a draft"):
        builder.build(make_study(name="draft", draft=True), PackOptions(), tmp_path / "draft.zip")


def test_the_page_and_the_api_give_the_pack(only_mean, researcher, tmp_path):
    labelling(2)
    page = researcher.post("/studies/faces/pack/", {"set_images": "on"}).url
    started = researcher.post("/api/studies/faces/pack/", {"images": True}, "application/json")
    work()
    assert "Download faces-pack.zip" in researcher.get(page).text
    archive = researcher.get(researcher.get(started.json()["url"]).json()["archive"]).getvalue()
    assert researcher.get(page + "files/faces-pack.zip").getvalue() == archive
    (tmp_path / "pack.zip").write_bytes(archive)
    with zipfile.ZipFile(tmp_path / "pack.zip") as opened:
        assert sum(name.endswith(".jpg") for name in opened.namelist()) == 2
