"""What is sent to Prolific to create a draft."""

import math
import re
from typing import Annotated, Any, Literal

from pydantic import Field

from crowd import recruiters
from crowd.models import Person, Study
from crowd.participants.ids import id_key
from crowd.recruiters.prolific import screeners
from crowd.recruiters.prolific.models import Recruitment
from crowd.studies import cost_estimates
from crowd.studies.schema import StudyDocument
from foundation.errors import UserError, suggest
from foundation.options import Input, Options
from foundation.options.messages import by_audience

MAX_PLACES = 1_000_000
Sample = Literal["us", "us-regions", "us-politics", "uk", "uk-regions", "uk-politics"]
SAMPLES = {
    "us": ("US_REP_SAMPLE", "US: age, sex and ethnicity"),
    "us-regions": ("US_REGIONAL_REP_SAMPLE", "US: age, sex and region"),
    "us-politics": ("REP_SAMPLE_US_ENGLISH_AGE_POLITICAL_AFFILIATION", "US: age, sex and politics"),
    "uk": ("UK_REP_SAMPLE", "UK: age, sex and ethnicity"),
    "uk-regions": ("UK_REGIONAL_REP_SAMPLE", "UK: age, sex and region"),
    "uk-politics": ("REP_SAMPLE_UK_ENGLISH_AGE_POLITICAL_AFFILIATION", "UK: age, sex and politics"),
}
PARTICIPANT_ID = re.compile(r"[0-9a-f]{24}")


class DraftOptions(Options):
    """The options of a draft. They are stored, so that the next draft can start from them."""

    places: int = Field(ge=1, le=MAX_PLACES, description="How many participants to recruit.")
    description: Annotated[str, Input("long_text")] = Field(
        default="", description="What people read on Prolific. The default is the consent text."
    )
    screeners: Annotated[list[str], Input(items="repeat", flag="--screener")] = Field(
        default=[],
        description="In Prolific's words: “Fluent languages: English; Spanish”, “Age: 18-65” or "
        "“Approval rate: 95+”. " + by_audience(command="Repeatable.", page="One per line."),
    )
    sample: Annotated[
        Sample | None, Input(choices={key: label for key, (_, label) in SAMPLES.items()})
    ] = Field(default=None, title="Representative sample")
    devices: Annotated[list[Literal["desktop", "tablet", "mobile"]], Input(items="spaces")] = [
        "desktop"
    ]
    time_limit: int | None = Field(
        default=None,
        ge=1,
        le=10**6,
        description="In minutes. The default is the shortest that Prolific allows.",
    )
    content_warning: Literal["sensitive", "explicit"] | None = Field(
        default=None,
        description="A study whose consent page has a warning is marked as at least sensitive.",
    )
    project: str = Field(
        default="", title="Project id on Prolific", description="The default is the account's own."
    )
    leave_out: Annotated[list[str], Input(items="spaces", metavar="STUDY")] = Field(
        default=[],
        title="Leave out the participants of",
        description="Other studies. This study's earlier participants are always left out.",
    )


def min_time_limit(minutes: float) -> int:
    return math.ceil(2 + 2 * minutes + 2 * math.sqrt(minutes))


def build_request(study: Study, options: DraftOptions, link: str) -> dict[str, Any]:
    document, expected = study.document, cost_estimates.Estimate(study)
    _check_options(options, expected)
    warning = options.content_warning or ("sensitive" if document.consent.content_warning else "")
    optional = {
        "maximum_allowed_time": options.time_limit,
        "content_warnings": [warning] if warning else None,
        "content_warning_details": document.consent.content_warning,
        "study_type": SAMPLES[options.sample][0] if options.sample else None,
        "project": options.project,
    }
    return {
        "name": document.title,
        "internal_name": f"{study.name} ({study.recruitments.count() + 1})",
        "description": options.description or document.consent.text,
        "external_study_url": link,
        "prolific_id_option": "url_parameters",
        "total_available_places": options.places,
        "estimated_completion_time": math.ceil(expected.minutes),
        "reward": expected.reward,
        "completion_codes": _completion_codes(study),
        "device_compatibility": options.devices,
        "filters": screeners.build_filters(options.screeners) + _blocklist_filters(study, options),
        **{key: value for key, value in optional.items() if value},
    }


def _check_options(options: DraftOptions, expected: cost_estimates.Estimate) -> None:
    if not expected.reward:
        reward = StudyDocument.mention("recruiting.reward")
        raise UserError(f"The study has no payment. Clone it, and set {reward}.")
    if not options.devices:
        raise UserError("Allow at least one kind of device.")
    shortest = min_time_limit(math.ceil(expected.minutes))
    if options.time_limit is not None and options.time_limit < shortest:
        raise UserError(
            f"For a study of {expected.minutes:g} minutes, Prolific's shortest time limit is "
            f"{shortest} minutes."
        )


def _completion_codes(study: Study) -> list[dict[str, Any]]:
    """None approves by itself, so that paying is always the researcher's confirmed decision."""
    codes, review = recruiters.get_codes(study), {"action": "MANUALLY_REVIEW"}

    def request_return(reason: str) -> dict[str, str]:
        return {"action": "REQUEST_RETURN", "return_reason": reason}

    return [
        {"code": code, "code_type": kind, "actions": [action]}
        for code, kind, action in [
            (codes.finished, "COMPLETED", review),
            (codes.failed_check, "FAILED_ATTENTION_CHECK", review),
            (codes.no_consent, "NO_CONSENT", request_return("You did not consent to take part.")),
            (codes.no_work, "OTHER", request_return("The study had no work left for you.")),
        ]
    ]


def _blocklist_filters(study: Study, options: DraftOptions) -> list[screeners.Filter]:
    """By study and by id, since a study may have recruited without being attached."""
    siblings = {sibling.name: sibling for sibling in Study.objects.filter(project=study.project)}
    for name in options.leave_out:
        if name not in siblings:
            raise UserError(f"This project has no study '{name}'. {suggest(name, siblings)}")
    studies = [study, *(siblings[name] for name in options.leave_out)]
    published = Recruitment.objects.filter(study__in=studies).exclude(status=Recruitment.DRAFT)
    people = Person.objects.filter(study__in=studies, simulated=False).exclude(number=None)
    ids = set(map(id_key, people.values_list("recruiter_id", flat=True)))
    lists = {
        "previous_studies_blocklist": list(published.values_list("prolific_id", flat=True)),
        "custom_blocklist": sorted(filter(PARTICIPANT_ID.fullmatch, ids)),
    }
    return [
        {"filter_id": key, "selected_values": ids_to_block}
        for key, ids_to_block in lists.items()
        if ids_to_block
    ]
