"""Rate limits: when each host or search engine may get its next request."""

import time
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from corpus.gathering.models import Pause
from corpus.sources import failures
from corpus.sources.failures import FetchError
from foundation.db.transactions import writing

MAX_WAIT_SECONDS = 3600
"""If a host asks for a longer wait, the run gives up on it, and can be retried later."""
RETRY_SECONDS = 4.0
FAILURES_UNTIL_DOWN = 10
DOWN_SECONDS = 300
NO_RESPONSE = (failures.NO_CONNECTION, failures.TIMED_OUT, failures.UNKNOWN_HOST)


@dataclass
class Host:
    next_at: float = 0
    failures_in_a_row: int = 0
    failed_at: float = 0

    def record_outcome(self, failure: FetchError | None) -> None:
        if failure and failure.cause in NO_RESPONSE:
            self.failures_in_a_row, self.failed_at = self.failures_in_a_row + 1, time.time()
        else:
            self.failures_in_a_row = 0

    @property
    def is_down(self) -> bool:
        """A dead host's thousands of URLs must not each wait for their own timeouts."""
        is_recent = time.time() < self.failed_at + DOWN_SECONDS
        return is_recent and self.failures_in_a_row >= FAILURES_UNTIL_DOWN


class HostLimits:
    def __init__(self) -> None:
        self.by_name: defaultdict[str, Host] = defaultdict(Host)
        self.pauses: dict[str, float] = {}

    def refresh(self) -> None:
        """Load the pauses that other processes recorded, and forget idle hosts."""
        now = time.time()
        self.pauses = dict(Pause.objects.filter(until__gt=now).values_list("host", "until"))
        for name, host in list(self.by_name.items()):
            if max(host.next_at, host.failed_at + DOWN_SECONDS) < now:
                del self.by_name[name]

    def ready_at(self, name: str) -> float:
        return max(self.by_name[name].next_at, self.pauses.get(name, 0))

    def pause(self, name: str, seconds: float) -> None:
        self.pauses[name] = until = max(time.time() + seconds, self.pauses.get(name, 0))
        with writing():
            Pause.objects.filter(until__lt=time.time()).delete()
            Pause.objects.update_or_create(host=name, defaults={"until": until})

    def permanent_error(self, name: str) -> FetchError | None:
        if (until := self.pauses.get(name, 0)) > time.time() + MAX_WAIT_SECONDS:
            moment = time.strftime("%Y-%m-%d %H:%M", time.gmtime(until))
            return FetchError(failures.RATE_LIMITED, f"{name} asked us to wait until {moment} UTC")
        if self.by_name[name].is_down:
            detail = f"{name} did not answer {FAILURES_UNTIL_DOWN} times in a row"
            return FetchError(failures.NO_CONNECTION, detail)
        return None


@lru_cache(maxsize=16)
def get_limits(driver: str) -> HostLimits:
    """A run's jobs share their hosts' state. Restarting the run retries a dead host."""
    return HostLimits()


def backoff(attempts: int) -> float:
    return RETRY_SECONDS * 4 ** (attempts - 1)
