"""The interface of a recruiter: how its people arrive, and how they return to it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from foundation.errors import UserError

if TYPE_CHECKING:
    from crowd.models import Person, Study

ID = re.compile(r"[\w.@+-][\w.@+ -]{0,99}")


class Outcome(StrEnum):
    FINISHED = "finished"
    NO_CONSENT = "no_consent"
    FAILED_CHECK = "failed_check"
    NO_WORK = "no_work"


class Codes(NamedTuple):
    """One completion code per outcome. Empty where the study has no fixed one."""

    finished: str
    no_consent: str
    failed_check: str
    no_work: str

    def for_outcome(self, outcome: Outcome) -> str:
        return str(getattr(self, outcome))


class Arrival(NamedTuple):
    """The ids in the link that a person opened."""

    recruiter_id: str = ""
    submission_id: str = ""
    recruitment_id: str = ""
    """The recruiting site's own id for the study."""


class Recruiter(ABC):
    title: str
    """As it appears in "Return to …"."""
    is_a_site = True
    """It recruits members of the public, and expects them to be sent back."""
    needs_id = True
    has_secret_links = False
    """Its links contain a secret, so nobody else can have typed the id that it reads."""
    has_secret_submissions = True
    """Nobody can guess another person's submission id."""

    @abstractmethod
    def read(self, study: "Study", query: Mapping[str, str]) -> Arrival:
        """Empty if the link names nobody. UserError if what it names cannot be used."""

    def proves_id(self, person: "Person", *submission_ids: str) -> bool:
        """Whether someone who arrived with one of these submissions is certainly this person."""
        return self.has_secret_links or (
            self.has_secret_submissions
            and any(map(person.is_proven_by, filter(None, submission_ids)))
        )

    def query(self, study: "Study") -> str:
        """What follows the study's link, with the site's placeholders."""
        return ""

    def codes(self, study: "Study") -> Codes:
        given = study.document.completion
        return Codes(
            given.success_code, given.no_consent_code, given.failed_code, given.no_work_code
        )

    def exit_url(self, study: "Study", outcome: Outcome, code: str, person: "Person | None") -> str:
        return ""

    def problems(self, study: "Study") -> list[str]:
        """What the document lacks for this recruiter."""
        return []


def read_id(query: Mapping[str, str], parameter: str, *, required: bool = False) -> str:
    value = query.get(parameter, "").strip()
    if (value or required) and not ID.fullmatch(value):
        raise UserError(
            f"The {parameter} in this link was not filled in, or is not an id. "
            "Go back to the site that sent you, and open the study from there."
        )
    return value
