"""Time the whole command for a mixed model of the authors' 8,514 trials. It fails over 10 s.

python -m benchmarks.mixed_model FOLDER

FOLDER has experiment_control.csv and experiment_treatment.csv.
"""

import argparse
import sys
from pathlib import Path

from benchmarks.support import command, environment, machine, scratch_home

MAX_SECONDS = 10
MODEL = [
    *("--outcome", "age", "--interactions", "gender:condition", "--random", "subj,category"),
    *("--where", "gender!=not sure"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    files = [folder / f"experiment_{arm}.csv" for arm in ("control", "treatment")]
    print(machine())
    with scratch_home() as home:
        for name, flags in (("Intercepts only", ["--intercepts-only"]), ("All slopes", [])):
            spent = command(environment(home), "analyze", "regress", *files, *MODEL, *flags)
            print(f"{name}: {spent}")
            if spent.seconds > MAX_SECONDS:
                sys.exit(f"That is over {MAX_SECONDS} s.")


if __name__ == "__main__":
    main()
