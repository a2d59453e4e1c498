"""Time what a team of coders costs its server."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import fmean, harmonic_mean
from typing import Generic, TypeVar

T = TypeVar("T")

ROUNDS = 10


@dataclass
class Cost:
    cpu_ms: float
    a_second: float


@dataclass
class Team(Generic[T]):
    cpu: Callable[[], float]
    """The seconds that its server has used so far."""
    people: Sequence[T]

    def cost(self, act: Callable[[T], None], each: int) -> Cost:
        """Everyone acts `each` times, at once and with no pause."""

        def work(person: T) -> None:
            for _ in range(each):
                act(person)

        before, start = self.cpu(), time.perf_counter()
        with ThreadPoolExecutor(len(self.people)) as threads:
            list(threads.map(work, self.people))
        acts, seconds = each * len(self.people), time.perf_counter() - start
        return Cost((self.cpu() - before) * 1000 / acts, acts / seconds)

    def round_of(self, act: Callable[[T], None], in_all: int) -> Callable[[], Cost]:
        each = max(1, round(in_all / ROUNDS / len(self.people)))
        return lambda: self.cost(act, each)


def in_turns(*rounds: Callable[[], Cost]) -> list[Cost]:
    """A shared machine's speed drifts by a third, so whatever is compared takes turns."""
    found = [[one() for one in rounds] for _ in range(ROUNDS)]
    return [
        Cost(fmean(one.cpu_ms for one in some), harmonic_mean([one.a_second for one in some]))
        for some in zip(*found, strict=True)
    ]
