"""Recruiting sites that put an id in the link, and take people back at a return URL."""

from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, quote, urlsplit

from crowd.recruiters.base import Arrival, Outcome, Recruiter, read_id

if TYPE_CHECKING:
    from crowd.models import Person, Study

SURVEY_CODE = "survey_code"


class General(Recruiter):
    title = "the site that sent you"

    def read(self, study: "Study", query: Mapping[str, str]) -> Arrival:
        return Arrival(read_id(query, study.document.recruiting.id_parameter))

    def query(self, study: "Study") -> str:
        settings = study.document.recruiting
        return f"{settings.id_parameter}={settings.id_placeholder}" * bool(settings.id_placeholder)

    def exit_url(self, study: "Study", outcome: Outcome, code: str, person: "Person | None") -> str:
        url = self.url_template(study, outcome)
        # A withdrawal erases the id, and leaves that of the submission.
        known_as = (person.recruiter_id or person.submission_id) if person else ""
        for placeholder, value in (("{id}", known_as), ("{code}", code)):
            if placeholder in url and not value:
                return ""
            url = url.replace(placeholder, quote(value, safe=""))
        return url

    def url_template(self, study: "Study", outcome: Outcome) -> str:
        """Without its own return URL, a failed check does not cost payment or credit."""
        settings = study.document.recruiting
        fallback = settings.finished_url if outcome == Outcome.FAILED_CHECK else ""
        return str(getattr(settings, f"{outcome}_url")) or fallback


class Connect(General):
    """CloudResearch Connect, which adds its parameters to the link by itself."""

    title = "Connect"

    def read(self, study: "Study", query: Mapping[str, str]) -> Arrival:
        if not (participant := read_id(query, "participantId")):
            return Arrival()
        return Arrival(participant, read_id(query, "assignmentId"), read_id(query, "projectId"))

    def query(self, study: "Study") -> str:
        return ""

    def url_template(self, study: "Study", outcome: Outcome) -> str:
        """Connect forbids sending a failed check to the completion URL."""
        return str(getattr(study.document.recruiting, f"{outcome}_url"))

    def problems(self, study: "Study") -> list[str]:
        document, found = study.document, []
        if not (document.recruiting.finished_url or document.completion.success_code):
            found.append(
                "Connect needs a way to know who finished. Copy its redirect URL into "
                f"{document.mention('recruiting.finished_url')}, or its code into "
                f"{document.mention('completion.success_code')}."
            )
        has_a_way_back = document.recruiting.failed_check_url or document.completion.failed_code
        if document.most_checks() and not has_a_way_back:
            found.append(
                "Connect takes failed checks at a separate URL. Copy the one under its "
                f"Partial Completes into {document.mention('recruiting.failed_check_url')}."
            )
        return found


class Sona(General):
    """SONA, which grants credit when the person's browser opens its completion URL."""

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
