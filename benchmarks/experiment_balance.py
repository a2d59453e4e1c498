"""Simulate the image-search experiment in full, and see how even its arms and occupations are.

python -m benchmarks.experiment_balance [--refill] [--people 500]
"""

import argparse
import subprocess
import sys
import time

import pandas as pd

from benchmarks.support import MANAGE, machine, scratch_home


def facetally(*arguments: object) -> None:
    subprocess.run([sys.executable, str(MANAGE), *map(str, arguments)], check=True)


def furthest_from_mean(trials: pd.DataFrame) -> float:
    counts = pd.crosstab(trials["stimulus"], trials["arm"])
    return float((counts / counts.mean() - 1).abs().to_numpy().max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--refill", action="store_true")
    parser.add_argument("--people", type=int, default=500)
    options = parser.parse_args()
    print(machine())
    with scratch_home() as home:
        rule = ["--refill"] if options.refill else []
        facetally("study", "create", "pilot", "--design", "image-search", "--pilot", *rule)
        began = time.monotonic()
        crowd = ["--people", options.people, "--concurrency", 32, "--leave-rate", 0.1]
        facetally("simulate", "pilot", *crowd)
        print(f"The simulation took {time.monotonic() - began:.0f} s.")
        for table in ("participants", "trials"):
            facetally("export", "pilot", table, "-o", home / f"{table}.csv")
        people, trials = pd.read_csv(home / "participants.csv"), pd.read_csv(home / "trials.csv")
    finished, counted = (
        people[people["status"] == "finished"],
        trials[trials["status"] == "counted"],
    )
    print("Randomised:", people["arm"].value_counts().to_dict())
    print("Finished:", finished["arm"].value_counts().to_dict())
    distinct = counted.groupby("participant")["stimulus"].nunique()
    print("Finishers by their different occupations:", distinct.value_counts().to_dict())
    print(
        f"An occupation's count in an arm is at most {furthest_from_mean(counted):.1%} from the "
        f"mean among finishers, and {furthest_from_mean(trials):.1%} with the drop-outs' trials."
    )


if __name__ == "__main__":
    main()
