from pydantic import Field

from analysis.datasets.labour.options import IMAGE_ROLES, LabourOptions
from analysis.interface import LABELLING, STATUS_SURVEY, Kind, Role, Source, StudyOrFile

SURVEY_ROLES = {
    "rater": Role(
        "who rated the occupation",
        ["participant", "prolific_id", "rater", "rater_id", "respondent", "participant_id"],
    ),
    "social_status": Role("the rating of social status", ["social_status", "status_rating"]),
    "prestige": Role("the rating of prestige", ["prestige", "prestige_rating"]),
    "ladder": Role("the rung of the ladder", ["ladder", "rung"]),
    "construct": Role(
        "the question, in a table with one row per answer", ["construct", "question"]
    ),
    "measurement": Role(
        "the rating, in a table with one row per answer",
        ["measurement", "rating", "answer", "value", "score"],
    ),
}


class StatusOptions(LabourOptions):
    ages: StudyOrFile | None = Field(
        default=None,
        title="Age gaps",
        description="A labelling study, a table of labels, or a table of category and age_gap.",
    )
    prestige: Source | None = Field(
        default=None,
        title="Prestige ratings",
        description="The Occupational Prestige Ratings, or a table of occupation and prestige.",
    )
    reliability: float | None = Field(
        default=None,
        ge=0.1,
        le=1,
        description="The known reliability of status or prestige scores that come without their "
        "raters' own ratings. The slope is corrected for it.",
    )


KIND = Kind(
    title="Status",
    purpose="Occupations' status, and whether the age gap is wider where status or pay is higher.",
    roles={**IMAGE_ROLES, **SURVEY_ROLES},
    reads="labels",
    options=StatusOptions,
    studies={STATUS_SURVEY: "trials", LABELLING: "labels"},
    automatic=[STATUS_SURVEY],
    order=50,
)
