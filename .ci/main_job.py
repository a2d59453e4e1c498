"""The main job, by the `facetally` command that is installed beside this Python.

With --again, it serves and checks the study that an earlier run filled.
"""

import csv
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

FACETALLY = str(Path(sys.executable).with_name("facetally"))
SAMPLE_FACES = 10
LABELS_PER_FACE = 3


def run(*arguments: str) -> str:
    return subprocess.check_output([FACETALLY, *arguments], text=True, timeout=300)


def read_links(quickstart: subprocess.Popen[str]) -> list[str]:
    assert quickstart.stdout
    links = []
    for line in quickstart.stdout:
        print(line, end="", flush=True)
        links += re.findall(r": (http\S+)$", line)
        if "Ctrl-C" in line:
            return links
    sys.exit("quickstart stopped before it served.")


def check_page(link: str) -> None:
    """Templates and static files reach the wheel by a rule of their own."""
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as client:
        page = client.get(link).raise_for_status()
        assets = re.findall(r'"(/static/[^"]+)"', page.text)
        assert assets, page.text
        for asset in assets:
            client.get(page.url.join(asset)).raise_for_status()


def check_results(folder: Path) -> None:
    run("export", "sample", "labels", "-o", str(folder / "labels.csv"))
    with (folder / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        counted = [row for row in csv.DictReader(file) if row["status"] == "counted"]
    assert len(counted) == SAMPLE_FACES * LABELS_PER_FACE, len(counted)
    assert "alpha" in json.dumps(json.loads(run("analyze", "agreement", "sample", "--json")))
    print(run("analyze", "age-gap", "sample", "-o", str(folder / "results")))
    assert list((folder / "results").glob("*.png")), "The age gap has no figure."


def simulate(link: str) -> None:
    site = re.sub(r"(?<=\d)/.*", "", link)
    steady = ["--fail-rate", "0", "--leave-rate", "0", "--concurrency", "1", "--seed", "1"]
    print(run("simulate", "sample", "--url", site, "--people", "10", *steady))


def main(again: bool) -> None:
    command = [FACETALLY, "quickstart", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as quickstart:
        try:
            researcher, coders = read_links(quickstart)
            check_page(researcher)
            check_page(coders)
            if not again:
                simulate(coders)
        finally:
            quickstart.terminate()
    assert quickstart.returncode == 0, f"quickstart ended with status {quickstart.returncode}."
    with tempfile.TemporaryDirectory() as folder:
        check_results(Path(folder))


if __name__ == "__main__":
    main(again="--again" in sys.argv)
