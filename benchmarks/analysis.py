"""From a database of the paper's size to agreement, consensus and the age gap with its models.

    python -m benchmarks.analysis [--keep FOLDER] [--crowd-kit PYTHON] [--faces N]

The labels are simulated. Building them takes a few minutes, which --keep saves the next time.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks import support

STUDY = "paper-size"
KINDS = ("agreement", "consensus", "age-gap")
MAX_SECONDS, MAX_GB, MIN_SPEED_UP = 20, 1.5, 5
CROWD_KIT = """
import json, sys, time, warnings
import numpy as np, pandas as pd
from crowdkit.aggregation import DawidSkene
warnings.simplefilter("ignore")
table = pd.DataFrame(dict(np.load(sys.argv[1])))
cpu, wall = time.process_time(), time.perf_counter()
model = DawidSkene().fit(table)
took = {"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall}
np.save(sys.argv[2], model.labels_.sort_index().to_numpy(int))
print(json.dumps({**took, "rounds": len(model.loss_history_)}))
"""

Times = dict[str, dict[str, float]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faces", type=int, default=support.PAPER_FACES)
    parser.add_argument("--keep", type=Path, help="a folder in which to build, or find, the data")
    parser.add_argument("--crowd-kit", default=sys.executable, help="a Python that has crowd-kit")
    parser.add_argument("--stage", choices=["build", "analyse", "compare"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.stage:
        print(json.dumps(_stage(options)))
        return 0
    with tempfile.TemporaryDirectory(prefix="facetally-benchmark-") as scratch:
        folder = (options.keep or Path(scratch)).resolve() / f"{options.faces}-faces"
        if not (folder / "built").exists():
            if folder.exists():
                parser.error(f"{folder} holds a build that did not finish. Remove it.")
            print("Building the database…", flush=True)
            _in_own_process("build", folder)
            (folder / "built").touch()
        print(support.machine())
        fast = _report_analysis(*_in_own_process("analyse", folder))
        faster = _report_comparison(_in_own_process("compare", folder)[0])
    return 0 if fast and faster else 1


def _in_own_process(stage: str, folder: Path) -> tuple[dict[str, Any], float]:
    """So that imports count, and the peak of memory is the stage's own."""
    command = [sys.executable, "-m", "benchmarks.analysis", *sys.argv[1:], "--stage", stage]
    started = time.time()
    return json.loads(subprocess.check_output(command, env=support.environment(folder))), started


def _stage(options: argparse.Namespace) -> dict[str, Any]:
    support.set_up()
    if options.stage == "build":
        from benchmarks.simulated_labels import label_everything

        label_everything(support.synthetic_study(STUDY, options.faces))
        return {}
    return _analyse() if options.stage == "analyse" else _compare(options.crowd_kit)


@contextmanager
def _timed(times: Times, name: str) -> Iterator[None]:
    cpu, wall = time.process_time(), time.perf_counter()
    yield
    times[name] = {"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall}


def _load() -> Any:
    from analysis import kinds, runner
    from crowd.models import Study

    kind = kinds.get_kind(KINDS[0])
    return runner.read(kind, [Study.objects.get(name=STUDY)], kind.options(), {})


def _analyse() -> dict[str, Any]:
    """As a study's Results tab does: one read, then each kind with its default options."""
    from analysis import kinds, runner
    from analysis.web import result_files

    times: Times = {}
    with _timed(times, "importing the statistics"):
        chosen = [kinds.get_kind(name) for name in KINDS if kinds.get_kind(name).code]
    with _timed(times, "reading the database"):
        [data] = _load()
    done, numbers = [], {}
    for kind in chosen:
        with _timed(times, kind.name):
            arranged = runner.arrange(kind, [data.copy()], kind.options(), {})
            done.append(runner.run(kind, arranged, kind.options()))
            numbers[kind.name] = done[-1].to_dict()
    peak = support.peak_mb(resource.getrusage(resource.RUSAGE_SELF))
    whole = {"cpu": time.process_time(), "ended": time.time(), "gb": peak / 1000}
    afterwards: Times = {}
    with _timed(afterwards, "figures"):
        files = sum(1 for report in done for _ in report.figure_files())
    with _timed(afterwards, "tables"), tempfile.TemporaryDirectory() as folder:
        for report in done:
            result_files.write_tables(report.tables, Path(folder))
    return {"times": times, "numbers": numbers, "files": files, **whole, **afterwards}


def _compare(python: str) -> dict[str, Any]:
    """Dawid-Skene on perceived gender, from the same codes, each with its own defaults."""
    import numpy as np

    from analysis.datasets import faces, labels
    from analysis.stats.dawid_skene import dawid_skene

    if subprocess.call([python, "-c", "import crowdkit.aggregation"], stderr=subprocess.DEVNULL):
        return {}
    labels.keep_counted(data := _load())
    task, label = faces.face_ids(data), faces.require_gender(data).codes
    worker = labels.coder_ids(data)
    assert worker is not None
    times: Times = {}
    with _timed(times, "ours"):
        fit = dawid_skene(task, worker, label, (task.max() + 1, worker.max() + 1, label.max() + 1))
        ours = fit.probabilities.argmax(axis=1)
    with tempfile.TemporaryDirectory() as folder:
        given, theirs = Path(folder, "labels.npz"), Path(folder, "answers.npy")
        np.savez(given, task=task, worker=worker, label=label)
        printed = subprocess.check_output([python, "-c", CROWD_KIT, given, theirs])
        same = float((np.load(theirs) == ours).mean())
    times["ours"]["rounds"] = fit.iterations
    return {**times, "crowd-kit": json.loads(printed), "same": same}


def _line(name: str, seconds: dict[str, float], more: str = "") -> None:
    print(f"  {name:<28}{seconds['cpu']:6.2f} s CPU {seconds['wall']:7.2f} s wall  {more}".rstrip())


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def _report_analysis(results: dict[str, Any], started: float) -> bool:
    from benchmarks.simulated_labels import PLANTED_GAP

    model = results["numbers"]["age-gap"]["models"]["category_and_coder_effects"]
    if model["gap"] is None:
        sys.exit(f"{model['why_not']} Ask for more faces.")
    print(
        f"{results['numbers']['consensus']['units']:,} faces, {model['n']:,} labels, "
        f"{model['effects']['coder']:,} coders, {model['effects']['category']:,} categories"
    )
    for name, seconds in results["times"].items():
        _line(name, seconds)
    whole = {"cpu": results["cpu"], "wall": results["ended"] - started}
    _line("all, from Python's start", whole, f"peak {results['gb']:.2f} GB")
    _line(f"then {results['files']} files of figures", results["figures"])
    _line("and the tables to download", results["tables"])
    print(f"Gap with category and coder effects: {model['gap']:.3f} (planted: {PLANTED_GAP})")
    fast, small = whole["wall"] <= MAX_SECONDS, results["gb"] <= MAX_GB
    print(f"At most {MAX_SECONDS} s: {_verdict(fast)}. At most {MAX_GB} GB: {_verdict(small)}.")
    return fast and small


def _report_comparison(results: dict[str, Any]) -> bool:
    if not results:
        print("Dawid-Skene was not compared: give --crowd-kit a Python that has crowd-kit.")
        return False
    print(f"Dawid-Skene on perceived gender; the answers agree on {results['same']:.2%} of faces")
    for name in ("ours", "crowd-kit"):
        _line(name, results[name], f"{results[name]['rounds']} rounds")
    cpu, wall = (results["crowd-kit"][clock] / results["ours"][clock] for clock in ("cpu", "wall"))
    met = min(cpu, wall) >= MIN_SPEED_UP
    print(
        f"{cpu:.1f} times as fast by CPU, {wall:.1f} by the clock. "
        f"At least {MIN_SPEED_UP}: {_verdict(met)}."
    )
    return met


if __name__ == "__main__":
    sys.exit(main())
