"""What keeps a crowd's answers quick. `python -m benchmarks.speed load` times it."""

import threading
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import pytest
from django.urls import reverse
from waitress import wasyncore
from waitress.server import create_server

from corpus import tables as corpus_exports
from corpus.models import Face
from corpus.moderation.erasure import erase_images
from facetally import connections
from foundation.errors import UserError
from tests.support.labelling import Coder, labelled_study, make_study


@pytest.fixture
def study(db):
    return labelled_study()


def test_a_face_erased_as_an_export_begins_never_takes_the_next_ones_origin(study):
    first = Face.objects.earliest("pk")
    erase_images([first.image_id])
    with pytest.raises(UserError, match="erased while this table was being read"):
        corpus_exports.origin_finder(first.collection_id)(first.pk)


@contextmanager
def serving(application):
    """Yields what opens a connection to it."""
    server = create_server(application, host="127.0.0.1", port=0, threads=1)
    connections.limit_accepting(server, one_writer=True)
    threading.Thread(target=server.run, daemon=True).start()
    with ExitStack() as stack:
        stack.callback(server.trigger.pull_trigger, lambda: wasyncore.close_all(server._map))
        address = ("127.0.0.1", int(server.effective_port))
        yield lambda: stack.enter_context(closing(HTTPConnection(*address, timeout=30)))


def test_connections_are_kept_open_only_while_they_are_few(monkeypatch):
    def hello(environment, start):
        start("200 OK", [("Content-Length", "2")])
        return [b"hi"]

    monkeypatch.setattr(connections, "MAX_KEPT_OPEN", 5)
    closed = []
    with serving(hello) as connect:
        for _ in range(6):
            (client := connect()).request("GET", "/")
            response = client.getresponse()
            assert response.read() == b"hi"
            closed.append(response.will_close)
    assert closed == [False] * 3 + [True] * 3  # The server's own two sockets count.


def test_a_long_reply_starts_before_it_is_whole_and_outlasts_full_buffers():
    begun, part = threading.Event(), bytes(connections.SENT_AT_ONCE)

    def long(environment, start):
        start("200 OK", [])
        yield part
        assert begun.wait(30)
        yield from [part] * 500
        yield b"end"

    with serving(long) as connect:
        (client := connect()).request("GET", "/")
        response = client.getresponse()
        begun.set()
        assert response.read() == part * 501 + b"end"


def test_an_answer_is_taken_while_every_other_thread_is_busy():
    busy, answered = threading.Event(), threading.Event()

    def site(environment, start):
        if environment["PATH_INFO"] == "/download":
            busy.set()
            answered.wait(60)
        start("200 OK", [("Content-Length", "2")])
        return [b"ok"]

    with serving(site) as connect:
        (researcher := connect()).request("GET", "/download")
        assert busy.wait(30)
        (coder := connect()).request("POST", reverse("answer", args=["token"]))
        assert coder.getresponse().read() == b"ok"
        answered.set()
        assert researcher.getresponse().read() == b"ok"


def test_the_short_cut_keeps_the_headers_and_the_check_of_the_host(db, client):
    coder = Coder(make_study(files=True))
    picture = reverse("task-crop", args=[coder.person.token, coder.desk.tasks[0]])
    response = client.get(picture)
    assert not hasattr(response.wsgi_request, "session")
    assert int(response["Content-Length"]) == len(response.content) > 0
    assert {"Content-Security-Policy", "X-Frame-Options", "X-Content-Type-Options"} <= set(
        response.headers
    )
    assert client.get(picture, HTTP_HOST="another.example").status_code == 400
