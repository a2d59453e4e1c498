"""What keeps a crowd's answers quick. `python -m benchmarks.speed load` times it."""

import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest
from waitress import wasyncore
from waitress.server import create_server

from crowd import downloads, exports
from facetally import connections
from foundation.tables import apart
from tests.support.labelling import labelled_study


@pytest.fixture
def study(transactional_db, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "facetally.settings")
    return labelled_study()


@pytest.mark.sqlite
def test_a_large_download_is_written_alike_by_another_process(study, researcher, monkeypatch):
    def download():
        return researcher.get("/studies/faces/labels.csv").getvalue()

    here, whole = download(), exports.table
    monkeypatch.setattr(apart, "LARGE", 1)
    monkeypatch.setattr(exports, "table", lambda study, name, **options: whole(study, "coders"))
    assert download() == here
    assert here.count(b"\n") > 3


@pytest.mark.sqlite
def test_a_download_whose_process_fails_does_not_pass_for_whole(study):
    gone = apart.Elsewhere(downloads.table_by_id, study_id=0, name="labels")
    with pytest.raises(RuntimeError, match=r"An export ended early .*does not exist"):
        list(gone.chunks(".csv"))


def test_connections_are_kept_open_only_while_they_are_few(monkeypatch):
    def hello(environment, start):
        start("200 OK", [("Content-Length", "2")])
        return [b"hi"]

    monkeypatch.setattr(connections, "KEPT_OPEN", 5)
    server = create_server(hello, host="127.0.0.1", port=0, threads=1)
    server.channel_class = connections.Channel
    threading.Thread(target=server.run, daemon=True).start()
    closed = []
    with ExitStack() as stack:
        stack.callback(server.trigger.pull_trigger, lambda: wasyncore.close_all(server._map))
        for _ in range(6):
            client = HTTPConnection("127.0.0.1", int(server.effective_port))
            stack.enter_context(closing(client)).request("GET", "/")
            response = client.getresponse()
            assert response.read() == b"hi"
            closed.append(response.will_close)
    assert closed == [False] * 3 + [True] * 3  # The server's own two sockets count.
