"""Check with Prolific that a link's submission is real. Only a definite no rejects anyone."""

import logging
import time
from typing import Any
from urllib.parse import quote

from crowd.models import Study
from crowd.participants.ids import id_key
from crowd.recruiters.base import Arrival
from crowd.recruiters.prolific import client, recruitments
from crowd.recruiters.prolific.models import Recruitment, Submission
from foundation.errors import UserError

TIMEOUT_SECONDS = 3.0
BACKOFF_SECONDS = 30.0
"""Checks are skipped for this long after a failure, so that waiting cannot exhaust the threads."""
GO_BACK = "Go back to Prolific, and open the study from there."

logger = logging.getLogger(__name__)
skip_until = 0.0


def verify(study: Study, arrival: Arrival, **signal: Any) -> bool:
    """Whether Prolific confirmed it. False lets the arrival in unchecked."""
    global skip_until
    published = study.recruitments.exclude(status=Recruitment.DRAFT)
    if not client.has_token() or time.monotonic() < skip_until:
        return False
    if not (known := set(published.values_list("prolific_id", flat=True))):
        return False
    try:
        submission = _fetch("submissions", id_key(arrival.submission_id))
        cause = _reason_to_reject(study, arrival, submission, known)
    except UserError as error:
        logger.warning("An arrival was let in unchecked. %s", error)
        skip_until = time.monotonic() + BACKOFF_SECONDS
        return False
    if cause:
        raise UserError(f"{cause} {GO_BACK}")
    return bool(submission and submission.get("participant"))


def _reason_to_reject(
    study: Study, arrival: Arrival, submission: dict[str, Any] | None, known: set[str]
) -> str:
    if submission is None:
        return "Prolific does not know the submission in this link."
    participant = submission.get("participant") or arrival.recruiter_id
    if id_key(participant) != id_key(arrival.recruiter_id):
        return "The submission in this link is another participant's."
    studies = [submission[key] for key in ("parent_study_id", "study_id") if submission.get(key)]
    # A top-up that was published on Prolific's site may not be attached yet.
    is_ours = not studies or not known.isdisjoint(studies)
    if not (is_ours or recruitments.leads_to(_fetch("studies", studies[0]) or {}, study)):
        return "The submission in this link is for another study."
    if submission.get("status") in Submission.GIVEN_UP:
        return "This submission was returned, or has timed out."
    return ""


def _fetch(kind: str, prolific_id: str) -> dict[str, Any] | None:
    if not prolific_id.isalnum():
        return None
    try:
        found = client.call_once("GET", f"/{kind}/{quote(prolific_id)}/", timeout=TIMEOUT_SECONDS)
    except client.RefusedError as error:
        if error.status in (400, 404):
            return None
        raise
    return found if isinstance(found, dict) else {}
