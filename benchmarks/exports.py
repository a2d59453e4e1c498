"""Time and peak memory of each export format and of the replication pack.

python -m benchmarks.exports [--faces N]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import support

ENDINGS = ["csv", "jsonl", "parquet", "xlsx", "dta"]


def measure(title: str, output: Path, *arguments: str) -> None:
    measure_command(title, output, *arguments, "-o", str(output))
    output.unlink(missing_ok=True)


def measure_command(title: str, output: Path, *arguments: str) -> None:
    command = [sys.executable, str(support.MANAGE), *arguments]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, used = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    size = "refused" if status else f"{output.stat().st_size / 1e6:.0f} MB"
    print(
        f"{title:<8} {seconds:6.1f} s  {used.ru_utime + used.ru_stime:6.1f} s of CPU  "
        f"{used.ru_maxrss / 1e3:6.0f} MB at most  {size}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faces", type=int, default=support.PAPER_FACES)
    parser.add_argument("--only", nargs="+", choices=[*ENDINGS, "pack"], default=[*ENDINGS, "pack"])
    options = parser.parse_args()
    with support.scratch_home() as home:
        support.resolve_faces(support.synthetic_study("large", options.faces), 1)
        print(f"{options.faces:,} faces, with three simulated labels each. {support.machine()}")
        for name in options.only:
            if name == "pack":
                measure(name, home / "pack.zip", "pack", "large")
            else:
                measure(name, home / f"labels.{name}", "export", "large", "labels")


if __name__ == "__main__":
    main()
