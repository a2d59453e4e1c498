"""The researcher's options for reading a table of labels."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from annotation.scheme import AGE, Scheme
from foundation.errors import UserError, suggest
from foundation.options import Input
from foundation.options.messages import by_audience
from foundation.tables.shapes.base import WideOptions

ROLES = {
    "coder": "coder coder_id worker_id worker rater rater_id annotator annotator_id judge",
    "face": "face face_id",
    "file": "file file_name image_url img_url face_url url image img image_name photo path",
    "status": "assignment_status status",
    "passed": "attention_check passed",
    "time": "submit_time answered_at",
    "simulated": "simulated",
}
"""Each with its usual column names."""
ONE_PER_LINE = by_audience(page=" One per line.")
YEARS_ROLE = "age"
"""Names a column of ages in years, which are put into the study's bins."""


class ImportOptions(WideOptions):
    columns: Annotated[list[str], Input(items="repeat", flag="--column", metavar="ROLE=NAME")] = (
        Field(
            default=[],
            title="Columns with unusual names",
            description="Such as gender=Answer.Q1. On the left goes a question, "
            f"{YEARS_ROLE} for ages in years, or one of {', '.join(ROLES)}.{ONE_PER_LINE}",
        )
    )
    recode: Annotated[list[str], Input(items="repeat", metavar="QUESTION:CELL=ANSWER")] = Field(
        default=[], title="Answers to recode", description=f"Such as gender:0=female.{ONE_PER_LINE}"
    )
    assume: Annotated[list[str], Input(items="repeat", metavar="QUESTION=ANSWER")] = Field(
        default=[],
        title="Answers to assume",
        description=f"For questions that were not asked, such as drawing=no.{ONE_PER_LINE}",
    )
    sheet: str = Field(
        default="", title="Sheet", description="In a workbook, the sheet that holds the labels."
    )
    skip_unknown: bool = Field(
        default=False,
        title="Skip unknown faces",
        description="Leave out the rows whose faces are not in the study.",
    )


@dataclass
class Reading:
    """The options, checked against a study's questions. It is stored with the import."""

    columns: dict[str, str] = field(default_factory=dict)
    """By role or question. An empty name means that no column has the role."""
    recoded: dict[str, dict[str, str]] = field(default_factory=dict)
    """By question, then by the table's cell."""
    assumed: dict[str, str] = field(default_factory=dict)
    skip_unknown: bool = False
    ages_in_years: bool = False
    sheet: str = ""
    coder_columns: list[str] = field(default_factory=list)
    unit_columns: list[str] = field(default_factory=list)


def check_options(options: ImportOptions, scheme: Scheme) -> Reading:
    reading = Reading(skip_unknown=options.skip_unknown, sheet=options.sheet)
    reading.coder_columns, reading.unit_columns = options.coder_columns, options.unit_columns
    reading.columns.update(_split(pair, "=", "gender=Answer.Q1") for pair in options.columns)
    if YEARS_ROLE in reading.columns and scheme.question(AGE) and not scheme.question(YEARS_ROLE):
        if AGE in reading.columns:
            raise UserError(f"Name a column for {YEARS_ROLE} or for {AGE}, not for both.")
        reading.columns[AGE], reading.ages_in_years = reading.columns.pop(YEARS_ROLE), True
    for recoding in options.recode:
        key, change = _split(recoding, ":", "gender:0=female")
        old, new = _split(change, "=", "gender:0=female")
        reading.recoded.setdefault(key, {})[old] = _check_answer(scheme, key, new)
    for pair in options.assume:
        key, value = _split(pair, "=", "drawing=no")
        reading.assumed[key] = _check_answer(scheme, key, value)
    return reading


def _split(text: str, mark: str, example: str) -> tuple[str, str]:
    left, found, right = text.partition(mark)
    if not (found and left.strip()):
        raise UserError(f"'{text}' must be written like {example}.")
    return left.strip(), right.strip()


def _check_answer(scheme: Scheme, key: str, value: str) -> str:
    if not (question := scheme.question(key)):
        keys = [question.key for question in scheme.questions]
        raise UserError(f"This study has no question '{key}'. {suggest(key, keys)}")
    if value not in question.values:
        raise UserError(f"'{value}' is not an answer to '{key}'. {suggest(value, question.values)}")
    return value
