"""What must still hold of a released data folder. A later release may add tables and columns."""

import hashlib
import json

import pytest
from django.contrib.auth import authenticate
from django.test import Client

from audits.models import Audit
from corpus.models import Collection
from crowd.models import Study
from crowd.participants import withdrawal
from facetally.backups import create
from foundation.files import data_folder, storage
from tests.support import invariants
from tests.support.labelling import Coder, rows_of
from tests.support.whole import every_export

PASSWORD = "for simulated data alone"


def exports():
    return json.loads(json.dumps(every_export(), default=str))


def check(folder):
    data_folder.migrate(create.before_upgrade)
    expected, found = json.loads((folder / "expected.json").read_text("utf-8")), exports()
    for name, (columns, *rows) in expected["exports"].items():
        header, *now = found[name]
        assert len(now) == len(rows), name
        for new_row, row in zip(now, rows, strict=True):
            for column, cell in zip(columns, row, strict=True):
                assert _is_same(new_row[header.index(column)], cell), (name, column, cell)
    for name, sha256 in expected["files"].items():
        assert hashlib.sha256(storage.get(name)).hexdigest() == sha256, name

    client = Client(HTTP_HOST="localhost")
    bearer = {"HTTP_AUTHORIZATION": f"Bearer {expected['token']}"}
    assert "image-search" in client.get("/api/studies/", **bearer).text
    client.force_login(authenticate(username="owner", password=PASSWORD))
    for model in (Study, Collection, Audit):
        for one in model.objects.all():
            assert one.name in client.get(one.get_absolute_url()).text

    study = Study.objects.get(name="faces")
    assert withdrawal.find_withdrawn(study, "simulated-withdraws")
    before = len(rows_of(study, "labels"))
    Coder(study, simulated=True).work()
    assert len(rows_of(study, "labels")) > before
    invariants.assert_rules_hold(study)
    print(f"Checked {len(expected['exports'])} tables and {len(expected['files'])} files.")


def _about(cell):
    return pytest.approx(cell, rel=1e-6, nan_ok=True) if isinstance(cell, float) else cell


def _is_same(now, then):
    """0.1.0 held the answers to numeric choices as text. The digits must be the same."""
    is_number_now = isinstance(then, str) and type(now) in (int, float)
    return (str(now) if is_number_now else now) == _about(then)
