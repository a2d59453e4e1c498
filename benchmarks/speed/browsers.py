"""Coders who make the real page's requests. A bare client leaves the CPU to the server."""

import json
import random
import re
import secrets
import time
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlencode, urlsplit


class Browser:
    """One connection, kept open if the server allows, with cookies and redirects."""

    def __init__(self, address: str) -> None:
        self.connection = HTTPConnection(urlsplit(address).netloc, timeout=120)
        self.cookies: dict[str, str] = {}

    def get(self, path: str) -> bytes:
        return self._ask("GET", path, None, {})

    def post_form(self, path: str, **fields: str) -> bytes:
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        return self._ask("POST", path, urlencode(fields).encode(), kind)

    def post_json(self, path: str, body: object, headers: dict[str, str] | None = None) -> bytes:
        kind = {"Content-Type": "application/json", **(headers or {})}
        return self._ask("POST", path, json.dumps(body).encode(), kind)

    def _ask(self, method: str, path: str, body: bytes | None, headers: dict[str, str]) -> bytes:
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        reused = self.connection.sock is not None
        try:
            self.connection.request(method, path, body, {**headers, "Cookie": cookies})
            response = self.connection.getresponse()
        except (ConnectionResetError, BrokenPipeError):
            self.connection.close()
            if not reused:
                raise
            return self._ask(method, path, body, headers)  # As browsers do, if it had timed out.
        content = response.read()
        for cookie in response.headers.get_all("Set-Cookie", ()):
            name, _, value = cookie.partition(";")[0].partition("=")
            self.cookies[name] = value
        if response.status in (302, 303):
            return self.get(
                urlsplit(response.headers["Location"])._replace(scheme="", netloc="").geturl()
            )
        if response.status != 200:
            raise RuntimeError(f"{method} was answered with {response.status}: {content[:200]!r}")
        return content


class Coder:
    """Arrives, consents and passes the check as a person does."""

    def __init__(self, address: str, arrival: str) -> None:
        self.browser = Browser(address)
        self.path = re.findall('data-person="(.*?)"', self.browser.get(arrival).decode())[0]
        for action in ("consent", "skip-demographics", "start"):
            self._post_form(action)
        self.waits: list[float] = []

    def _post_form(self, action: str, **fields: str) -> None:
        page = self.browser.post_form(self.path, _action=action, **fields).decode()
        dealt = re.search(r'"tasks": (\[.*?\])', page)
        self.tasks = json.loads(dealt[1]) if dealt else []

    def label(self) -> None:
        gender, age = random.choice(["female", "male"]), str(random.randint(1, 7))
        submission: dict[str, Any] = {
            "task": self.tasks[0],
            "action": "answer",
            "correcting": False,
            "milliseconds": 2500,
            "answers": {"has_face": "yes", "drawing": "no", "gender": gender, "age_bin": age},
            "request": secrets.token_hex(16),
        }
        start = time.perf_counter()
        desk = json.loads(self.browser.post_json(f"{self.path}answers", submission))
        self.waits.append(time.perf_counter() - start)
        self.tasks = desk["tasks"]
        if desk["step"] == "check":
            self.browser.get(self.path)
            self._post_form("check", index="0", answer="up")

    def look(self) -> None:
        """The page loads a face's picture as soon as it is dealt."""
        self.browser.get(f"{self.path}faces/{self.tasks[-1]}.jpg")

    def label_and_look(self) -> None:
        self.label()
        self.look()
