"""One link for everyone. An id in it is used, but none is needed."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from crowd.recruiters.base import Arrival, Recruiter, read_id

if TYPE_CHECKING:
    from crowd.models import Study

ID_PARAMETERS = ("id", "PROLIFIC_PID", "participantId")


class OpenLink(Recruiter):
    title = "an open link"
    is_a_site = False
    needs_id = False

    def read(self, study: "Study", query: Mapping[str, str]) -> Arrival:
        return Arrival(next(filter(None, (read_id(query, name) for name in ID_PARAMETERS)), ""))
