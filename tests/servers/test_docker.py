"""docker/ without an engine: Compose reads the files, and their commands run as processes.

No image is built. Only what a container would keep apart is changed: hosts, ports and folders.
"""

import json
import os
import re
import secrets
import shutil
import ssl
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from tests.support.cluster import inserting_job
from tests.support.processes import wait_until
from tests.support.reference import ROOT
from tests.support.servers import Postgres, Service, free_port, program

pytestmark = pytest.mark.postgres
DOCKERFILE = (ROOT / "docker/Dockerfile").read_text()


def compose(folder, variables):
    docker = shutil.copytree(ROOT / "docker", folder / "docker")
    example = (docker / "example.env").read_text()
    filled = re.sub(r"(?m)^(\w+)=$", lambda line: line[0] + variables.get(line[1], ""), example)
    (docker / ".env").write_text(filled)
    command = [program("docker-compose"), "--profile", "gpu", "config", "--format", "json"]
    return subprocess.run(command, cwd=docker, env={}, capture_output=True, text=True)


def services_of(folder, domain="localhost", password="secret"):
    variables = {
        "FACETALLY_DOMAIN": domain,
        "FACETALLY_SECRET_KEY": secrets.token_urlsafe(50),
        "POSTGRES_PASSWORD": password,
        "REDIS_PASSWORD": secrets.token_urlsafe(50),
    }
    done = compose(folder, variables)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def test_every_service_is_unprivileged_checked_and_keeps_its_data(tmp_path):
    services = services_of(tmp_path)
    assert set(services) == {"proxy", "web", "worker", "gpu-worker", "postgres", "redis"}
    assert [name for name, one in services.items() if "ports" in one] == ["proxy"]
    for name, service in services.items():
        assert service["user"] not in ("root", "0") and service["healthcheck"]["test"]
        kinds = [volume["type"] for volume in service.get("volumes", [])]
        assert kinds == ([] if name == "redis" else ["volume"])


def test_compose_refuses_to_start_without_its_secrets(tmp_path):
    done = compose(tmp_path, {"FACETALLY_DOMAIN": "localhost"})
    assert done.returncode and "see docker/example.env" in done.stderr


def test_each_image_runs_what_its_service_does_as_the_same_user(tmp_path):
    stages = dict(re.findall(r"(?ms)^FROM \S+ AS (\w+)$(.*?)(?=^FROM|\Z)", DOCKERFILE))
    services = services_of(tmp_path)
    for name in ("proxy", "web", "gpu-worker"):
        stage = stages[services[name]["build"]["target"]]
        command = json.loads(re.search(r"(?m)^CMD (.*)", stage)[1])
        assert services[name]["command"][: len(command)] == command
        assert re.findall(r"(?m)^USER (\w+)", stage) == [services[name]["user"]]
        assert json.loads(re.search(r"(?m)^HEALTHCHECK .*?CMD (.*)", stage)[1])


def test_the_builder_is_given_all_that_the_wheel_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    given = set(re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text()))
    assert {*wheel["packages"], *wheel["force-include"], project["project"]["readme"]} <= given
    extras = re.findall(r"/source\[(\w+)\]", DOCKERFILE)
    assert set(extras) == project["project"]["optional-dependencies"].keys() - {"dev"}


class Container(Service):
    def __init__(self, service, places):
        super().__init__()
        self.service = service
        self.places = {**places, "/tmp/alive": self.folder / "alive"}
        variables = {name: self.local(one) for name, one in service["environment"].items()}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = {"PATH": path, "PYTHONPATH": str(ROOT), "FACETALLY_OFFLINE": "1"}
        self.environment |= variables

    def local(self, text):
        pattern = "|".join(map(re.escape, sorted(self.places, key=len, reverse=True)))
        return re.sub(pattern, lambda found: str(self.places[found[0]]), text)

    def arguments(self, words):
        first, *rest = map(self.local, words)
        return [shutil.which(first, path=self.environment["PATH"]) or program(first), *rest]

    def command(self):
        return self.arguments(self.service["command"])

    def execute(self, *words):
        return subprocess.run(
            self.arguments(words), env=self.environment, capture_output=True, text=True
        )

    def is_ready(self):
        kind, *words = self.service["healthcheck"]["test"]
        return self.execute(*["sh", "-c"] * (kind == "CMD-SHELL"), *words).returncode == 0


def proxy_places(folder, places):
    """Caddy's own ports, 80 and 443, move to free ones on loopback."""
    ports = f"http_port {free_port()}\nhttps_port {places['443']}\ndefault_bind 127.0.0.1\n"
    text = (ROOT / "docker/Caddyfile").read_text().replace("{\n", "{\n" + ports, 1)
    for old in ("web:8000", "8081"):
        text = text.replace(old, str(places[old]))
    (folder / "Caddyfile").write_text(text)
    return {
        "8081": places["8081"],
        "/etc/caddy/Caddyfile": folder / "Caddyfile",
        "/data": folder / "certificates",
        "/config": folder / "config",
    }


def test_the_commands_serve_a_study_over_https(tmp_path):
    ports = {port: free_port() for port in ("443", "5432", "6379", "8000", "8081")}
    hosts = ("postgres:5432", "redis:6379", "web:8000", "127.0.0.1:8000")
    places = {host: f"127.0.0.1:{ports[host[-4:]]}" for host in hosts}
    with ExitStack() as stack:

        def up(name, places, wait=True):
            container = Container(services[name], places)
            stack.callback(container.close)
            if name == "postgres":  # What the image's entry point and its own settings do.
                container.owner = cluster.owner
                container.folder.chmod(0o755)
                container.environment |= {"PGPORT": str(ports["5432"])}
            container.start(wait=wait)
            return container

        stack.callback((cluster := Postgres()).close)
        with (cluster.folder / "data/postgresql.conf").open("a") as settings:
            settings.write("listen_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
        services = services_of(tmp_path, f"localhost:{ports['443']}", cluster.password)
        database = up("postgres", {"/var/lib/postgresql/data": cluster.folder / "data"})
        stack.callback(database.stop)
        cluster.port = ports["5432"]
        cluster.run_sql("CREATE DATABASE facetally")
        redis = up("redis", {"0.0.0.0": "127.0.0.1", "6379": ports["6379"]})
        ours = {**places, "/data": tmp_path / "data", "0.0.0.0": "127.0.0.1"}
        worker = up("worker", ours, wait=False)
        services["web"]["command"] = [
            str(ports["8000"]) if word == "8000" else word for word in services["web"]["command"]
        ]
        web = up("web", ours)
        proxy = up("proxy", proxy_places(tmp_path, {**places, **ports}))
        worker.wait_until_ready()

        link = re.search(r"https://\S+", web.execute("facetally", "signin").stdout)[0]
        certificates = tmp_path / "certificates/caddy"
        wait_until(lambda: list(certificates.glob("certificates/*/localhost/*.json")))
        trust = ssl.create_default_context(cafile=certificates / "pki/authorities/local/root.crt")
        client = stack.enter_context(httpx.Client(verify=trust, trust_env=False, timeout=60))
        page = client.get(link)
        assert page.status_code == 200 and "Secure" in page.headers["set-cookie"]
        password = dict.fromkeys(re.findall(r'name="(\w*password\w*)"', page.text), "a long phrase")
        form = {"username": "first", "csrfmiddlewaretoken": client.cookies["csrftoken"], **password}
        home = client.post(link, data=form, headers={"Referer": link}, follow_redirects=True)
        assert (home.status_code, home.url.path) == (200, "/")

        cluster.run_sql(inserting_job("empty-log", "a"), "facetally")
        wait_until(lambda: not cluster.run_sql("SELECT 1 FROM foundation_job", "facetally"))

        # Each health check can fail.
        for container in (proxy, web, redis):
            container.stop()
            assert not container.is_ready()
        os.utime(worker.folder / "alive", (0, 0))
        assert not worker.is_ready()
        logs = "".join(one.log for one in (proxy, web, worker, database))
        assert link.rstrip("/").rpartition("/")[2] not in logs
