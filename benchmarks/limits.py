"""What it costs to refuse input that is past its limit. Each refusal is a new process's."""

import gzip
import io
import json
import struct
import subprocess
import sys
import time
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

import httpx

from benchmarks import support
from tests.support import oversized_tables, workbooks

MILLION = 1_000_000
LINE = b"1" * 9999 + b"\n"


def _png(path: Path) -> None:
    def chunk(kind: bytes, content: bytes) -> bytes:
        checked = kind + content
        return struct.pack(">L", len(content)) + checked + struct.pack(">L", zlib.crc32(checked))

    side = 12_000
    heading = chunk(b"IHDR", struct.pack(">LLBBBBB", side, side, 1, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes((side // 8 + 1) * side)))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + heading + pixels + chunk(b"IEND", b""))


def _zip_of(size: int, compression: int) -> tuple[bytes, bytes]:
    """One member of zeros, and its entry in the index."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        archive.writestr("a.png", bytes(size))
    whole = buffer.getvalue()
    start = whole.rindex(b"PK\x01\x02")
    return whole[:start], whole[start : whole.rindex(b"PK\x05\x06")]


def _listed(member: bytes, entry: bytes, times: int) -> bytes:
    size, start = len(entry) * times, len(member)
    end = struct.pack("<4sQ2H2L4Q", b"PK\x06\x06", 44, 45, 45, 0, 0, times, times, size, start)
    end += struct.pack("<4sLQL", b"PK\x06\x07", 0, start + size, 1)
    end += struct.pack("<4s4H2LH", b"PK\x05\x06", 0, 0, 0xFFFF, 0xFFFF, size, start, 0)
    return member + entry * times + end


def _lying_zip(path: Path) -> None:
    member, entry = _zip_of(300 * MILLION, zipfile.ZIP_DEFLATED)
    path.write_bytes(_listed(member, entry[:24] + struct.pack("<L", 1000) + entry[28:], 1))


def _full_sheet(path: Path) -> None:
    workbooks.xlsx(path, [f"<row>{'<c><v>1</v></c>' * 30}</row>" * 1024] * 1024)


CASES: dict[str, Callable[[Path], object]] = {
    "144-megapixels.png": _png,
    "2-million-files.zip": lambda path: path.write_bytes(_listed(*_zip_of(0, 0), 2_000_001)),
    "100-GB-unpacked.zip": lambda path: path.write_bytes(_listed(*_zip_of(10**8, 8), 1000)),
    "300-MB-declared-as-1-kB.zip": _lying_zip,
    "26-million-rows.csv": lambda path: path.write_bytes(b"1,2,3\n" * 26 * MILLION),
    "10-GB-unpacked.csv.gz": lambda path: path.write_bytes(gzip.compress(LINE * 1000) * 1000),
    "full-sheet-of-30-columns.xlsx": _full_sheet,
    **{name: write for name, (write, _) in oversized_tables.CASES.items()},
}


def refuse(path: Path) -> None:
    import django

    django.setup()
    oversized_tables.cap_memory()
    from corpus.sources import archive
    from foundation.errors import UserError
    from foundation.files import imaging
    from foundation.tables.reader import read_table
    from foundation.tables.stream_reader import stream_table

    started, before = time.process_time(), _peak_mb()
    try:
        if path.suffix == ".png":
            imaging.decode(path.read_bytes())
        elif path.suffix == ".zip":
            with archive.open_zip(path) as source:
                next(iter(source.files)).read()
        elif ".streamed." in path.name:
            list(stream_table(path).rows)
        else:
            read_table(path)
    except UserError as error:
        print(json.dumps([time.process_time() - started, _peak_mb() - before, str(error)]))


def _peak_mb() -> float:
    """Not getrusage's, which starts at the parent's peak."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def _bodies() -> None:
    with support.serving() as server, httpx.Client(trust_env=False, timeout=120) as client:
        client.get(f"{server.address}/sign-in/")
        times, memory = server.process.cpu_times, server.process.memory_info
        started, before = sum(times()[:2]), memory().rss
        answer = client.post(f"{server.address}/p/x/answers", content=bytes(99 * MILLION))
        seconds, grown = sum(times()[:2]) - started, (memory().rss - before) / 1e6
        print(f"{'99 MB as an answer':<30}{seconds:6.2f} s{grown:6.0f} MB  {answer.text}")


def main() -> None:
    with support.scratch_home() as home:
        print(f"CPU time, and memory added. {support.machine()}")
        for name, write in CASES.items():
            write(path := home / name)
            printed = subprocess.check_output([sys.executable, "-m", "benchmarks.limits", path])
            seconds, grown, words = json.loads(printed)
            print(f"{name:<30}{seconds:6.2f} s{grown:6.0f} MB  {words.replace(f'{home}/', '')}")
            path.unlink()
        _bodies()


if __name__ == "__main__":
    refuse(Path(sys.argv[1])) if sys.argv[1:] else main()
