"""Measure the rows of docs/speed.md, over HTTP on the loopback and with full durability.

python -m benchmarks.speed [ROW ...] [--potato VENV] [--keep FOLDER]
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import support
from benchmarks.speed import bulk, labels, load, postgres, potato
from benchmarks.speed.folders import Folders
from benchmarks.speed.rows import Bench, Row

ROWS: dict[str, tuple[Callable[[Bench], Iterator[Row]], list[str]]] = {
    "label": (labels.label, []),
    "flat": (labels.flat, ["stored", "ending"]),
    "rate": (labels.rate, []),
    "load": (load.load, ["stored"]),
    "open": (bulk.opening, ["draft"]),
    "export": (bulk.export, ["labelled"]),
    "console": (bulk.pages, ["furnished"]),
    "postgres": (postgres.postgres, []),
    "formats": (bulk.formats, ["labelled"]),
}
"""What measures each, and the large folders that it needs."""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; default: all")
    add("--potato", type=Path, help="a virtual environment with potato-annotation and gunicorn")
    add("--keep", type=Path, help="keep the built databases here, for later runs")
    add("--build-only", action="store_true", help="build what the rows need, and time nothing")
    add("--faces", type=int, default=support.PAPER_FACES, help="of the large study")
    add("--small", type=int, default=10_000, help="faces of the small study")
    add("--coders", type=int, default=1_000, help="of the row 'load'")
    add("--arrivals", type=float, default=5, help="coders a second, as 'load' begins")
    add("--seconds", type=int, default=60, help="the least that 'load' lasts once all have come")
    add("--potato-labels", type=int, default=320, help="how many of Potato's labels are timed")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {', '.join(sorted(unknown))}. Choose from {', '.join(ROWS)}")
    if options.potato and not (options.potato / "bin/gunicorn").exists():
        parser.error(f"{options.potato} has no bin/gunicorn")
    if options.build_only and not options.keep:
        parser.error("--build-only needs --keep")
    return options


def main() -> None:
    options, missed = parse(), []
    rows = [ROWS[name] for name in options.rows or ROWS]
    with tempfile.TemporaryDirectory(prefix="facetally-benchmark-") as scratch:
        Path(scratch).chmod(0o711)  # PostgreSQL may run as another user.
        bench = Bench(
            Folders((options.keep or Path(scratch)).resolve()),
            *(options.faces, options.small, options.coders, options.arrivals, options.seconds),
            *(options.potato and options.potato.absolute(), options.potato_labels),
        )
        bench.folders.kept("fresh", bench.small)
        for recipe in (recipe for _, recipes in rows for recipe in recipes):
            bench.folders.kept(recipe, bench.faces)
        if options.build_only:
            if "postgres" in (options.rows or ROWS):
                with postgres.large(bench):
                    pass
            return
        peer = f", Potato {potato.version(bench.potato)}" if bench.potato else ""
        print(f"{support.machine()}{peer}\n\n| Work | Target | Measured |\n|---|---|---|")
        for measure, _ in rows:
            for row in measure(bench):
                print(row, flush=True)
                if row.met is False:
                    missed.append(row.work)
    if missed:
        sys.exit(f"Missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
