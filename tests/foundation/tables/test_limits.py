"""Tables and zips past their limits: some at the real limits, and some at limits made small."""

import gzip
import json
import struct
import subprocess
import sys
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from corpus.sources import archive
from foundation.errors import UserError
from foundation.files import imaging, text, zips
from foundation.tables import limits
from foundation.tables.reader import read_table
from foundation.tables.workbook_size import xlsx
from tests.support import oversized_tables
from tests.support.reference import ROOT


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)


def peak_of_refusal(words, work):
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=words):
            work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("ending", ["csv", "csv.gz", "parquet", "jsonl", "dta", "sav", "xlsx"])
def test_the_limit_on_rows_is_exact_in_every_format(small, tmp_path, ending):
    def saved(rows):
        frame, path = pd.DataFrame({"a": range(rows), "b": "x"}), tmp_path / f"t.{ending}"
        if ending == "jsonl":
            frame.to_json(path, orient="records", lines=True)
        elif ending == "dta":
            frame.to_stata(path, write_index=False, version=118)
        elif ending == "sav":
            pyreadstat.write_sav(frame, path, compress=True)
        else:
            writers = {"parquet": frame.to_parquet, "xlsx": frame.to_excel}
            writers.get(ending, frame.to_csv)(path, index=False)
        return path

    assert len(read_table(saved(100)).rows) == 100
    with pytest.raises(UserError, match="more than 100 rows"):
        read_table(saved(101))


@pytest.mark.parametrize(("piece", "words"), [(b"1\n", "rows"), (b"1,", "columns"), (b"11", "MB")])
def test_a_packed_table_is_refused_without_being_unpacked(
    small, tmp_path, monkeypatch, piece, words
):
    monkeypatch.setattr(text, "MAX_BYTES", 10_000_000)
    (path := tmp_path / "t.csv.gz").write_bytes(gzip.compress(piece * 15_000_000, 1))
    assert peak_of_refusal(words, lambda: read_table(path)) < 10_000_000


def test_short_rows_under_a_wide_header_count_as_full(small, tmp_path):
    (path := tmp_path / "t.csv").write_text(",".join(f"c{n}" for n in range(50)) + "\n1,2" * 50)
    with pytest.raises(UserError, match="more than 1,000 cells"):
        read_table(path)


def test_a_workbook_is_judged_by_what_it_unpacks_to(tmp_path, monkeypatch):
    openpyxl.Workbook().save(path := tmp_path / "t.xlsx")
    monkeypatch.setattr(text, "MAX_BYTES", path.stat().st_size + 1)
    with pytest.raises(UserError, match="unpacks to more than"):
        read_table(path)


def test_every_format_is_refused_within_seconds_and_500_mb(tmp_path):
    paths = [tmp_path / name for name in oversized_tables.CASES]
    for path, (write, _) in zip(paths, oversized_tables.CASES.values(), strict=True):
        write(path)
    # Under the limits, and so read, with nearly as many empty cells as they allow.
    sparse = oversized_tables.far_column(tmp_path / "sparse.xlsx", 300)

    command = [sys.executable, "-m", oversized_tables.__name__, *paths, sparse]
    printed = subprocess.check_output(command, cwd=ROOT, timeout=180)

    words = [words for _, words in oversized_tables.CASES.values()] + ["299 rows"]
    for line, expected in zip(printed.splitlines(), words, strict=True):
        name, seconds, peak, outcome = json.loads(line)
        assert expected in outcome
        assert seconds < 10 and peak < 500_000_000, name


def test_a_large_sheet_is_skimmed_for_stray_cells_before_it_is_measured(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "SKIMMED_FIRST_BYTES", 0)
    assert len(read_table(oversized_tables.far_column(tmp_path / "t.xlsx", 3)).rows) == 2
    monkeypatch.setattr(xlsx, "_measure_sheet", None)
    with pytest.raises(UserError, match="reaches column XFD"):
        read_table(oversized_tables.far_column(tmp_path / "t.xlsx", 2000))


def test_line_breaks_in_quoted_cells_are_not_short_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ADDED_CELLS", 10)
    posting = '1,2,3,4,"' + "A line.\r\n" * 50 + '"\r\n\r\n'
    (path := tmp_path / "t.csv").write_text("a,b,c,d,text\n" + posting * 5)
    assert len(read_table(path, prose=True).rows) == 5


def packed(path, contents, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as made:
        for number, content in enumerate(contents):
            made.writestr(f"{number}.png", content)
    return path


def contents_of(path):
    with archive.open_zip(path) as source:
        return [found.read() for found in source.files]


def test_a_zip_of_too_many_files_or_too_much_air_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(zips, "MAX_MEMBERS", 3)
    monkeypatch.setattr(zips, "ANY_EXPANSION_BYTES", 1_000_000)
    assert len(contents_of(packed(tmp_path / "a.zip", [bytes(300_000)] * 3))) == 3
    with pytest.raises(UserError, match="more than 3 files"):
        contents_of(packed(tmp_path / "a.zip", [b""] * 4))
    with pytest.raises(UserError, match="over 100 times its size"):
        contents_of(packed(tmp_path / "a.zip", [bytes(400_000)] * 3))


def test_a_zip_with_too_large_an_index_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(zips, "MAX_INDEX_BYTES", 100_000)
    path = packed(tmp_path / "a.zip", [b""] * 20_000)
    assert peak_of_refusal("files, the limit", lambda: contents_of(path)) < 200_000


def test_a_zip_of_too_many_files_is_refused_before_its_index_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(zips, "MAX_MEMBERS", 19_999)
    path = packed(tmp_path / "a.zip", [b""] * 20_000)
    assert peak_of_refusal("files, the limit", lambda: contents_of(path)) < path.stat().st_size


@pytest.mark.parametrize("compression", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_compression_that_cannot_be_bounded_is_refused(tmp_path, compression):
    with pytest.raises(imaging.BadImageError, match="unpack the zip and add the folder"):
        contents_of(packed(tmp_path / "a.zip", [b"image"], compression))


def test_a_member_larger_than_it_says_is_not_unpacked(tmp_path):
    compression = zipfile.ZIP_DEFLATED
    sound, path = bytes(range(256)) * 99, tmp_path / "a.zip"
    assert contents_of(packed(path, [sound], compression)) == [sound]
    content = bytearray(packed(path, [bytes(20_000_000)], compression).read_bytes())
    struct.pack_into("<L", content, content.rindex(b"PK\x01\x02") + 24, 1000)
    path.write_bytes(content)
    with pytest.raises(imaging.BadImageError):
        contents_of(path)
    assert peak_of_refusal("damaged inside", lambda: contents_of(path)) < 12_000_000
