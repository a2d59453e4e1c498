"""Any site that puts an id in the link, and has its own return URL."""

from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import quote

from crowd.recruiters.base import Arrival, Outcome, Recruiter, read_id

if TYPE_CHECKING:
    from crowd.models import Person, Study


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
