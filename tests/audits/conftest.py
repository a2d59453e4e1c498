import pytest

from tests.support.model_server import ModelServer


@pytest.fixture
def server(monkeypatch):
    """A model server that documents call "test". Nothing waits long for it."""
    monkeypatch.setattr("audits.providers.client.FIRST_PAUSE_SECONDS", 0.002)
    monkeypatch.setattr("audits.providers.direct.LOOK_SECONDS", 0.005)
    monkeypatch.setattr("audits.providers.batches.POLL_SECONDS", 0)
    monkeypatch.setattr("audits.runner.SECONDS_BETWEEN_LOOKS", 0)
    with ModelServer() as running:
        running.configure(monkeypatch)
        yield running
