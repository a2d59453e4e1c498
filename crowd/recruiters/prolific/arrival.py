"""Prolific's people: the parameters that they arrive with, and their way back."""

import hmac
from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from crowd.recruiters.base import Arrival, Codes, Outcome, Recruiter, read_id

if TYPE_CHECKING:
    from crowd.models import Person, Study

PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
EXIT_URL = "https://app.prolific.com/submissions/complete"


class Prolific(Recruiter):
    title = "Prolific"

    def read(self, study: "Study", query: Mapping[str, str]) -> Arrival:
        if not any(name in query for name in PARAMETERS):
            return Arrival()
        person, recruitment, submission = (
            read_id(query, name, required=True) for name in PARAMETERS
        )
        return Arrival(person, submission, recruitment)

    def query(self, study: "Study") -> str:
        return "&".join(f"{name}={{{{%{name}%}}}}" for name in PARAMETERS)

    def codes(self, study: "Study") -> Codes:
        """Prolific takes only fixed codes, so the study has its own where the document has none."""
        given = super().codes(study)
        return Codes(
            *(given.for_outcome(outcome) or _derive_code(study, outcome) for outcome in Outcome)
        )

    def exit_url(self, study: "Study", outcome: Outcome, code: str, person: "Person | None") -> str:
        return f"{EXIT_URL}?{urlencode({'cc': code})}"

    def problems(self, study: "Study") -> list[str]:
        settings, mention, found = study.document.recruiting, study.document.mention, []
        if not (settings.reward and settings.minutes):
            found.append(
                f"Prolific needs the payment and the duration. Set {mention('recruiting.reward')} "
                f"and {mention('recruiting.minutes')}."
            )
        if settings.currency not in ("USD", "GBP"):
            found.append(
                f"Prolific pays in USD or GBP. Set {mention('recruiting.currency')} to one of them."
            )
        return found


def _derive_code(study: "Study", outcome: Outcome) -> str:
    """Neither the link nor another of the codes gives it away."""
    return hmac.new(study.secret.encode(), outcome.encode(), "sha256").hexdigest()[:10].upper()
