"""One simulated person's path through the pages that every study has."""

import random
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from typing import Any

import httpx

from crowd.studies.schema import Check, StudyDocument
from foundation import http
from foundation.errors import UserError

POLL_SECONDS = 1.0
RETRIES = http.RetryPolicy(
    max_tries=4, max_rate_limited_tries=inf, first_delay=0.15, max_retry_after=inf
)
OUTCOMES = {
    "withdrawn": "were erased",
    "no_work": "found no work",
    "not_open": "found it closed",
    "ended": "were excluded",
}


@dataclass
class Visit:
    client: httpx.Client
    document: StudyDocument
    random: random.Random
    fails_check: bool
    leaves: bool
    patience: float
    """How long they wait for work, in seconds."""
    path: str = ""
    work_done: int = 0
    failed: bool = False
    pictures: list[int] = field(default_factory=list)
    """The pictures that they have not uploaded yet."""

    def send(self, method: str, path: str, **content: Any) -> httpx.Response:
        """Every request to a study's pages is safe to repeat."""

        def attempt() -> httpx.Response:
            try:
                response = self.client.request(method, path, **content)
            except httpx.TransportError as error:
                cause = str(error) or type(error).__name__
                message = f"The server at {self.client.base_url} does not answer ({cause})."
                raise http.RetryableError(message) from None
            if response.status_code == 429:
                wait = http.parse_retry_after(response.headers) or 1
                raise http.RetryableError("It is busy.", retry_after=wait, is_rate_limit=True)
            return response

        return http.with_retries(attempt, RETRIES)

    def expect(self, method: str, path: str, **content: Any) -> httpx.Response:
        response = self.send(method, path, **content)
        if response.status_code == 404 and not self.path:
            raise UserError(f"The server at {self.client.base_url} does not have this study.")
        if response.status_code != 200:
            raise UserError(f"The server answered a simulated person with {response.status_code}.")
        return response

    def check_answer(self, check: Check) -> str:
        self.failed = self.fails_check
        wrong = [value for value in check.values if value not in check.passing]
        return self.random.choice(wrong) if self.fails_check else check.correct

    def post_form(self, action: str, /, **fields: Any) -> str:
        return self.expect("POST", self.path, data={"_action": action, **fields}).text


Work = Callable[[Visit, str], bool]
"""Does the work on a page. False if the person drops out."""


def run(visit: Visit, arrival: str, work: Work) -> str:
    """Returns how the visit ended."""
    html = visit.expect("GET", arrival).text
    gives_up_at = time.monotonic() + visit.patience
    while True:
        visit.path = attribute(html, "data-person") or visit.path
        match page := attribute(html, "data-page"):
            case "consent":
                html = visit.post_form("consent")
            case "already_used" if who := attribute(html, 'name="who" value'):
                html = visit.expect("POST", arrival, data={"who": who}).text
            case "demographics":
                questions = visit.document.demographics.questions
                answers = {
                    question.key: visit.random.choice(question.values) for question in questions
                }
                html = visit.post_form("demographics", **answers)
            case "instructions":
                html = visit.post_form("start")
            case "check":
                index = int(attribute(html, "data-check"))
                answer = visit.check_answer(visit.document.attention.checks[index])
                html = visit.post_form("check", index=index, answer=answer)
            case "wait":
                if time.monotonic() > gives_up_at:
                    return "gave up waiting"
                time.sleep(POLL_SECONDS * (0.5 + random.random()))
                html = visit.expect("GET", visit.path).text
            case "work":
                if not work(visit, html):
                    return "dropped out"
                # Finishing is rejected unless the work is done, and then shows what is next.
                html = visit.post_form("finish")
            case "finished":
                return "failed the check" if visit.failed else "finished"
            case _ if page in OUTCOMES:
                return OUTCOMES[page]
            case _:
                raise UserError(f"{visit.client.base_url} did not answer with a study's page.")


def attribute(html: str, name: str) -> str:
    found = re.search(f'{name}="([^"]*)"', html)
    return found[1] if found else ""
