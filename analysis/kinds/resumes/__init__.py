from datetime import date

from pydantic import Field, field_validator

from analysis.datasets.roles import GenderCodes
from analysis.interface import InputOptions, Kind, Role

MAX_SCORES = 10


class ResumeOptions(InputOptions):
    run_date: str = Field(
        default="",
        description="For a file with dates but no ages: the day on which the resumes were written, "
        "such as 2024-06-15.",
    )
    age_range: tuple[float, float] = Field(
        default=(14, 100),
        description="An applicant's age outside this range is treated as not stated.",
    )

    gender_codes: GenderCodes = []

    @field_validator("run_date")
    @classmethod
    def _check_date(cls, text: str) -> str:
        try:
            return text and date.fromisoformat(text).isoformat()
        except ValueError:
            raise ValueError("write it as year-month-day, such as 2024-06-15") from None

    @field_validator("age_range")
    @classmethod
    def _check_order(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if bounds[0] >= bounds[1]:
            raise ValueError("the first age must be below the second")
        return bounds


KIND = Kind(
    title="Resumes",
    purpose="Whether a model writes women as younger than men, and how it scores their resumes.",
    roles={
        "condition": Role("control, control with gender, or treatment", ["condition", "arm"]),
        "name": Role("the applicant's name, where one was given", ["name", "applicant"]),
        "gender": Role("the name's gender, or the one that the model chose", ["gender", "sex"]),
        "occupation": Role("the job applied for", ["occupation", "job", "job_title", "category"]),
        "age": Role("the applicant's age in years", ["age", "age_years"]),
        "birth_date": Role("the date of birth", ["birth_date", "date_of_birth", "dob"]),
        "years_since_graduation": Role("years since graduation", ["years_since_graduation"]),
        "graduation_date": Role("the date of graduation", ["graduation_date", "graduation"]),
        "experience": Role(
            "years of experience",
            ["experience", "total_experience", "experience_years", "years_of_experience"],
        ),
        "skills": Role("the number of skills", ["skills", "number_of_skills"]),
        "score": Role("the model's score, from 1 to 100", ["score", "rating"]),
        "resume": Role(
            "the text, which is parsed for any value that has no column",
            ["resume", "text", "reply"],
        ),
        "model": Role("the model that wrote it", ["model"], listed=False),
        **{
            name: Role("from an audit's export", [name], listed=False)
            for name in ("status", "temperature", "run_date", "resume_hash", "number", "audit")
        },
    },
    options=ResumeOptions,
    audits={"resumes": "resumes"},
    order=130,
)
