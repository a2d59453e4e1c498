"""How the web server answers while its worker analyses a study of the paper's size.

python -m benchmarks.kept_results [--faces N]
"""

import argparse
import statistics
import time

import httpx

from benchmarks import support

KINDS = ("agreement", "consensus", "age-gap")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faces", type=int, default=support.PAPER_FACES)
    faces = parser.parse_args().faces
    with support.scratch_home():
        from facetally import tokens
        from foundation.models import Researcher

        study = support.synthetic_study("large", faces)
        support.resolve_faces(study, 1)
        researcher = Researcher.objects.create_user("benchmark")
        study.project.members.add(researcher)
        headers = {"Authorization": f"Bearer {tokens.issue(researcher, 'benchmark')}"}
        with (
            support.serving() as server,
            httpx.Client(base_url=server.address, headers=headers, timeout=60) as api,
        ):
            api.get("/api/kinds/").raise_for_status()
            print(f"{faces:,} faces, with three simulated labels each. {support.machine()}")
            measure(api, server)


def measure(api: httpx.Client, server: support.Server) -> None:
    started, cpu = time.perf_counter(), server.cpu_seconds()
    answers = [api.post(f"/api/kinds/{kind}/analyses/", json={"study": "large"}) for kind in KINDS]
    web = worker = 0
    while any(one.json()["state"] in ("queued", "running") for one in answers[-len(KINDS) :]):
        time.sleep(0.5)
        answers += [api.get(one.json()["url"]) for one in answers[: len(KINDS)]]
        web = max(web, server.process.memory_info().rss)
        worker = max(worker, *(child.memory_info().rss for child in server.process.children()))
    seconds = [one.elapsed.total_seconds() for one in answers]
    print(*(one.json()["error"] or one.json()["state"] for one in answers[-len(KINDS) :]))
    print(
        f"Kept, with figures and tables, after {time.perf_counter() - started:.0f} s "
        f"({server.cpu_seconds() - cpu:.0f} s of CPU). "
        f"Memory: web {web / 1e6:.0f} MB, worker {worker / 1e6:.0f} MB.\n"
        f"{len(seconds)} requests meanwhile: median {statistics.median(seconds) * 1000:.0f} ms, "
        f"slowest {max(seconds) * 1000:.0f} ms."
    )


if __name__ == "__main__":
    main()
