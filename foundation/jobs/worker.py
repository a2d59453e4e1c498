"""The worker process's loop, and worker processes as children of a command."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from django.db import DatabaseError

from foundation import jobs, subprocesses
from foundation.ml import devices

POLL_SECONDS = 0.25
PERIOD_SECONDS = 2

logger = logging.getLogger(__name__)


def start_background_threads(queue: str) -> None:
    """Threads, so that periodic tasks and urgent jobs also run during a long job."""
    if queue == jobs.GPU:
        _start_thread(_repeat, jobs.announce_gpu)
        return
    _start_thread(_repeat, jobs.run_periodic_tasks)
    for job_type in jobs.registry.values():
        if job_type.is_urgent:
            _start_thread(run_forever, job_type.kind)


def _start_thread(target: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=target, args=arguments, daemon=True).start()


def _repeat(task: Callable[[], None]) -> None:
    while True:
        with suppress(DatabaseError):
            task()
        time.sleep(PERIOD_SECONDS)


def run_forever(kind: str | None = None, queue: str = jobs.ORDINARY) -> None:
    """A worker process for one kind of job runs nothing else, not even periodic tasks."""
    if kind is None:
        start_background_threads(queue)
    while True:
        try:
            if job := jobs.claim(kind, queue):
                jobs.run(job)
                continue
        except DatabaseError:
            logger.exception("The worker process could not use the database, and will retry")
        time.sleep(POLL_SECONDS)


class ChildWorkers:
    """Single-threaded worker processes that exit when their parent does, even if it is killed."""

    def __init__(self, count: int, kind: str | None = None, queue: str = jobs.ORDINARY) -> None:
        self.kind, self.queue = kind, queue
        self.children = [self._start() for _ in range(count)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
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
        if self.kind:  # Huge pages make a neural network 10% faster. Only glibc reads this.
            environment.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
        command = subprocesses.django_command(run_child, self.kind or "", self.queue)
        return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment)


def run_child(kind: str, queue: str) -> None:
    if not kind and hasattr(os, "nice"):
        os.nice(5)  # A general worker process runs beside the site, where coders come first.
    _start_thread(_exit_with_parent)
    if not kind and queue == jobs.GPU and devices.choose_device() != "cuda":
        threading.Event().wait()  # Torch cannot use the driver. Exiting would cause a restart.
    run_forever(kind or None, queue)


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
