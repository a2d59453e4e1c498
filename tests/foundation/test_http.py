import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from foundation import http
from foundation.http import PermanentError, RetryableError, RetryPolicy

POLICY = RetryPolicy(max_tries=3, max_rate_limited_tries=5, first_delay=1, max_retry_after=120)
ROOT = Path(http.__file__).parent.parent
PACKAGES = "foundation crowd corpus annotation experiments audits analysis facetally"
OWN_HTTP = re.compile(
    r"httpx\.(Client|AsyncClient|get|post|put|patch|delete|head|request|stream)\("
    r"|ConnectionPool\(|from httpx import|urllib\.request|http\.client|^\s*import requests"
    r"|(?i:[\"']retry-after(-ms)?[\"'])(?!\] = )",
    re.M,
)


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers["User-Agent"]))
        self.send_response(302 if self.path == "/moved" else 200)
        self.send_header("Location", "/target")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    """It is also the environment's proxy. A proxied request shows a whole URL as its path."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("http_proxy", server.url)
        monkeypatch.setenv("no_proxy", "")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def delays(monkeypatch):
    delays = []
    monkeypatch.setattr(http.time, "sleep", delays.append)
    return delays


def fail_with(*errors):
    remaining = list(errors)

    def attempt():
        if remaining:
            raise remaining.pop(0)
        return "done"

    return attempt


def test_no_other_module_builds_a_client_or_reads_retry_after():
    sources = (path for package in PACKAGES.split() for path in (ROOT / package).rglob("*.py"))
    users = [path for path in sources if OWN_HTTP.search(path.read_text("utf-8"))]
    assert users == [Path(http.__file__)]


def test_requests_name_the_product_and_its_operator(server, settings):
    settings.CONTACT = "lab@example.org"
    with http.create_client(server.url, timeout=5) as client:
        client.get("/")
    assert re.fullmatch(r"Facetally/\S+ \(lab@example.org\)", server.requests[0][1])


@pytest.mark.parametrize(
    ("options", "paths"), [({}, ["/moved"]), ({"follow_redirects": True}, ["/moved", "/target"])]
)
def test_redirects_are_followed_only_on_request(server, options, paths):
    with http.create_client(server.url, timeout=5, **options) as client:
        client.get("/moved")
    assert [path for path, _ in server.requests] == paths


def test_the_proxy_is_used_unless_it_is_turned_off_or_the_base_url_is_on_loopback(server):
    url = f"{server.url}/a"
    for options in ({}, {"use_proxy": False}, {"base_url": server.url}):
        with http.create_client(timeout=5, **options) as client:
            client.get(url)
    assert [path for path, _ in server.requests] == [url, "/a", "/a"]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "120"}, 120),
        ({"Retry-After": " 0.3 "}, 0.3),
        ({"Retry-After": "Fri, 25 Dec 2026 10:02:00 GMT"}, 120),
        ({"Retry-After": "Fri Dec 25 10:02:00 2026"}, 120),
        ({"Retry-After": "Fri, 25 Dec 2026 09:00:00 GMT"}, 0),
        ({"Retry-After": "-5"}, 0),
        ({"Retry-After": "inf"}, 7 * 86400),
        ({"Retry-After": "soon"}, None),
        ({"Retry-After": "nan"}, None),
        ({"Retry-After": "2", "Retry-After-Ms": "1500"}, 1.5),
        ({"Retry-After": "2", "Retry-After-Ms": "0"}, 2),
        ({}, None),
    ],
)
def test_retry_after_is_seconds_or_a_date(headers, seconds):
    headers = httpx.Headers({"Date": "Fri, 25 Dec 2026 10:00:00 GMT", **headers})
    assert http.parse_retry_after(headers) == seconds


def test_retries_back_off_and_count_rate_limits_separately(delays):
    failure = RetryableError("Down.")
    limit = RetryableError("Busy.", retry_after=7, is_rate_limit=True)
    assert http.with_retries(fail_with(failure, *[limit] * 4, failure), POLICY) == "done"
    assert delays == [pytest.approx(1, rel=0.25), 7, 7, 7, 7, pytest.approx(2, rel=0.25)]


@pytest.mark.parametrize(
    ("errors", "message"),
    [
        ([RetryableError("Down.")] * 3, "Down. It was tried 3 times."),
        ([RetryableError("Busy.", is_rate_limit=True)] * 5, "Busy. It was tried 5 times."),
        ([RetryableError("Busy.", retry_after=600)], "Busy. It asks for a wait of 10 minutes."),
    ],
)
def test_retries_give_up_and_say_why(delays, errors, message):
    with pytest.raises(PermanentError, match=message):
        http.with_retries(fail_with(*errors), POLICY)
    assert len(delays) == len(errors) - 1
