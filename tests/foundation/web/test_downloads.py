import io
import os
import signal
from functools import partial

import pandas as pd
import pyarrow.parquet as pq
import pytest
from django.http import Http404

from foundation.errors import UserError
from foundation.tables import writer
from foundation.tables.spec import Column, Table
from foundation.web import downloads
from tests.support.labelling import labelled_study

LARGE = downloads.MIN_SUBPROCESS_SIZE


def one_column(*cells):
    return Table({"name": Column("")}, zip(cells))


def killed_midway():
    def rows():
        yield ["first"]
        os.kill(os.getpid(), signal.SIGTERM)

    return Table({"name": Column("")}, rows())


@pytest.fixture
def subprocesses(transactional_db, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "facetally.settings")


def test_a_download_has_the_format_of_its_name():
    response = downloads.download(partial(one_column, "a", "b"), "faces.parquet")
    assert response["Content-Disposition"] == 'attachment; filename="faces.parquet"'
    with response.file_to_stream:
        assert pq.read_table(io.BytesIO(response.getvalue())).num_rows == 2
    with pytest.raises(Http404):
        downloads.download(one_column, "faces.exe")


@pytest.mark.sqlite
@pytest.mark.parametrize("size", [0, LARGE])
def test_a_format_that_cannot_hold_the_table_says_why(subprocesses, size):
    response = downloads.download(partial(one_column, "x" * 40_000), "table.xlsx", size)
    assert (response.status_code, "32,767 characters" in response.text) == (400, True)


@pytest.mark.sqlite
@pytest.mark.parametrize(("extension", "read"), [("csv", pd.read_csv), ("dta", pd.read_stata)])
def test_a_subprocess_writes_a_large_download_alike(
    subprocesses, researcher, viewer, monkeypatch, extension, read
):
    def download():
        response = viewer.get(f"/studies/faces/labels.{extension}")
        return read(io.BytesIO(response.getvalue()))

    labelled_study()
    here = download()
    monkeypatch.setattr(downloads, "MIN_SUBPROCESS_SIZE", 1)
    monkeypatch.delattr(writer, "stream")
    pd.testing.assert_frame_equal(download(), here)
    assert len(here) == 18 and "answered_at" not in here


@pytest.mark.sqlite
def test_a_download_whose_subprocess_is_killed_does_not_pass_for_complete(subprocesses):
    with pytest.raises(UserError, match="could not be written"):
        downloads.download(killed_midway, "table.csv", LARGE).getvalue()
