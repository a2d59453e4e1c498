"""A web on the loopback: images, and search services that answer as SearXNG, SerpApi and Commons.

with web.serving(settings) as site:
    site.results["nurse"] = [site.put("a.jpg", content), site.url("gone.jpg")]
    command("search", "run", "jobs", "first")
"""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

KEY = "test-key-of-the-local-search"
SEARXNG_ENGINES = [f"{name} images" for name in ("google", "bing", "baidu", "yandex")]


class Asked(NamedTuple):
    path: str
    parameters: dict
    headers: dict
    at: float


class Site(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        """By path: bytes, or a function that is given the handler and answers by itself."""
        self.results = {}
        """Image URLs in order of rank, by (query, engine) or by query."""
        self.faults = {}
        """By path: answers to give first, each as (status, body, headers)."""
        self.page_size = 10
        self.engines = list(SEARXNG_ENGINES)
        self.asked = []

    @property
    def environment(self):
        """For a command in another process."""
        return {f"FACETALLY_{name}": str(value) for name, value in self.settings.items()} | {
            "FACETALLY_SERPAPI_KEY": KEY
        }

    @property
    def settings(self):
        return {
            "SEARXNG_URL": self.address,
            "SERPAPI_URL": self.address,
            "COMMONS_API": f"{self.address}/w/api.php",
            "ALLOW_ADDRESSES": "127.0.0.1",
            "HOST_DELAY": 0,
        }

    def url(self, name):
        return f"{self.address}/{name}"

    def put(self, name, content):
        self.files[f"/{name}"] = content
        return self.url(name)

    def requests(self, path):
        return [one for one in self.asked if one.path == path]

    def handle_error(self, request, client_address):
        """A client that gives up on a download is no error."""

    def _found(self, query, engine, start):
        urls = self.results.get((query, engine), self.results.get(query, []))
        return list(enumerate(urls, 1))[start : start + self.page_size]

    def searxng(self, asked):
        if asked.get("format") != "json":
            return 403, b"Forbidden"
        # An engine that it lacks is ignored, and the default ones answer.
        engine = asked["engines"] if asked["engines"] in self.engines else "duckduckgo"
        start = (int(asked["pageno"]) - 1) * self.page_size
        results = [
            {
                "url": f"{self.address}/page/{rank}",
                "img_src": url,
                "thumbnail_src": f"{url}?small",
                "title": f"Result {rank}",
                "engines": [engine],
                "positions": [rank - start],
            }
            for rank, url in self._found(asked["q"], asked["engines"].split()[0], start)
        ]
        # It regroups its results, so their order is not the engine's.
        return 200, {"results": results[::-1], "unresponsive_engines": []}

    def serpapi(self, asked):
        if asked.get("api_key") != KEY:
            return 401, {"error": f"Invalid API key {asked.get('api_key')}."}
        engine = asked["engine"].removesuffix("_images")
        query = asked["text" if engine == "yandex" else "q"]
        page = int(asked.get("p" if engine == "yandex" else "ijn", 0))
        start = int(asked["first"]) - 1 if engine == "bing" else page * self.page_size
        body = {"search_metadata": {"status": "Success"}}
        if not (found := self._found(query, engine, start)):
            return 200, body | {"error": "The engine hasn't returned any results for this query."}
        page_key = "source" if engine == "bing" else "link"
        results = [
            {"position": rank, "original": url, page_key: f"{self.address}/page/{rank}"}
            for rank, url in found
        ]
        return 200, body | {"images_results": results}

    def commons(self, asked):
        start, query = int(asked.get("gsroffset", 0)), asked["gsrsearch"].partition(" filetype")[0]
        pages = {
            str(1000 - rank): {
                "index": rank,
                "title": f"File:{rank}.jpg",
                "imageinfo": [{"thumburl": url, "descriptionurl": f"{self.address}/page/{rank}"}],
            }
            for rank, url in reversed(self._found(query, "commons", start))
        }
        body = {"query": {"pages": pages}} if pages else {"batchcomplete": ""}
        if self._found(query, "commons", start + self.page_size):
            body["continue"] = {"gsroffset": start + self.page_size, "continue": "gsroffset||"}
        return 200, body


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site, parts = self.server, urlsplit(self.path)
        path, parameters = unquote(parts.path), dict(parse_qsl(parts.query))
        site.asked.append(Asked(path, parameters, dict(self.headers), time.time()))
        services = {
            "/search": site.searxng,
            "/search.json": site.serpapi,
            "/w/api.php": site.commons,
        }
        if site.faults.get(path):
            self.answer(*site.faults[path].pop(0))
        elif path in services:
            self.answer(*services[path](parameters))
        elif callable(file := site.files.get(path)):
            file(self)
        else:
            self.answer(*((404, b"Not here") if file is None else (200, file)))

    def answer(self, status, body=b"", headers=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        """Tests read `asked`."""


@contextmanager
def serving(settings=None, tls=None):
    """Given pytest-django's `settings`, it points them at the site. `tls` is an SSLContext."""
    with Site() as site:
        if tls:
            site.socket = tls.wrap_socket(site.socket, server_side=True)
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        for name, value in site.settings.items() if settings else ():
            setattr(settings, name, value)
        try:
            yield site
        finally:
            site.shutdown()
