"""Facetally on several machines, as processes: each has a data folder of its own."""

import secrets
import sys
from contextlib import ExitStack, suppress

import httpx

from tests.support.installation import Installation
from tests.support.reference import ROOT
from tests.support.servers import ObjectStore, Postgres, Redis, Service

MANAGE = [sys.executable, ROOT / "manage.py"]


def inserting_job(kind, key, queue="ordinary"):
    return f"""INSERT INTO foundation_job
                   (queue, kind, key, arguments, state, attempt, available_at, error)
               VALUES ('{queue}', '{kind}', '{key}', '{{}}', 'queued', 0, now(), '')"""


class Machine(Service):
    def __init__(self, environment):
        super().__init__()
        self.environment = {**environment, "FACETALLY_HOME": str(self.folder / "home")}


class Web(Machine):
    processes = 1

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}"

    def command(self):
        return [*MANAGE, "web", "--port", self.port, "--processes", self.processes]

    def is_ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.address}/readyz", trust_env=False, timeout=60).is_success


class Worker(Machine):
    def command(self):
        (self.folder / "alive").unlink(missing_ok=True)
        return [*MANAGE, "worker", "--alive-file", "alive"]

    def is_ready(self):
        return (self.folder / "alive").exists()


class Cluster(Installation):
    """Use it in a `with`. Its commands run on one more machine."""

    def __init__(self, folder, *, webs=2, workers=2, durable=True):
        super().__init__(folder)
        self.sizes, self.durable = (webs, workers), durable

    def __enter__(self):
        with ExitStack() as stack:

            def started(service):
                stack.callback(service.close)
                service.start(wait=False)
                return service

            self.store, self.redis = started(ObjectStore()), started(Redis())
            self.postgres = started(Postgres(durable=self.durable))
            self.postgres.wait_until_ready()
            self.environment |= self.postgres.new_database() | self.store.new_bucket()
            self.environment |= self.redis.variables
            self.environment["FACETALLY_SECRET_KEY"] = secrets.token_urlsafe(50)
            # All at once on an empty database, as a compose file starts them.
            self.webs = [started(Web(self.environment)) for _ in range(self.sizes[0])]
            self.workers = [started(Worker(self.environment)) for _ in range(self.sizes[1])]
            for one in [self.redis, self.store, *self.webs, *self.workers]:
                one.wait_until_ready()
            self.close = stack.pop_all().close
        return self

    def __exit__(self, *error):
        self.close()

    def run_sql(self, sql):
        return self.postgres.run_sql(sql, self.environment["DATABASE_URL"].rpartition("/")[2])
