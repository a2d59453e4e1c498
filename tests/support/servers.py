"""Real PostgreSQL, Redis and S3 servers on loopback, each with its data in a folder of its own."""

import contextlib
import json
import os
import random
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

import psutil

from tests.support.processes import wait_until, wait_until_ended
from tests.support.reference import ROOT

ON_POSTGRES = os.environ.get("FACETALLY_TEST_DATABASE") == "postgres"
VARIABLES = [
    "DATABASE_URL",
    "CELERY_BROKER_URL",
    "FACETALLY_SECRET_KEY",
    "FACETALLY_S3_BUCKET",
    "FACETALLY_S3_ENDPOINT",
]


def free_port():
    """Below those that connections are given, so it is still free after a restart."""
    while True:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port := random.SystemRandom().randrange(12_000, 32_000)))
            return port


def program(name):
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    path = [os.environ["PATH"], str(ROOT / ".venv/tools/bin"), *debian]
    found = shutil.which(name, path=os.pathsep.join(path))
    assert found, f"{name} is not installed. See docs/contributing.md."
    return found


class Service:
    """A process that can be stopped, killed and started again, on the same port and data."""

    stop_signal = signal.SIGTERM
    owner = {}
    environment = None

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="facetally-server-"))
        self.port, self.process = free_port(), None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *error):
        self.close()

    def command(self):
        raise NotImplementedError

    def is_ready(self):
        raise NotImplementedError

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self, *, wait=True):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, self.command())),
                cwd=self.folder,
                env=self.environment,
                stdout=log,
                stderr=log,
                **self.owner,
            )
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self):
        wait_until(
            lambda: self.process.poll() is not None or self.is_ready() or time.sleep(0.2), 180
        )
        assert self.process.poll() is None, self.log

    def family(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(60)

    def kill(self):
        """As by `kill -9`, with its children."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGSTOP)  # Or it would replace them.
            for one in (family := self.family()):
                with contextlib.suppress(psutil.NoSuchProcess):
                    one.kill()
            self.process.wait()
            wait_until_ended(family)

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Service):
    stop_signal = signal.SIGINT  # Its "fast" shutdown, which drops the connections.
    # It refuses to run as root.
    owner = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}

    def __init__(self, *, durable=True):
        super().__init__()
        self.durable, self.password = durable, secrets.token_hex(8)
        (self.folder / "password").write_text(self.password)
        if self.owner:
            shutil.chown(self.folder, **self.owner)
        options = ["-U", "facetally", "--pwfile=password", "-A", "password", "-E", "UTF8", "-N"]
        subprocess.run(
            [program("initdb"), "-D", "data", "--locale=C.UTF-8", *options],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            check=True,
            **self.owner,
        )

    def command(self):
        options = ["-h", "127.0.0.1", "-p", self.port, "-k", ""]
        return [program("postgres"), "-D", "data", *options, *([] if self.durable else ["-F"])]

    def is_ready(self):
        import psycopg

        with contextlib.suppress(psycopg.OperationalError):
            return self.run_sql("SELECT 1")

    def url(self, name="postgres"):
        return f"postgresql://facetally:{self.password}@127.0.0.1:{self.port}/{name}"

    def run_sql(self, sql, name="postgres"):
        import psycopg

        with psycopg.connect(self.url(name), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def new_database(self):
        """The variables that name an empty one."""
        self.run_sql(f"CREATE DATABASE {(name := f'site_{secrets.token_hex(4)}')}")
        return {"DATABASE_URL": self.url(name)}

    def close(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)  # Unlike a kill, it frees shared memory.
            self.process.wait()
        super().close()


class Redis(Service):
    """It keeps nothing on the disk, so a restart empties it."""

    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", self.port, "--save", ""]

    @property
    def variables(self):
        return {"CELERY_BROKER_URL": f"redis://127.0.0.1:{self.port}/0"}

    def ask(self, *command):
        import redis

        with redis.Redis("127.0.0.1", self.port, retry=None) as client:
            return client.execute_command(*command)

    def is_ready(self):
        import redis

        with contextlib.suppress(redis.ConnectionError):
            return self.ask("PING")

    def flush(self):
        self.ask("FLUSHALL")


class ObjectStore(Service):
    """SeaweedFS. It checks signatures, and `stop` is quick."""

    def __init__(self):
        super().__init__()
        self.key, self.secret = "facetally", secrets.token_hex(16)
        ports = {self.port}
        while len(ports) < 8:
            ports.add(free_port())
        parts = ["master.port", "volume.port", "filer.port"]
        names = [*parts, *(f"{part}.grpc" for part in [*parts, "s3.port"])]
        self.ports = dict(zip(names, ports - {self.port}, strict=True))
        user = {"name": self.key, "actions": ["Admin", "Read", "Write", "List"]}
        user["credentials"] = [{"accessKey": self.key, "secretKey": self.secret}]
        (self.folder / "s3.json").write_text(json.dumps({"identities": [user]}))

    def command(self):
        return [
            *(program("weed"), "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-s3", f"-s3.port={self.port}", "-s3.config=s3.json", "-s3.port.iceberg=0"),
            *(f"-{name}={port}" for name, port in self.ports.items()),
            *("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
            *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=1000"),
            *("-volume.max=100", "-volume.preStopSeconds=0", "-volume.minFreeSpace=0"),
        ]

    def new_bucket(self):
        """The variables that name an empty part of the bucket."""
        return {
            "FACETALLY_S3_BUCKET": f"facetally/{secrets.token_hex(4)}",
            "FACETALLY_S3_ENDPOINT": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def as_storage(self, variables=None):
        """A context in which this process stores its files here."""
        from django.conf import settings
        from django.test import override_settings

        from facetally import backends

        with mock.patch.dict(os.environ, variables or self.new_bucket()):
            return override_settings(STORAGES={**settings.STORAGES, "default": backends.storage()})

    def is_ready(self):
        import boto3
        from botocore.exceptions import BotoCoreError, ClientError

        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", self.port)):
                return False
        keys = {"aws_access_key_id": self.key, "aws_secret_access_key": self.secret}
        client = boto3.client("s3", endpoint_url=f"http://127.0.0.1:{self.port}", **keys)
        with contextlib.closing(client), contextlib.suppress(BotoCoreError, ClientError):
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="facetally")
            return client.put_object(Bucket="facetally", Key="ready", Body=b"yes")

    def stop(self):
        self.kill()
