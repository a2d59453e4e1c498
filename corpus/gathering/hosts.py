"""Politeness: when each host, or search engine, may next be asked."""

import time
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from corpus.gathering.models import Pause
from corpus.sources import failures
from corpus.sources.failures import Failure
from foundation.db.transactions import writing

AT_ONCE = 2
LONGEST_WAIT = 3600
"""Told to wait longer than this, a run gives up on the host, and can be retried later."""
RETRY_SECONDS = 4.0
SILENCES_UNTIL_DOWN = 10
DOWN_SECONDS = 300
SILENT = (failures.NO_CONNECTION, failures.TIMED_OUT, failures.UNKNOWN_HOST)


@dataclass
class Host:
    next_at: float = 0
    silences: int = 0
    silent_at: float = 0

    def heard(self, failure: Failure | None) -> None:
        if failure and failure.cause in SILENT:
            self.silences, self.silent_at = self.silences + 1, time.time()
        else:
            self.silences = 0

    @property
    def down(self) -> bool:
        """A dead host's thousands of URLs must not each wait for their own time-outs."""
        return self.silences >= SILENCES_UNTIL_DOWN and time.time() < self.silent_at + DOWN_SECONDS


class Hosts:
    def __init__(self) -> None:
        self.known: defaultdict[str, Host] = defaultdict(Host)
        self.pauses: dict[str, float] = {}

    def refresh(self) -> None:
        """Learn of the pauses that other processes were told, and forget the idle hosts."""
        now = time.time()
        self.pauses = dict(Pause.objects.filter(until__gt=now).values_list("host", "until"))
        for name, host in list(self.known.items()):
            if max(host.next_at, host.silent_at + DOWN_SECONDS) < now:
                del self.known[name]

    def ready_at(self, name: str) -> float:
        return max(self.known[name].next_at, self.pauses.get(name, 0))

    def pause(self, name: str, seconds: float) -> None:
        self.pauses[name] = until = max(time.time() + seconds, self.pauses.get(name, 0))
        with writing():
            Pause.objects.filter(until__lt=time.time()).delete()
            Pause.objects.update_or_create(host=name, defaults={"until": until})

    def hopeless(self, name: str) -> Failure | None:
        if (until := self.pauses.get(name, 0)) > time.time() + LONGEST_WAIT:
            moment = time.strftime("%Y-%m-%d %H:%M", time.gmtime(until))
            return Failure(failures.RATE_LIMITED, f"{name} asked us to wait until {moment} UTC")
        if self.known[name].down:
            silence = f"{name} did not answer {SILENCES_UNTIL_DOWN} times in a row"
            return Failure(failures.NO_CONNECTION, silence)
        return None


@lru_cache(maxsize=16)
def of(driver: str) -> Hosts:
    """A run's jobs share what the earlier ones learnt. Starting it again forgives a dead host."""
    return Hosts()


def backoff(attempts: int) -> float:
    return RETRY_SECONDS * 4 ** (attempts - 1)
