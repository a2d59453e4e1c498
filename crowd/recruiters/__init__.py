"""Where a study's people come from."""

from typing import TYPE_CHECKING

from django.http import HttpRequest

from crowd.recruiters.base import Codes, Recruiter
from crowd.recruiters.links import OpenLink, PersonalLinks
from crowd.recruiters.prolific.arrival import Prolific
from crowd.recruiters.sites import Connect, General, Sona
from foundation.web.links import absolute_url

if TYPE_CHECKING:
    from crowd.models import Study

BY_NAME: dict[str, Recruiter] = {
    "open": OpenLink(),
    "links": PersonalLinks(),
    "prolific": Prolific(),
    "general": General(),
    "connect": Connect(),
    "sona": Sona(),
}


def get_recruiter(study: "Study", *, simulated: bool = False) -> Recruiter:
    """Simulated people come from no site, and are never sent to one."""
    return BY_NAME["open" if simulated else study.document.recruiting.recruiter]


def get_codes(study: "Study") -> Codes:
    return get_recruiter(study).codes(study)


def arrival_url(study: "Study", request: HttpRequest | None = None) -> str:
    """The link to give the recruiting site, with its placeholders."""
    query = get_recruiter(study).query(study)
    return absolute_url(study.arrival_path, request) + (f"?{query}" if query else "")
