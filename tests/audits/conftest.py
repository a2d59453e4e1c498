from dataclasses import replace

import pytest

from foundation.providers import client
from tests.support.model_server import ModelServer


@pytest.fixture
def server(monkeypatch):
    """A model server that documents call "test". Nothing waits long for it."""
    monkeypatch.setattr(client, "RETRIES", replace(client.RETRIES, first_delay=0.002))
    monkeypatch.setattr("audits.calls.direct.POLL_SECONDS", 0.005)
    monkeypatch.setattr("audits.calls.batches.POLL_SECONDS", 0)
    monkeypatch.setattr("audits.runner.POLL_SECONDS", 0)
    with ModelServer() as running:
        running.configure(monkeypatch)
        yield running
