"""Recruiting without a site: one link for everyone, or a secret link per person."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from crowd.recruiters.base import ID, Arrival, Recruiter, read_id
from foundation.errors import UserError

if TYPE_CHECKING:
    from crowd.models import Study

ID_PARAMETERS = ("id", "PROLIFIC_PID", "participantId")
KEY_PARAMETER = "key"


class OpenLink(Recruiter):
    """An id in the link is used, but none is needed."""

    title = "an open link"
    is_a_site = False
    needs_id = False

    def read(self, study: "Study", query: Mapping[str, str]) -> Arrival:
        return Arrival(next(filter(None, (read_id(query, name) for name in ID_PARAMETERS)), ""))


class PersonalLinks(Recruiter):
    """For a lab's own people. `crowd.participants.personal_links` creates the links."""

    title = "personal links"
    is_a_site = False
    has_secret_links = True

    def read(self, study: "Study", query: Mapping[str, str]) -> Arrival:
        if not (key := query.get(KEY_PARAMETER, "").strip()):
            return Arrival()
        if ID.fullmatch(key) and (link := study.personal_links.filter(key=key).first()):
            return Arrival(link.name)
        raise UserError(
            "This personal link is incomplete, or is no longer in use. "
            "Copy the whole link from your invitation, or ask the researchers for it."
        )
