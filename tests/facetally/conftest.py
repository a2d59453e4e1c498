import socket

import pytest
from django.db import transaction
from django.test import override_settings

from crowd.recruiters.prolific.client import TOKEN_VARIABLE
from tests.support.analyses import install_mean
from tests.support.prolific import TOKEN, Prolific
from tests.support.routes import all_routes
from tests.support.secret_project import SecretProject


@pytest.fixture(scope="module")
def secret(django_db_setup, django_db_blocker, tmp_path_factory):
    with (
        Prolific() as prolific,
        pytest.MonkeyPatch.context() as patch,
        override_settings(
            MEDIA_ROOT=tmp_path_factory.mktemp("files"), PROLIFIC_API=prolific.address
        ),
        django_db_blocker.unblock(),
        transaction.atomic(),
    ):
        list(all_routes())  # Or the API would keep a route for the kind that is added next.
        install_mean(patch)
        patch.setattr("analysis.web.pack.analyses.list_recipes", lambda study: [])
        patch.setenv(TOKEN_VARIABLE, TOKEN)
        allow_only(prolific.server.server_address, patch)
        yield SecretProject(prolific)
        transaction.set_rollback(True)


def allow_only(address, patch):
    """The owner presses every button, and none may reach a real service."""
    look_up = socket.getaddrinfo

    def guarded(host, port, *arguments, **options):
        assert (host, port) == address, f"A request tried to reach {host}. Leave that to a job."
        return look_up(host, port, *arguments, **options)

    patch.setattr(socket, "getaddrinfo", guarded)
