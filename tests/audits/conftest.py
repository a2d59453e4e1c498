from contextlib import nullcontext

import pytest
from django.db import connection

from foundation import jobs
from tests.support.model_server import ModelServer


@pytest.fixture(autouse=True)
def no_lease_renewed_within_a_transaction(monkeypatch):
    """Its thread would wait 20 s for the test's transaction, holding the lock on writing."""
    real = jobs.lease_renewed
    monkeypatch.setattr(
        jobs,
        "lease_renewed",
        lambda job: nullcontext() if connection.in_atomic_block else real(job),
    )


@pytest.fixture
def server(monkeypatch):
    """A model server that documents call "test". Nothing waits long for it."""
    monkeypatch.setattr("audits.providers.client.FIRST_PAUSE_SECONDS", 0.002)
    monkeypatch.setattr("audits.providers.direct.LOOK_SECONDS", 0.005)
    monkeypatch.setattr("audits.providers.batches.POLL_SECONDS", 0)
    monkeypatch.setattr("audits.running.SECONDS_BETWEEN_LOOKS", 0)
    with ModelServer() as running:
        running.configure(monkeypatch)
        yield running
