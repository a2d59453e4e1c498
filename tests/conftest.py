import gc
import io
import os
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from django.core.management import call_command
from django.db import connection

from foundation import jobs
from foundation.accounts import researchers
from foundation.models import Project, Researcher, Role
from tests.support import servers
from tests.support.installation import RUN_FOLDER, Installation, empty_database
from tests.support.jobs import declare_test_job


def listed_in(name):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return tuple(line for line in lines if line.startswith("tests/"))


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # The workers inherit the variable.
        folder = TemporaryDirectory(prefix="facetally-run-")
        config.add_cleanup(folder.cleanup)
        os.environ[RUN_FOLDER] = folder.name


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Modules and tests live to the end. Searching them for garbage took a tenth of the time."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    listed = listed_in("on_both_databases.txt")
    for one in items:
        if one.nodeid.startswith(listed):
            one.add_marker("both")
    other = "sqlite" if servers.ON_POSTGRES else "postgres"
    config.hook.pytest_deselected(items=[one for one in items if one.get_closest_marker(other)])
    items[:] = [one for one in items if not one.get_closest_marker(other)]
    yield
    # The long ones first, or the last of them would run alone while the other cores stood idle.
    slow = (*listed_in("slow.txt"), "")
    items.sort(key=lambda one: next(n for n, at in enumerate(slow) if one.nodeid.startswith(at)))


@pytest.fixture(scope="session")
def postgres():
    """Each process of tests has a server to itself, which need not sync its disk."""
    with servers.Postgres(durable=False) as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if servers.ON_POSTGRES:
        server = request.getfixturevalue("postgres")
        connection.settings_dict.update(PORT=server.port, PASSWORD=server.password)
    else:
        Path(connection.settings_dict["TEST"]["NAME"]).write_bytes(empty_database())


@pytest.fixture(scope="session")
def django_db_keepdb():
    """On SQLite, the database is in place and migrated."""
    return not servers.ON_POSTGRES


@pytest.fixture(scope="session", autouse=True)
def chosen_storage():
    if os.environ.get("FACETALLY_TEST_STORAGE") != "s3":
        yield
        return
    with servers.ObjectStore() as store, store.as_storage():
        yield


@pytest.fixture(autouse=True)
def no_lease_renewed_within_a_transaction(monkeypatch):
    """Its thread would wait 20 s for the test's transaction, holding the lock on writing."""
    real = jobs.keep_lease
    monkeypatch.setattr(
        jobs,
        "keep_lease",
        lambda job: nullcontext() if connection.in_atomic_block else real(job),
    )


@pytest.fixture
def task(monkeypatch):
    """A kind of job, "test", that takes any arguments and does nothing."""
    return declare_test_job(monkeypatch)


@pytest.fixture
def installation(tmp_path, request):
    made = Installation(tmp_path)
    if servers.ON_POSTGRES:
        made.environment |= request.getfixturevalue("postgres").new_database()
    return made


@pytest.fixture
def command(db):
    """Run a command in this process, and return what it printed."""

    def run(*arguments):
        printed = io.StringIO()
        call_command(*map(str, arguments), stdout=printed)
        return printed.getvalue()

    return run


@pytest.fixture
def researcher(db, client):
    """A client, signed in to the project that commands work in."""
    account = Researcher.objects.create_user("researcher")
    researchers.default_project().members.add(account)
    return _signed_in(client, account)


@pytest.fixture
def viewer(db, client):
    """A client, signed in to that project as a viewer."""
    account = Researcher.objects.create_user("viewer")
    researchers.default_project().members.add(account, through_defaults={"role": Role.VIEWER})
    return _signed_in(client, account)


@pytest.fixture
def outsider(db, client):
    """A client, signed in to another project."""
    researchers.default_project()
    account = Researcher.objects.create_user("outsider")
    Project.objects.create(name="Other").members.add(account)
    return _signed_in(client, account)


def _signed_in(client, account):
    own = type(client)()
    own.force_login(account)
    return own
