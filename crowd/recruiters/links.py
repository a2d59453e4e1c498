"""A lab's own people, each with a secret link. `crowd.participants.personal_links` makes them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from crowd.recruiters.base import ID, Arrival, Recruiter
from foundation.errors import UserError

if TYPE_CHECKING:
    from crowd.models import Study

KEY_PARAMETER = "key"


class PersonalLinks(Recruiter):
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
