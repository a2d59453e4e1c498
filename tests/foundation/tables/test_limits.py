"""Tables and zips past their limits, made small here. benchmarks/limits.py uses the real ones."""

import gzip
import struct
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pytest

from corpus.sources import archive
from foundation.errors import UserError
from foundation.files import imaging, text, zips
from foundation.tables import limits
from foundation.tables.reader import read_table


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


@pytest.mark.parametrize("ending", ["csv", "csv.gz", "parquet", "jsonl", "dta", "xlsx"])
def test_the_limit_on_rows_is_exact_in_every_format(small, tmp_path, ending):
    def saved(rows):
        frame, path = pd.DataFrame({"a": range(rows), "b": "x"}), tmp_path / f"t.{ending}"
        if ending == "jsonl":
            frame.to_json(path, orient="records", lines=True)
        elif ending == "dta":
            frame.to_stata(path, write_index=False, version=118)
        else:
            writers = {"parquet": frame.to_parquet, "xlsx": frame.to_excel}
            writers.get(ending, frame.to_csv)(path, index=False)
        return path

    assert len(read_table(saved(100)).rows) == 100
    with pytest.raises(UserError, match="more than 100 rows"):
        read_table(saved(101))


@pytest.mark.parametrize(("piece", "words"), [(b"1\n", "rows"), (b"1,", "cells"), (b"11", "GB")])
def test_a_packed_table_is_refused_without_being_unpacked(
    small, tmp_path, monkeypatch, piece, words
):
    monkeypatch.setattr(text, "MAX_BYTES", 20_000_000)
    (path := tmp_path / "t.csv.gz").write_bytes(gzip.compress(piece * 15_000_000, 1))
    assert peak_of_refusal(words, lambda: read_table(path)) < 6_000_000


def test_short_rows_under_a_wide_header_count_as_full(small, tmp_path):
    (path := tmp_path / "t.csv").write_text(",".join(f"c{n}" for n in range(50)) + "\n1,2" * 50)
    with pytest.raises(UserError, match="more than 1,000 cells"):
        read_table(path)


def test_a_workbook_is_judged_by_what_it_unpacks_to(tmp_path, monkeypatch):
    openpyxl.Workbook().save(path := tmp_path / "t.xlsx")
    monkeypatch.setattr(text, "MAX_BYTES", path.stat().st_size + 1)
    with pytest.raises(UserError, match="unpacks to more than"):
        read_table(path)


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
