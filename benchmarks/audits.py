"""Time and memory of whole audits, from the command to the saved report.

    python -m benchmarks.audits embeddings CATEGORIES [--model NAME] [more flags of the audit]
    python -m benchmarks.audits postings [--postings N] [--vocabulary N] [--folder FOLDER]

The postings and their six models are synthetic, with the sizes and text form of NILC's files.
"""

import argparse
import csv
import os
import subprocess
import sys
import time
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import psutil

from benchmarks.support import MANAGE, machine, scratch_home

PAPER_POSTINGS, NILC_WORDS = 34_881, 929_606
WORDS_PER_POSTING = 450
MODELS = [(name, size) for name in ("cbow", "skip") for size in (50, 100, 300)]
COMMON = ["de", "e", "em", "com", "para", "que", "gestão", "experiência"]


def measure(*arguments: object) -> None:
    began, peak = time.perf_counter(), 0
    with subprocess.Popen([sys.executable, str(MANAGE), *map(str, arguments)]) as child:
        process = psutil.Process(child.pid)
        while child.poll() is None:
            peak = max(peak, _peak_bytes(process))
            time.sleep(0.05)
    if child.returncode:
        sys.exit(child.returncode)
    took, cpu = time.perf_counter() - began, sum(os.times()[2:4])
    print(f"\n{took:.1f} s, {cpu:.1f} s of CPU, {peak / 1e6:,.0f} MB at most; {machine()}")


def _peak_bytes(process: psutil.Process) -> int:
    """Linux keeps the high-water mark, which a sample of the moment could miss."""
    try:
        if sys.platform != "linux":
            return process.memory_info().rss
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM"))
    except (OSError, psutil.Error):
        return 0


def vocabulary(size: int) -> list[str]:
    from audits import kinds

    settings = {"postings": "p", "models": [{"vectors": "v"}]}
    kind = kinds.get_kind("postings")
    lists = kind.parse_document(kind.compose_document(settings)).model_dump()
    listed = [w for side in lists["words"]["pt"].values() for words in side.values() for w in words]
    made_up = ("".join(letters) + "ão" for letters in product(ascii_lowercase, repeat=5))
    return list(dict.fromkeys([*COMMON, *listed, *islice(made_up, size)]))[:size]


def write_postings(path: Path, words: list[str], postings: int) -> None:
    """Words by Zipf's law, in lines with commas, digits and emoji."""
    random, spelt = np.random.default_rng(1), np.array(words, object)
    weights = np.cumsum(np.arange(1, len(words) + 1) ** -1.25)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "title", "text"])
        for number in range(postings):
            drawn = spelt[weights.searchsorted(random.random(WORDS_PER_POSTING) * weights[-1])]
            lines = (" ".join(drawn[at : at + 15]) for at in range(0, len(drawn), 15))
            writer.writerow([number, "Vaga", f"🚀 {number}, " + ", etc.\n".join(lines)])


def write_vectors(path: Path, words: list[str], size: int, seed: int) -> None:
    """Words share 4,001 vectors, since writing numbers is slow. Reading them costs the same."""
    drawn = np.random.default_rng([seed, size]).normal(0, 0.2, (4001, size))
    pool = [" ".join(f"{one:.6f}" for one in row) for row in drawn]
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{len(words)} {size}\n")
        file.writelines(f"{word} {pool[at % len(pool)]}\n" for at, word in enumerate(words))


def postings(options: argparse.Namespace, home: Path) -> None:
    folder = (options.folder or home) / f"{options.postings}-{options.vocabulary}"
    table, files = folder / "postings.csv", [folder / f"{name}_s{n}.txt" for name, n in MODELS]
    if not (folder / "complete").exists():
        folder.mkdir(parents=True, exist_ok=True)
        words = vocabulary(options.vocabulary)
        write_postings(table, words, options.postings)
        for seed, (file, (_, size)) in enumerate(zip(files, MODELS, strict=True)):
            write_vectors(file, words, size, seed)
        (folder / "complete").touch()
    vectors = sum(file.stat().st_size for file in files)
    print(f"{table.stat().st_size / 1e6:,.0f} MB of postings, {vectors / 1e6:,.0f} MB of vectors")
    sys.stdout.flush()
    if not options.only_write:
        measure(
            "audit", "postings", "a", "--postings", table, "-o", home / "out", "--vectors", *files
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = parser.add_subparsers(dest="kind", required=True)
    add = kinds.add_parser("embeddings").add_argument
    add("categories")
    add("--model", default="openai-community/gpt2")
    add = kinds.add_parser("postings").add_argument
    add("--postings", type=int, default=PAPER_POSTINGS)
    add("--vocabulary", type=int, default=NILC_WORDS, help="the default takes 8 GB of disk")
    add("--folder", type=Path, help="keep the made-up files here, for the next run")
    add("--only-write", action="store_true", help="make the files, and run nothing")
    options, more = parser.parse_known_args()
    if more and options.kind == "postings":
        parser.error(f"unrecognized arguments: {' '.join(more)}")
    with scratch_home() as home:
        if options.kind == "postings":
            postings(options, home)
        else:
            flags = ["--categories", options.categories, "--model", options.model]
            measure("audit", "embeddings", "a", *flags, "-o", home / "out", *more)


if __name__ == "__main__":
    main()
