"""CloudResearch Connect, which adds its parameters to the link by itself."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from crowd.recruiters.base import Arrival, Outcome, read_id
from crowd.recruiters.general import General

if TYPE_CHECKING:
    from crowd.models import Study


class Connect(General):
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
