"""The worker's loop, and workers as child processes."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from types import TracebackType
from typing import Self

from foundation import subprocesses
from foundation.ml import devices

POLL_SECONDS = 0.25
CHORE_SECONDS = 2

logger = logging.getLogger(__name__)


def start_side_work(queue: str) -> None:
    """In threads, so that abandoned faces return during a long job too."""
    from django.db import DatabaseError

    from foundation import jobs

    def keep_doing_chores() -> None:
        while True:
            jobs.do_chores()
            time.sleep(CHORE_SECONDS)

    def keep_announcing() -> None:
        while True:
            with suppress(DatabaseError):
                jobs.announce_gpu()
            time.sleep(CHORE_SECONDS)

    beside = keep_announcing if queue == jobs.GPU else keep_doing_chores
    threading.Thread(target=beside, daemon=True).start()
    for urgent in jobs.urgent if queue != jobs.GPU else ():
        threading.Thread(target=work, args=[urgent], daemon=True).start()


def work(kind: str | None = None, queue: str = "ordinary") -> None:
    """Run jobs for ever. A worker for one kind of job, or for the GPU, leaves the chores."""
    from django.db import DatabaseError

    from foundation import jobs

    if kind is None:
        start_side_work(queue)
    while True:
        try:
            if job := jobs.claim(kind, queue):
                jobs.run(job)
                continue
        except DatabaseError:
            logger.exception("The worker could not use the database, and will try again")
        time.sleep(POLL_SECONDS)


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class ChildWorkers:
    """Single-threaded worker processes that end when their parent does, however it ends."""

    def __init__(self, count: int, kind: str | None = None, queue: str = "ordinary") -> None:
        self.kind, self.queue = kind, queue
        self.children = [self._start() for _ in range(count)]

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        for child in self.children:
            child.communicate()

    def replace_dead(self) -> int:
        dead = [index for index, child in enumerate(self.children) if child.poll() is not None]
        for index in dead:
            self.children[index].communicate()
            self.children[index] = self._start()
        return len(dead)

    def _start(self) -> subprocess.Popen[bytes]:
        environment = subprocesses.environment()
        if self.kind:  # Huge pages spare a network a tenth of its time. Only glibc reads this.
            environment.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
        command = subprocesses.command("foundation.jobs.worker", self.kind or "", self.queue)
        return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment)


def _exit_when_parent_does() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    from foundation.startup import set_up_django

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    if not sys.argv[1] and hasattr(os, "nice"):
        os.nice(5)  # A worker for every kind of job runs beside the site, whose coders come first.
    threading.Thread(target=_exit_when_parent_does, daemon=True).start()
    set_up_django()
    if sys.argv[1:] == ["", "gpu"] and devices.choose() != "cuda":
        threading.Event().wait()  # A driver that torch cannot use. To exit is to be started again.
    work(sys.argv[1] or None, sys.argv[2])
