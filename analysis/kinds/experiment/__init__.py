from pydantic import Field

from analysis.datasets.roles import GenderCodes
from analysis.interface import IMAGE_SEARCH, STATUS_SURVEY, Column, InputOptions, Kind, Role, Source

DESIGNS = ["custom", IMAGE_SEARCH, "job-advert"]
ALL_DESIGNS = [*DESIGNS, STATUS_SURVEY]
"""The experiments app's presets. The library may not import that app, so a test compares them."""


class ExperimentOptions(InputOptions):
    outcomes: list[Column] = Field(
        default=[], description="The answers to compare. By default, all that the arms share."
    )
    primary: Column | None = Field(
        default=None,
        description="The outcome that was chosen beforehand as the main one. It is the headline.",
    )
    control: str | None = Field(
        default=None, description="The arm that the others are compared with."
    )
    participants: Source | None = Field(
        default=None, description="A table with one row per randomised participant, and their arm."
    )
    randomised: list[str] = Field(
        default=[],
        description="Instead of that table: how many were randomised to each arm, as in image=250.",
    )
    gender_codes: GenderCodes = []
    bls: list[Source] = Field(
        default=[],
        title="Census ages",
        description="BLS table 11b, or any table of occupation and median age.",
    )
    matches: Source | None = Field(
        default=None,
        title="Confirmed matches",
        description="A table of category and occupation, such as a corrected matches.csv.",
    )
    years: tuple[int, int] | None = Field(
        default=None, description="The census years to compare with. By default, the latest four."
    )


KIND = Kind(
    title="Experiment",
    purpose="What the randomised arms changed, and how image search relates to beliefs about age.",
    roles={
        "participant": Role(
            "who answered",
            [
                *("participant", "participant_id", "subj", "subject", "subject_id"),
                *("prolific_id", "prolific_pid", "response_id", "worker_id", "id"),
            ],
        ),
        "arm": Role("the arm they were randomised to", ["arm", "condition", "treatment", "group"]),
        "stimulus": Role(
            "what the trial asked about", ["stimulus", "category", "occupation", "social_category"]
        ),
        "gender": Role(
            "the image's perceived gender, or in the control arm the occupation's",
            ["gender", "perceived_gender", "image_gender"],
        ),
        "age": Role("the estimate of the occupation's average age", ["age", "age_estimate"]),
        "ideal_age": Role("the ideal age at which to be hired", ["ideal_age"]),
        "hire": Role("the willingness to hire, as a number", ["hire_num", "hire", "hire_rating"]),
        "coded_gender": Role("the image's gender as coders perceived it", ["coded_gender"]),
        "own_gender": Role(
            "the participant's gender", ["participant_gender", "subj_gender", "subj_sex", "sex"]
        ),
        "own_age": Role("the participant's age, or its band", ["participant_age", "subj_age"]),
        "status": Role("whether the row counts", ["status"], listed=False),
    },
    options=ExperimentOptions,
    studies=dict.fromkeys(DESIGNS, "trials"),
    automatic=DESIGNS,
    pack_tables={"participants": "participants"},
    order=40,
)
