"""A bonus's options and recipients: a group, or the people in a file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from django.db.models import Q, QuerySet
from django.db.models.functions import Lower
from pydantic import Field, model_validator

from crowd.models import Study
from crowd.payments.accounts import COMPLETED_OUTCOMES
from crowd.payments.money import CURRENCY_MARK, currency_of, parse_amount
from crowd.recruiters.prolific import submission_sync
from crowd.recruiters.prolific.models import Submission
from foundation.errors import UserError
from foundation.options import Input, Options
from foundation.options.messages import by_audience
from foundation.tables import reader, values

ID_COLUMNS = ["submission id", "participant id", "recruiter id", "prolific id", "prolific pid"]
ID_COLUMNS += ["id", "coder", "participant", "person"]
AMOUNT_COLUMNS = ["bonus", "bonus amount", "amount"]
STARTS_WITH_ID = re.compile(r"(p\d{4,9}|[0-9a-f]{24})\b", re.IGNORECASE)
"""Such a row is not a note, and skipping it would leave someone unpaid."""
GROUPS = {
    "approved": "Everyone who is approved",
    "unpaid": "Everyone who finished here but timed out on Prolific",
    "cut-short": "Everyone else who timed out, as after an outage",
}
COUNTS_AS = {
    "extra": "An extra, on top of the reward",
    "task": "Payment for the task, instead of the reward",
}

Amounts = Mapping[Submission, int]


class BonusOptions(Options):
    purpose: str = Field(
        description="Nobody gets two bonuses for one purpose. Participants do not see it."
    )
    who: Annotated[
        Literal["approved", "unpaid", "cut-short", "file"],
        Input(flag="--to", choices={**GROUPS, "file": "The people in a file"}),
    ] = Field(
        default="file",
        title="Recipients",
        description=by_audience(
            command="unpaid: finished, but timed out; cut-short: others who timed out"
        ),
    )
    amount: str = Field(
        default="", title="Amount per person", description="In pounds or dollars, such as 1.50."
    )
    file: Annotated[str, Input("file")] = Field(
        default="",
        description="A table with the columns id and amount. An id is a Prolific id, or a number "
        "such as p0001.",
    )
    counts_as: Annotated[Literal["extra", "task"] | None, Input(choices=COUNTS_AS, only="form")] = (
        Field(
            default=None,
            description="By default, a bonus for someone who timed out is their payment for the "
            "task, which nobody gets twice. A bonus for everyone approved is always an extra.",
        )
    )
    extra: Annotated[bool, Input(only="command")] = Field(
        default=False, description=COUNTS_AS["extra"]
    )
    for_task: Annotated[bool, Input(only="command")] = Field(
        default=False, description=COUNTS_AS["task"]
    )

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        uses_file = self.who == "file"
        if uses_file != bool(self.file) or uses_file == bool(self.amount):
            file, who, amount = map(self.mention, ("file", "who", "amount"))
            choose = by_audience(page=", with “The people in a file” as the recipients")
            raise ValueError(f"Give either a group in {who} with {amount}, or only {file}{choose}.")
        if self.extra and self.for_task:
            raise ValueError(
                f"Give {self.mention('extra')} or {self.mention('for_task')}, not both."
            )
        return self

    @property
    def is_extra(self) -> bool | None:
        """None for a file, unless the researcher has said which it is."""
        if self.who == "approved" or self.extra or self.counts_as == "extra":
            return True
        return False if self.for_task or self.counts_as or self.who in GROUPS else None


def find_group(study: Study, name: str) -> QuerySet[Submission]:
    everyone = submission_sync.list_submissions(study)
    if name == "approved":
        return everyone.filter(status__in=[Submission.APPROVED, Submission.APPROVAL_SENT])
    # Someone who continued through a top-up is paid there.
    current = Q(person=None) | Q(person__submission_key=Lower("prolific_id"))
    timed_out = everyone.filter(current, status=Submission.TIMED_OUT)
    finished = Q(person__finished_at__isnull=False) | Q(person__last_outcome__in=COMPLETED_OUTCOMES)
    return timed_out.filter(finished) if name == "unpaid" else timed_out.exclude(finished)


def group_amounts(study: Study, name: str, amount: str) -> Amounts:
    return dict.fromkeys(find_group(study, name), parse_amount(amount, currency_of(study)))


def read_amounts(study: Study, path: Path) -> Amounts:
    find, currency = submission_sync.create_finder(study), currency_of(study)
    amount_names = [f"{name} {end}" for name in AMOUNT_COLUMNS for end in ("", currency)]
    sheet = reader.read_table(path, expected := [*ID_COLUMNS, *amount_names])
    who, how_much = _find_column(sheet, ID_COLUMNS), _find_column(sheet, amount_names)
    for number, cells in reader.read_rows(path, expected) if sheet.notes else ():
        if number in sheet.notes and STARTS_WITH_ID.match(" ".join(cells).strip()):
            raise UserError(
                f"{sheet.name}, row {number}: put the id and the amount in separate cells."
            )
    amounts: dict[Submission, int] = {}
    for number, cells in sheet.rows:
        try:
            if _is_zero_or_blank(cells[how_much]):
                continue
            submission = find(cells[who])
            if submission in amounts:
                raise UserError(f"{submission.name} is listed twice. Give each person one row.")
            amounts[submission] = parse_amount(cells[how_much], currency)
        except UserError as error:
            raise UserError(f"{sheet.name}, row {number}: {error}") from None
    return amounts


def _is_zero_or_blank(cell: str) -> bool:
    digits = CURRENCY_MARK.sub("", cell).strip()
    return values.is_missing(digits) or not digits.strip("0.,")


def _find_column(sheet: reader.Sheet, names: list[str]) -> int:
    if (at := sheet.column(names)) is not None:
        return at
    raise UserError(
        f"{sheet.name} needs a header with the columns 'id' and 'amount'. "
        f"It has: {', '.join(sheet.columns)}."
    )
