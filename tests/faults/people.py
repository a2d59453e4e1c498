"""Simulated people who, like the real pages, send a request until the server takes it.

Each writes down what was acknowledged, from their own side of the connection.
"""

import hashlib
import random
import re
import threading
import time
from dataclasses import dataclass, field

import httpx

from facetally.simulation.visit import Visit

PAUSE_SECONDS = 0.15
PATIENCE_SECONDS = 180
LOST_REPLIES = 0.1
"""This share of answers is sent twice, as by a page that never got the first reply."""


class Line:
    """The way to a site. Any of its web servers may take a request."""

    def __init__(self, site):
        self.addresses = [web.address for web in site.webs]
        self.client = httpx.Client(timeout=60, trust_env=False, verify=False)
        self.failures = 0
        self.closed = threading.Event()

    def once(self, method, path, **content):
        """None if the server could not take it."""
        try:
            response = self.client.request(method, random.choice(self.addresses) + path, **content)
        except httpx.TransportError:
            response = None
        if response is None or response.is_server_error:
            self.failures += 1
            return None
        return response

    def insist(self, method, path, **content):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (response := self.once(method, path, **content)) is None:
            assert time.monotonic() < deadline, f"The server never took {method} {path}"
            assert not self.closed.wait(0.3), "The run is over."
        return response


@dataclass
class Diary:
    """What one person was told is saved."""

    study: str
    recruiter_id: str
    labels: list = field(default_factory=list)
    """The picture's hash, and the answers."""
    steps: dict = field(default_factory=dict)
    """Answers, by position."""
    uploads: list = field(default_factory=list)
    code: str = ""


class PatientVisit(Visit):
    diary: Diary
    picture = ""

    def send(self, method, path, **content):
        time.sleep(self.random.uniform(0, PAUSE_SECONDS))
        response = self.client.insist(method, path, **content)
        if path.endswith(("/answers", "/step", "/uploads")):
            self._note(path, content, response)
            if self.random.random() < LOST_REPLIES:
                response = self.client.insist(method, path, **content)
        elif path.endswith(".jpg"):
            self.picture = hashlib.sha256(response.content).hexdigest()
        while response.is_redirect:
            response = self.client.insist("GET", response.headers["Location"])
        if code := re.search(rb'id="code">(.*?)<', response.content):
            self.diary.code = code[1].decode()
        return response

    def _note(self, path, content, response):
        # No fault is a reason to refuse an answer, since the page would then give it up.
        assert response.status_code in (200, 302), response.text
        if path.endswith("/answers"):
            self.diary.labels.append((self.picture, content["json"]["answers"]))
        elif path.endswith("/uploads"):
            self.diary.uploads.append(content["files"]["file"][1])
        else:
            assert not response.headers["Location"].endswith("?old")
            answers = {name.removeprefix("q-"): one for name, one in content["data"].items()}
            self.diary.steps[answers.pop("position")] = answers
