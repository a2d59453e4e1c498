import io

import pytest
from django.core.management import call_command

from foundation import accounts
from foundation.models import Project, Researcher, Role
from tests.support.installation import Installation


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path)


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
    accounts.default_project().members.add(account)
    return _signed_in(client, account)


@pytest.fixture
def viewer(db, client):
    """A client, signed in to that project as a viewer."""
    account = Researcher.objects.create_user("viewer")
    accounts.default_project().members.add(account, through_defaults={"role": Role.VIEWER})
    return _signed_in(client, account)


@pytest.fixture
def outsider(db, client):
    """A client, signed in to another project."""
    accounts.default_project()
    account = Researcher.objects.create_user("outsider")
    Project.objects.create(name="Other").members.add(account)
    return _signed_in(client, account)


def _signed_in(client, account):
    own = type(client)()
    own.force_login(account)
    return own
