"""SONA, which grants credit when the person's browser opens its completion URL."""

from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urlsplit

from crowd.recruiters.base import Arrival, Outcome, read_id
from crowd.recruiters.general import General

if TYPE_CHECKING:
    from crowd.models import Study

SURVEY_CODE = "survey_code"


class Sona(General):
    title = "SONA"
    has_secret_submissions = False  # A survey code is a short number.

    def read(self, study: "Study", query: Mapping[str, str]) -> Arrival:
        code = read_id(query, study.document.recruiting.id_parameter)
        return Arrival(code, submission_id=code)

    def query(self, study: "Study") -> str:
        return f"{study.document.recruiting.id_parameter}=%SURVEY_CODE%"

    def url_template(self, study: "Study", outcome: Outcome) -> str:
        """The URL is pasted from SONA, with an arbitrary placeholder for the survey code."""
        url = super().url_template(study, outcome)
        parts = urlsplit(url)
        if "credit_token" not in parse_qs(parts.query):
            return url
        kept = [pair for pair in parts.query.split("&") if pair.partition("=")[0] != SURVEY_CODE]
        return parts._replace(query="&".join([*kept, f"{SURVEY_CODE}={{id}}"])).geturl()

    def problems(self, study: "Study") -> list[str]:
        given = parse_qs(urlsplit(study.document.recruiting.finished_url).query)
        if {"experiment_id", "credit_token"} <= set(given):
            return []
        return [
            "SONA needs its client-side completion URL, which contains experiment_id and "
            f"credit_token. Copy it into {study.document.mention('recruiting.finished_url')}."
        ]
