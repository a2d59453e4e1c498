"""Installations to break. Each ends only its own processes, and fills only its own disk."""

import errno
import os
import random
import resource
import sqlite3
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil

from tests.support.cluster import MANAGE, Cluster, Web
from tests.support.installation import Installation
from tests.support.processes import wait_until

DISK_MB = 256


class Serve(Web):
    def command(self):
        return [*MANAGE, "serve", "--port", self.port]


class OneMachine(Installation):
    """`facetally serve`. Faults are contexts: the damage lasts until the block ends."""

    KILLS = ("kill_web", "kill_worker")
    OUTAGES = ("fill_disk",)

    def __init__(self, folder, *, may_mount=True):
        super().__init__(folder)
        self.may_mount = may_mount

    def __enter__(self):
        with ExitStack() as stack:
            self.home.mkdir()
            self.mounted = self.may_mount and _mount(self.home)
            if self.mounted:
                stack.callback(subprocess.run, ["umount", "--lazy", self.home], check=True)
            self.web = Serve(self.environment)
            self.web.environment = self.environment
            stack.enter_context(self.web)
            self.webs, self.close = [self.web], stack.pop_all().close
        return self

    def __exit__(self, *error):
        self.close()

    def run_sql(self, sql):
        with closing(sqlite3.connect(self.home / "facetally.sqlite3", timeout=20)) as db, db:
            return db.execute(sql).fetchall()

    @contextmanager
    def kill_web(self):
        self.web.kill()
        yield
        self.web.start()

    @contextmanager
    def kill_worker(self):
        """The server must replace it."""
        workers = self._workers()
        for worker in workers:
            worker.kill()
        yield
        wait_until(lambda: self._workers()[0] not in workers)

    def _workers(self):
        wait_until(lambda: self.web.family()[1:])
        return self.web.family()[1:] or self._workers()

    @contextmanager
    def fill_disk(self):
        if self.mounted:
            with (ballast := self.home / "ballast").open("wb", buffering=0) as file:
                try:
                    for _ in range(DISK_MB * 16 + 1):
                        file.write(bytes(2**16))
                except OSError as error:
                    assert error.errno == errno.ENOSPC
            yield
            ballast.unlink()
        else:
            self._limit_files(0)
            yield
            self._limit_files(resource.getrlimit(resource.RLIMIT_FSIZE)[0])

    def _limit_files(self, size):
        hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        for process in self.web.family():
            with suppress(psutil.NoSuchProcess):
                process.rlimit(psutil.RLIMIT_FSIZE, (size, hard))


def _mount(folder):
    """A small file system in memory, where this user may make one."""
    command = ["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "tmpfs", folder]
    return os.geteuid() == 0 and subprocess.run(command, capture_output=True).returncode == 0


class SeveralMachines(Cluster):
    KILLS = ("kill_web", "kill_worker", "kill_web", "kill_worker", "kill_postgres")
    OUTAGES = ("restart_postgres", "flush_redis", "restart_redis", "stop_store")

    def kill_web(self):
        return _down(web := random.choice(self.webs), web.kill)

    def kill_worker(self):
        return _down(worker := random.choice(self.workers), worker.kill)

    def kill_postgres(self):
        return _down(self.postgres, self.postgres.kill)

    def restart_postgres(self):
        return _down(self.postgres, self.postgres.stop)

    def restart_redis(self):
        return _down(self.redis, self.redis.stop)

    def stop_store(self):
        return _down(self.store, self.store.stop)

    @contextmanager
    def flush_redis(self):
        self.redis.flush()
        yield
        self.redis.flush()


@contextmanager
def _down(service, end):
    end()
    yield
    service.start()
