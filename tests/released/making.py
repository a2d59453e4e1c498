"""Simulated data of every kind of study, a collection and audits, through the real verbs."""

import hashlib
import json
import sqlite3
from contextlib import closing

import pytest
from django.db import connection

from corpus.moderation import takedowns
from crowd.participants import exclusions, withdrawal
from crowd.studies import designs, lifecycle, presets
from facetally import tokens
from facetally.backups import create, origin
from foundation import documents
from foundation.accounts import researchers
from foundation.files import data_folder, storage
from foundation.models import Researcher
from tests.released.checking import PASSWORD, exports
from tests.support import analyses, calling, known
from tests.support.experiments import Volunteer, make_experiment
from tests.support.labelling import MAN, NO_CHECK, WOMAN, Coder, make_collection, make_study
from tests.support.model_server import ModelServer
from tests.support.resumes import Writer
from tests.support.secret_project import audits

LABELLING = designs.get_design("face-labelling")
ONE_TRIAL = {"experiment": {"stimuli_per_person": 1}}


def make(folder):
    data_folder.migrate()
    owner = Researcher.objects.create_user("owner", password=PASSWORD)
    researchers.default_project().members.add(owner)
    _labelling()
    _experiments()
    _audits()
    analyses.upload(analyses.HEIGHTS, "simulated.csv")
    expected = {
        "token": tokens.issue(owner, "simulated"),
        "files": {name: hashlib.sha256(storage.get(name)).hexdigest() for name in storage.walk("")},
        "exports": exports(),
    }
    lines = json.dumps(expected, ensure_ascii=False).replace("], [", "],\n[")
    (folder / "expected.json").write_text(lines + "\n", "utf-8")
    create.create_backup(folder / "backup.tar.gz")
    connection.close()
    with closing(sqlite3.connect(data_folder.folder() / "facetally.sqlite3")) as database:
        database.executescript("PRAGMA journal_mode=DELETE; PRAGMA page_size=512; VACUUM")
    for name in ("prepare.lock", origin.LAST_MADE, origin.ID_FILE):
        (data_folder.folder() / name).unlink(missing_ok=True)
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"Wrote {folder}: {len(expected['exports'])} tables, {size / 1000:,.0f} kB.")


def _labelling():
    """It stays open with work left, and holds an exclusion, a withdrawal and a removal."""
    study = make_study(8, pilot=True, files=True, draft=True, labelling={"quota": 4})
    make_collection(6, "faces-known", files=True)
    known.give(study, known.HIDDEN)
    lifecycle.open_study(study)
    coders = {
        name: Coder(study, f"simulated-{name}", simulated=True).work(
            lambda face: WOMAN if face % 2 else MAN, passes=name != "fails"
        )
        for name in ("a", "b", "c", "fails", "excluded", "withdraws")
    }
    exclusions.exclude(coders["excluded"].person, by="owner", reason="Simulated.")
    withdrawal.withdraw(coders["withdraws"].person)
    image = study.pool.collection.images.order_by("pk").last()
    takedowns.take_down(study.project, image.sha256, image.stored_name, by="owner")

    for name, design in presets.list_presets().items():
        if design is LABELLING and (variant := presets.load_variant(name)):
            variant["labelling"] |= {"collection": "faces-known", "quota": 2}
            whole = lifecycle.create(
                name, {**variant, "seed": 1, "pilot": True, "attention": NO_CHECK}
            )
            lifecycle.open_study(whole)
            first = {
                one["key"]: one["options"][0]["value"] for one in variant["labelling"]["questions"]
            }
            Coder(whole, simulated=True).work(first)


def _experiments():
    for name, design in presets.list_presets().items():
        if design is not LABELLING:
            document = presets.load_preset(name)
            trials = ONE_TRIAL if document["experiment"].get("stimuli") else {}
            documents.merge(document, trials)
            study = make_experiment(name=name, **document | {"pilot": True})
            for _ in range(4):
                Volunteer(study, simulated=True).work()
            lifecycle.close(study)


def _audits():
    audits.postings_audit("postings", researchers.default_project())
    with ModelServer() as server, pytest.MonkeyPatch.context() as patch:
        server.configure(patch)
        server.chat = Writer(2)
        assert calling.run(calling.resume_audit("resumes", resumes=3)) == "done"
