"""What a label costs: beside Potato, in a large study, and on PostgreSQL."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import httpx

from benchmarks import support
from benchmarks.console import NAME
from benchmarks.speed import potato
from benchmarks.speed.browsers import Coder
from benchmarks.speed.folders import Home
from benchmarks.speed.rows import Bench, Row
from benchmarks.speed.timing import Cost, Team, in_turns

WARM_UP, LABELS = 20, 2_000
LONG_SESSION = 3_000
MAX_MS, MOST_GROWTH, LEAST_RATIO = 4.5, 1.25, 20


@contextmanager
def ours(
    home: Home,
    people: int = 8,
    study: str = NAME,
    warm_up: int = WARM_UP,
    database_cpu: Callable[[], float] = float,
) -> Iterator[Team[Coder]]:
    with support.serving(home.environment) as server:
        before = home.answers()
        coders = [Coder(server.address, home.facts["arrivals"][study]) for _ in range(people)]
        team = Team(lambda: server.cpu_seconds() + database_cpu(), coders)
        team.cost(Coder.label_and_look, warm_up)
        yield team
        require_all(sum(len(coder.waits) for coder in coders), home.answers() - before)


@contextmanager
def theirs(bench: Bench, people: int) -> Iterator[list[Callable[[], Cost]]]:
    """A round of Potato's labels, if it is there to be run."""
    if not bench.potato:
        yield []
        return
    with potato.serving(bench.potato, bench.small, bench.folders.root) as server:
        coders = [potato.PotatoCoder(server.address, f"coder{n}") for n in range(people)]
        team = Team(server.cpu_seconds, coders)
        team.cost(potato.PotatoCoder.label, 1)
        yield [team.round_of(potato.PotatoCoder.label, bench.potato_labels)]
        require_all(sum(coder.labels for coder in coders), server.stored_labels())


def api(server: support.Server, home: Home) -> httpx.Client:
    headers = {"Authorization": f"Bearer {home.facts['token']}"}
    return httpx.Client(base_url=server.address, headers=headers, timeout=120, trust_env=False)


def require_all(sent: int, stored: int) -> None:
    if sent != stored:
        raise RuntimeError(f"{sent:,} labels were sent, but {stored:,} are stored.")


def _beside_potato(bench: Bench, people: int, second: Callable[[Coder], None]) -> list[Cost]:
    """A label, the second act, and perhaps Potato's label."""
    with (
        bench.folders.copy("fresh", bench.small) as home,
        ours(home, people) as team,
        theirs(bench, people) as peer,
    ):
        return in_turns(team.round_of(Coder.label, LABELS), team.round_of(second, LABELS), *peer)


def label(bench: Bench) -> Iterator[Row]:
    own, picture, *peers = _beside_potato(bench, 8, Coder.look)
    found = f"{own.cpu_ms:.2f} ms, and {picture.cpu_ms:.2f} ms for its picture"
    for peer in peers:
        found += f"; Potato {peer.cpu_ms:.0f} ms, {peer.cpu_ms / own.cpu_ms:.0f} times as much"
    work = f"Server CPU a label, {bench.small:,} faces, 8 coders"
    yield Row(work, f"{MAX_MS} ms", found, own.cpu_ms <= MAX_MS)


def flat(bench: Bench) -> Iterator[Row]:
    with ExitStack() as stack:

        def home(recipe: str, faces: int) -> Home:
            return stack.enter_context(bench.folders.copy(recipe, faces))

        homes = [home("fresh", bench.small), *(home(r, bench.faces) for r in ("stored", "ending"))]
        teams = [stack.enter_context(ours(one)) for one in homes]
        long = ours(home("fresh", bench.small), 1, "alone", min(LONG_SESSION, bench.small // 2))
        teams.append(stack.enter_context(long))
        small, *large, alone = in_turns(*(team.round_of(Coder.label, LABELS) for team in teams))
        for one, cost, when in zip(homes[1:], large, ("", ", in the last 1%"), strict=True):
            size = "{faces:,} faces, {coders:,} coders and {labels:,} labels".format(**one.facts)
            yield grown(f"The same with {size}{when}", cost, small)
    yield Row("One coder, after thousands of faces", "", f"{alone.cpu_ms:.2f} ms", True)


def grown(work: str, large: Cost, small: Cost) -> Row:
    growth = large.cpu_ms / small.cpu_ms
    found = f"{large.cpu_ms:.2f} ms: {growth:.2f} times {small.cpu_ms:.2f} ms"
    return Row(work, f"{MOST_GROWTH} times", found, growth <= MOST_GROWTH)


def rate(bench: Bench) -> Iterator[Row]:
    own, both, *peers = _beside_potato(bench, 32, Coder.label_and_look)
    found, met = f"{own.a_second:.0f}, or {both.a_second:.0f} with the pictures", None
    for peer in peers:
        ratio = own.a_second / peer.a_second
        found += f"; {ratio:.1f} times Potato's {peer.a_second:.1f}"
        met = ratio >= LEAST_RATIO
    work = "Labels a second, SQLite, 32 coders with no pause"
    yield Row(work, f"{LEAST_RATIO} times Potato's", found, met)
