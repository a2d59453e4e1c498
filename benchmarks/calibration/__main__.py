"""Measure each headline's false positives, coverage and power. It fails if a target is missed.

python -m benchmarks.calibration [--draws 1000] [--only WORDS] [--processes N]
"""

import argparse
import math
import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.calibration.simulation import Design, Rates, all_designs, measure

MAX_FALSE_POSITIVES = 0.07
MIN_COVERAGE = 0.93
HEADINGS = ["Kind", "Design", "Effect", "False positives", "Coverage", "Power", "Width", "Answered"]


def format_row(design: Design, rates: Rates) -> str:
    shares = (rates.false_positives, rates.coverage, rates.power)
    cells = [f"`{design.kind}`", design.name, f"{design.effect:g}"]
    cells += ["—" if math.isnan(share) else f"{share:.1%}" for share in shares]
    return f"| {' | '.join(cells)} | {rates.width:.3g} | {rates.answered:.0%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--only", default="", help="Run the designs with this in 'KIND: NAME'.")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    options, began, missed = parser.parse_args(), time.monotonic(), []
    if not (chosen := [one for title, one in all_designs().items() if options.only in title]):
        parser.error(f"No design has '{options.only}' in its title.")
    os.environ["OMP_NUM_THREADS"] = "1"  # The processes already fill the cores.
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    with ProcessPoolExecutor(options.processes, multiprocessing.get_context("spawn")) as pool:
        for design in chosen:
            rates = measure(design, options.draws, partial(pool.map, chunksize=10))
            print(format_row(design, rates), flush=True)
            if rates.false_positives > MAX_FALSE_POSITIVES or not rates.coverage >= MIN_COVERAGE:
                missed.append(design.title)
    print(f"{time.monotonic() - began:.0f} s")
    if missed:
        sys.exit(f"Missed a target: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
