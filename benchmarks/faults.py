"""Kill and starve a site while simulated people work, then compare their record with the export.

python -m benchmarks.faults [--several-machines] [--kills N]
"""

import argparse
import random
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from benchmarks import support

KILLS_PER_OUTAGE = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument(
        "--several-machines", action="store_true", help="PostgreSQL, Celery, Redis and S3"
    )
    options, began = parser.parse_args(), time.monotonic()
    with support.scratch_home(), tempfile.TemporaryDirectory() as folder:
        from tests.faults.harness import Harness
        from tests.faults.sites import OneMachine, SeveralMachines

        kind = SeveralMachines if options.several_machines else OneMachine
        faults = random.choices(kind.KILLS, k=options.kills)
        faults += kind.OUTAGES * max(1, options.kills // KILLS_PER_OUTAGE)
        random.shuffle(faults)
        with kind(Path(folder)) as site, closing(harness := Harness(site)):
            with tqdm(faults, desc="Faults", mininterval=10) as rounds:
                harness.run(rounds)
            differences = harness.differences()
    print(f"{support.machine()}; {time.monotonic() - began:.0f} s")
    print(f"Faults: {dict(harness.faults)}; {harness.jobs_interrupted} while a job was running")
    print(f"Acknowledged: {dict(harness.acknowledged())}, and {len(harness.files)} images to crop")
    print(f"Requests that failed and were sent again: {harness.line.failures}")
    print(f"Jobs that failed and were retried: {dict(harness.failed_jobs)}")
    print(f"{len(differences)} differences", *differences, sep="\n")
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
