"""Files that are small on disk and past a limit in memory, with the words that must refuse each.

Run as a module, it reads the files that it is given under a cap on memory, and prints what each
one cost.
"""

import gzip
import json
import resource
import struct
import sys
import time
from pathlib import Path

from foundation.errors import UserError
from foundation.tables import reader, stream_reader
from tests.support.workbooks import ods, ods_cell, ods_row, xls, xlsb, xlsx

MILLION = 1_000_000
CAP_BYTES = 2_500 * MILLION
"""It stops a read that runs away. Arrow reserves 1 GB of it unused, so tests judge the peak."""
LONG = "x" * 32_000


def far_column(path, rows=40_000, cell='<c r="XFD{0}"><v>1</v></c>', **options):
    row = '<row r="{0}"><c r="A{0}"><v>{0}</v></c>' + cell + "</row>"
    return xlsx(path, ["".join(map(row.format, range(1, rows + 1)))], **options)


def _corner(path, far="XFD1048576", x=""):
    cells = (f"<{x}row><{x}c s='0' r='{at}'><{x}v>1</{x}v></{x}c></{x}row>" for at in ("A1", far))
    xlsx(path, cells, prefix=x)


def _parquet(path, column, **options):
    import pyarrow
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table({"a": column(pyarrow)}), path, **options)


def _repeated(pyarrow, size=100_000, rows=100_000):
    indices = pyarrow.repeat(pyarrow.scalar(0, pyarrow.int32()), rows)
    return pyarrow.DictionaryArray.from_arrays(indices, pyarrow.array(["x" * size]))


def _copies(pyarrow, kind=None):
    return pyarrow.chunked_array([pyarrow.array([b"x" * MILLION] * 10, kind)] * 210)


def _one_list(pyarrow, values):
    return pyarrow.ListArray.from_arrays([0, len(values)], values)


def _with_padding(path):
    """Large enough to be streamed."""
    import numpy as np
    import pyarrow
    import pyarrow.parquet

    table = pyarrow.table({"a": _repeated(pyarrow, rows=600_000), "b": np.random.rand(600_000)})
    pyarrow.parquet.write_table(table, path, store_schema=False)


def _stata(path, cells, **options):
    import pandas as pd

    pd.DataFrame({"a": cells}).to_stata(path, write_index=False, compression=None, **options)


def _strl(path, version):
    """The one text is lengthened afterwards, since pandas would copy it for every row."""
    _stata(path, ["Q"] * 15_000, convert_strl=["a"], version=version)
    long = b"x" * 200_000
    content = bytearray(
        path.read_bytes().replace(b"\2\0\0\0Q", struct.pack("<I", len(long) + 1) + long)
    )
    later_sections = content.index(b"</map>") - 24
    starts = struct.unpack_from("<3Q", content, later_sections)
    struct.pack_into("<3Q", content, later_sections, *(at + len(long) - 1 for at in starts))
    path.write_bytes(content)


def _stata_rows(path):
    _stata(path, [True], version=114)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, 6, 26 * MILLION)
    path.write_bytes(gzip.compress(content + bytes(26 * MILLION - 1), 1))


def _spss(path, rows, columns, *, says_rows=True):
    """Compressed, which takes one byte for a small number."""
    import pandas as pd
    import pyreadstat

    frame = pd.DataFrame({f"v{n}": [1.0] for n in range(columns)})
    pyreadstat.write_sav(frame, path, row_compress=True)
    content = bytearray(path.read_bytes())
    del content[content.rindex(struct.pack("<2I", 999, 0)) + 8 :]
    struct.pack_into("<i", content, 80, rows if says_rows else -1)
    count_at = content.index(struct.pack("<4I", 7, 16, 8, 2)) + 24
    struct.pack_into("<q", content, count_at, rows if says_rows else -1)
    data = gzip.compress(bytes([101]) * MILLION) * (rows * columns // MILLION)
    path.write_bytes(gzip.compress(content) + data)


def _header(columns):
    return ",".join(f"c{n}" for n in range(columns)).encode() + b"\n"


def _packed(path, start, piece, times):
    path.write_bytes(gzip.compress(start) + gzip.compress(piece) * times)


def _own_keys(count):
    return json.dumps([{f"k{n}": 1} for n in range(count)])


REACHES = "cells, the limit for a workbook: a sheet reaches column"
TEXT = "500 MB of text, the limit"
UNPACKS = "unpacks to more than 2 GB, the limit"
CASES = {
    "far-column.xlsx": (far_column, f"{REACHES} XFD"),
    "lying-size.xlsx": (lambda path: far_column(path, 4000, dimension="A1:B2"), REACHES),
    "mostly-empty.xlsx": (lambda path: far_column(path, 1500), "5,000,000 empty cells"),
    "short-rows.xlsx": (
        lambda path: xlsx(
            path, [f"<row>{'<c><v>1</v></c>' * n}</row>" for n in [9000] + [1] * 3000]
        ),
        "5,000,000 empty cells",
    ),
    "last-cell.xlsx": (_corner, f"{REACHES} XFD by row 1,048,576"),
    "prefixed.xlsx": (lambda path: _corner(path, x="x:"), REACHES),
    "no-references.xlsx": (
        lambda path: xlsx(
            path,
            [f"<row>{'<c/>' * 16_000}<c><v>1</v></c></row>", "<row><c><v>1</v></c></row>" * 9000],
        ),
        REACHES,
    ),
    "shared-text.xlsx": (
        lambda path: far_column(path, 20_000, '<c r="B{0}" t="s"><v>1</v></c>', texts=["a", LONG]),
        TEXT,
    ),
    "last-cell.xlsb": (lambda path: xlsb(path, [(0, 0, 1.0), (10**6, 16_383, 1.0)]), REACHES),
    "shared-text.xlsb": (lambda path: xlsb(path, [(n, 0, 0) for n in range(20_000)], [LONG]), TEXT),
    "last-cell.xls": (lambda path: xls(path, [(0, 0, 1.0), (65_535, 255, 1.0)]), "column IV"),
    "shared-text.xls": (
        lambda path: xls(path, [(n, 0, 1) for n in range(20_000)], ["y" * 9000, LONG]),
        TEXT,
    ),
    "repeated-cells.ods": (
        lambda path: ods(path, [ods_row(ods_cell("a", 90), times=MILLION)]),
        REACHES,
    ),
    "last-cell.ods": (
        lambda path: ods(
            path,
            [
                ods_row(ods_cell("a")),
                ods_row(ods_cell(), times=MILLION),
                ods_row(ods_cell(times=16_383), ods_cell("b")),
            ],
        ),
        f"{REACHES} XFD by row 1,000,002",
    ),
    "repeated-text.ods": (lambda path: ods(path, [ods_row(ods_cell(LONG, 99), times=999)]), TEXT),
    "spaces.ods": (
        lambda path: ods(path, [ods_row(ods_cell('<text:s text:c="2000000000"/>'))]),
        TEXT,
    ),
    "dictionary.parquet": (lambda path: _parquet(path, _repeated, store_schema=False), UNPACKS),
    "dictionary.streamed.parquet": (_with_padding, "unpacks to more than 2.1 GB, the limit"),
    "fixed-width.parquet": (
        lambda path: _parquet(path, lambda pa: _copies(pa, pa.binary(MILLION))),
        UNPACKS,
    ),
    "shared-prefixes.parquet": (
        lambda path: _parquet(
            path, _copies, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
        ),
        UNPACKS,
    ),
    "list-of-texts.parquet": (
        lambda path: _parquet(path, lambda pa: _one_list(pa, _repeated(pa)), store_schema=False),
        UNPACKS,
    ),
    "long-list.parquet": (
        lambda path: _parquet(path, lambda pa: _one_list(pa, pa.repeat(True, 21 * MILLION))),
        "20,000,000 values in lists",
    ),
    "run-length.parquet": (
        lambda path: _parquet(path, lambda pa: pa.repeat(True, 26 * MILLION)),
        "25,000,000 rows",
    ),
    "strl-117.dta": (lambda path: _strl(path, version=117), UNPACKS),
    "strl-118.dta": (lambda path: _strl(path, version=118), UNPACKS),
    "value-labels.dta": (
        lambda path: _stata(path, [1] * 100_000, value_labels={"a": {1: LONG[:30_000]}}),
        UNPACKS,
    ),
    "rows.dta.gz": (_stata_rows, "25,000,000 rows"),
    "cells.sav.gz": (lambda path: _spss(path, 2 * MILLION, 56), "100,000,000 cells"),
    "uncounted.sav.gz": (
        lambda path: _spss(path, 2 * MILLION, 56, says_rows=False),
        "100,000,000 cells",
    ),
    "own-keys.json": (lambda path: path.write_text(_own_keys(50_000)), "20,000 columns"),
    "few-own-keys.json": (lambda path: path.write_text(_own_keys(19_000)), "leave most of them"),
    "rows.jsonl.gz": (lambda path: _packed(path, b"", b'{"":1}\n' * MILLION, 26), "25,000,000"),
    "long-object.json.gz": (
        lambda path: _packed(path, b'{"a": "', b"x" * MILLION, 100),
        "longer than 16 MB, the limit",
    ),
    "wide-header.csv": (
        lambda path: path.write_bytes(_header(100_000) + b"1,2\n" * 4000),
        "20,000 columns",
    ),
    "short-rows.csv": (
        lambda path: path.write_bytes(_header(5000) + b"1,2\n" * 80_000),
        "leave most of them out",
    ),
    "rows.csv.gz": (lambda path: _packed(path, b"a\n", b"1\n" * MILLION, 26), "25,000,000 rows"),
    "one-line.csv.gz": (lambda path: _packed(path, b"", b"1" * MILLION, 10_000), "than 16 MB"),
    "one-line.streamed.csv.gz": (
        lambda path: _packed(path, b"", b"1" * MILLION, 10_000),
        "than 16 MB",
    ),
}


def _read(path):
    try:
        if ".streamed." in path.name:
            return f"{sum(1 for _ in stream_reader.stream_table(path).rows)} rows"
        return f"{len(reader.read_table(path).rows)} rows"
    except UserError as error:
        return str(error)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))


def main(paths):
    cap_memory()
    for path in map(Path, paths):
        started = time.process_time()
        outcome = _read(path)
        # Not getrusage's peak, which starts at the parent's.
        peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
        seconds = time.process_time() - started
        print(json.dumps([path.name, seconds, int(peak) * 1024, outcome]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
