"""Run a long SQLite query on another core, while this process turns its rows into a file.

The reader is this file, run as a script. It loads no Django, so it starts at once and stays small.
It hands back rows, where `tables.apart` hands back a finished file.
"""

import pickle
import sqlite3
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

ROWS_PER_CHUNK = 500
PIPE_BYTES = 2**20

Chunk = list[tuple[Any, ...]]


def chunks(database: Path, sql: str, parameters: Sequence[Any]) -> Iterator[Chunk]:
    """`sql` is in SQLite's own style, with question marks. It sees only what is committed."""
    with subprocess.Popen(
        [sys.executable, "-I", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        pipesize=PIPE_BYTES if _may_widen_pipes() else -1,
    ) as reader:
        assert reader.stdin and reader.stdout
        try:
            with reader.stdin:
                pickle.dump((str(database), sql, parameters), reader.stdin)
            while chunk := pickle.load(reader.stdout):
                if isinstance(chunk, sqlite3.Error):
                    raise chunk
                yield chunk
        except (EOFError, pickle.UnpicklingError) as error:
            raise RuntimeError("The process that was reading the database was ended.") from error
        finally:
            reader.kill()


def _may_widen_pipes() -> bool:
    """The usual 64 kB would have the two processes take turns."""
    with suppress(OSError):
        return int(Path("/proc/sys/fs/pipe-max-size").read_text()) >= PIPE_BYTES
    return False


def _read(database: str, sql: str, parameters: Sequence[Any]) -> Iterator[Chunk | sqlite3.Error]:
    """An empty chunk marks the end, so that a reader which died cannot pass for a whole table."""
    try:
        with closing(sqlite3.connect(database, timeout=20)) as connection:
            cursor = connection.execute(sql, parameters)
            yield from iter(lambda: cursor.fetchmany(ROWS_PER_CHUNK), [])
        yield []
    except sqlite3.Error as error:
        yield error


if __name__ == "__main__":
    with suppress(BrokenPipeError, KeyboardInterrupt), open(1, "wb") as output:
        for part in _read(*pickle.load(sys.stdin.buffer)):
            pickle.dump(part, output)
