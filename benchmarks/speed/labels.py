"""What a label costs: beside Potato, in a large study, and on PostgreSQL."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import httpx

from benchmarks import support
from benchmarks.console import NAME
from benchmarks.speed import potato
from benchmarks.speed.browsers import Coder, Cost, cost
from benchmarks.speed.folders import Home
from benchmarks.speed.rows import Bench, Row

WARM_UP, LABELS = 20, 2_000
LONG_SESSION = 3_000
MOST_MS, MOST_GROWTH, LEAST_RATIO = 4.5, 1.25, 20


@dataclass
class Costs:
    label: Cost
    picture: Cost
    both: Cost

    def __str__(self) -> str:
        return f"{self.label.cpu_ms:.2f} ms, and {self.picture.cpu_ms:.2f} ms for its picture"


def ours(
    home: Home,
    people: int = 8,
    study: str = NAME,
    warm_up: int = WARM_UP,
    database_cpu: Callable[[], float] = float,
) -> Costs:
    each = min(LABELS // people, 200)
    with support.serving(home.environment) as server:

        def cpu() -> float:
            return server.cpu_seconds() + database_cpu()

        before = home.answers()
        coders = [Coder(server.address, home.facts["arrivals"][study]) for _ in range(people)]
        cost(cpu, coders, Coder.label_and_look, warm_up)
        plan = [(Coder.label, each), (Coder.look, each), (Coder.label_and_look, min(each, 70))]
        costs = Costs(*(cost(cpu, coders, act, times) for act, times in plan))
        sent = sum(len(coder.waits) for coder in coders)
        require_all(sent, home.answers() - before)
    return costs


def api(server: support.Server, home: Home) -> httpx.Client:
    headers = {"Authorization": f"Bearer {home.facts['token']}"}
    return httpx.Client(base_url=server.address, headers=headers, timeout=120, trust_env=False)


def require_all(sent: int, stored: int) -> None:
    if sent != stored:
        raise RuntimeError(f"{sent:,} labels were sent, but {stored:,} are stored.")


def theirs(bench: Bench, people: int) -> Cost | None:
    if not bench.potato:
        return None
    each = max(2, round(bench.potato_labels / people))
    with potato.serving(bench.potato, bench.small, bench.folders.root) as server:
        coders = [potato.PotatoCoder(server.address, f"coder{n}") for n in range(people)]
        cost(server.cpu_seconds, coders[:8], potato.PotatoCoder.label, 1)
        found = cost(server.cpu_seconds, coders, potato.PotatoCoder.label, each)
        require_all(people * each + len(coders[:8]), server.stored_labels())
    return found


def baseline(bench: Bench) -> Costs:
    with bench.folders.copy("fresh", bench.small) as home:
        return ours(home)


def label(bench: Bench) -> Iterator[Row]:
    own, peer = baseline(bench), theirs(bench, 8)
    beside = "Potato was not run"
    if peer:
        beside = f"Potato {peer.cpu_ms:.0f} ms, {peer.cpu_ms / own.label.cpu_ms:.0f} times as much"
    work = f"Server CPU a label, {bench.small:,} faces, 8 coders"
    yield Row(work, f"{MOST_MS} ms", f"{own}; {beside}", own.label.cpu_ms <= MOST_MS)


def flat(bench: Bench) -> Iterator[Row]:
    small = baseline(bench)
    for recipe, when in (("stored", ""), ("ending", ", in the last 1% of the pool")):
        with bench.folders.copy(recipe, bench.faces) as home:
            size = "{faces:,} faces, {coders:,} coders and {labels:,} labels".format(**home.facts)
            yield grown(f"The same with {size}{when}", ours(home), small)
    with bench.folders.copy("fresh", bench.small) as home:
        alone = ours(home, 1, "alone", min(LONG_SESSION, bench.small // 2))
    yield Row("One coder, after thousands of faces", "", str(alone), True)


def grown(work: str, large: Costs, small: Costs) -> Row:
    growth = large.label.cpu_ms / small.label.cpu_ms
    found = f"{large}: {growth:.2f} times {small.label.cpu_ms:.2f} ms"
    return Row(work, f"{MOST_GROWTH} times", found, growth <= MOST_GROWTH)


def rate(bench: Bench) -> Iterator[Row]:
    with bench.folders.copy("fresh", bench.small) as home:
        own = ours(home, 32)
    found = f"{own.label.a_second:.0f}, or {own.both.a_second:.0f} with the pictures"
    met = None
    if peer := theirs(bench, 32):
        ratio = own.label.a_second / peer.a_second
        found, met = (
            f"{found}; {ratio:.0f} times Potato's {peer.a_second:.1f}",
            ratio >= LEAST_RATIO,
        )
    work = "Labels a second, SQLite, 32 coders with no pause"
    yield Row(work, f"{LEAST_RATIO} times Potato's", found, met)
