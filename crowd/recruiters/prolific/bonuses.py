"""Quote and confirm bonuses. `paying` then sends them."""

import re
import secrets
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from crowd import estimates
from crowd.models import Study
from crowd.recruiters.base import Outcome
from crowd.recruiters.prolific import client, money, syncing
from crowd.recruiters.prolific.models import Bonus, BonusBatch, Recruitment, Submission
from foundation import audit
from foundation.batches import batched
from foundation.db import writing
from foundation.errors import UserError
from foundation.tables import reading, values
from foundation.wording import count

BONUSES_A_BATCH = 200
LARGEST_CENTS = 100_000
ID_COLUMNS = ["submission id", "participant id", "recruiter id", "prolific id", "prolific pid"]
ID_COLUMNS += ["id", "coder", "participant", "person"]
AMOUNT_COLUMNS = ["bonus", "bonus amount", "amount"]
PERSON_FIRST = re.compile(r"(p\d{4,9}|[0-9a-f]{24})\b", re.IGNORECASE)
"""Such a row is no note: passing over it would leave someone unpaid."""
GROUPS = {
    "approved": "Everyone who is approved",
    "unpaid": "Everyone who finished here but timed out on Prolific",
    "cut-short": "Everyone else who timed out, as after an outage",
}
AT_THE_END = (Outcome.FINISHED, Outcome.FAILED_CHECK)
"""What a withdrawal leaves in place of the time at which someone finished."""

Amounts = Mapping[Submission, int]


def batches_of(study: Study) -> QuerySet[BonusBatch]:
    return BonusBatch.objects.filter(recruitment__study=study)


def group(study: Study, name: str) -> QuerySet[Submission]:
    everyone = syncing.submissions_of(study)
    if name == "approved":
        return everyone.filter(status__in=[Submission.APPROVED, Submission.APPROVAL_SENT])
    # Someone who carried on through a top-up is paid there.
    current = Q(person=None) | Q(person__submission_id=F("prolific_id"))
    timed_out = everyone.filter(current, status=Submission.TIMED_OUT)
    finished = Q(person__finished_at__isnull=False) | Q(person__last_outcome__in=AT_THE_END)
    return timed_out.filter(finished) if name == "unpaid" else timed_out.exclude(finished)


def read_amounts(study: Study, path: Path) -> Amounts:
    find, currency = syncing.finder(study), money.currency_of(study)
    amount_names = [f"{name} {end}" for name in AMOUNT_COLUMNS for end in ("", currency)]
    sheet = reading.read_table(path, expected := [*ID_COLUMNS, *amount_names])
    who, how_much = _column(sheet, ID_COLUMNS), _column(sheet, amount_names)
    for number, cells in reading.read_rows(path, expected) if sheet.notes else ():
        if number in sheet.notes and PERSON_FIRST.match(" ".join(cells).strip()):
            raise UserError(f"{sheet.name}, row {number}: give the id and the amount a cell each.")
    amounts: dict[Submission, int] = {}
    for number, cells in sheet.rows:
        try:
            if _is_nothing(cells[how_much]):
                continue
            submission = find(cells[who])
            if submission in amounts:
                raise UserError(f"{submission.name} is listed twice. Give each person one row.")
            amounts[submission] = money.parse(cells[how_much], currency)
        except UserError as error:
            raise UserError(f"{sheet.name}, row {number}: {error}") from None
    return amounts


def _is_nothing(cell: str) -> bool:
    digits = money.CURRENCY_MARK.sub("", cell).strip()
    return values.is_missing(digits) or not digits.strip("0.,")


def _column(sheet: reading.Sheet, names: list[str]) -> int:
    if (at := sheet.column(names)) is not None:
        return at
    raise UserError(
        f"{sheet.name} needs a header with the columns 'id' and 'amount'. "
        f"It has: {', '.join(sheet.columns)}."
    )


def quote(study: Study, amounts: Amounts, purpose: str) -> money.Quote:
    """Set the bonuses up with Prolific, which pays nothing yet. It replaces an earlier quote."""
    purpose = " ".join(purpose.split())
    if not 0 < len(key := reading.column_key(purpose)) <= len(purpose) <= 100:
        raise UserError("Say what the bonus is for, in at most 100 characters.")
    owed = _still_owed(study, amounts, key)
    by_recruitment: dict[Recruitment, list[Submission]] = defaultdict(list)
    for submission in owed:
        by_recruitment[submission.recruitment].append(submission)
    order, batches = secrets.token_hex(16), []
    for recruitment, everyone in by_recruitment.items():
        for some in batched(everyone, BONUSES_A_BATCH):
            part = {one: owed[one] for one in some}
            batches.append((_set_up(recruitment, part, order, purpose), part))
    with writing():
        if _still_owed(study, amounts, key) != owed:
            raise UserError("Some of them were given this bonus meanwhile. Review it again.")
        batches_of(study).filter(state=BonusBatch.State.QUOTED).delete()
        for batch, part in batches:
            batch.save()
            Bonus.objects.bulk_create(
                Bonus(batch=batch, submission=submission, cents=cents, purpose_key=key)
                for submission, cents in part.items()
            )
    total = sum(batch.total for batch, _ in batches)
    return _described(study, owed, len(amounts) - len(owed), purpose, total, order)


def _still_owed(study: Study, amounts: Amounts, key: str) -> Amounts:
    if not amounts:
        raise UserError("There is nobody to pay.")
    if (largest := max(amounts.values())) > LARGEST_CENTS:
        currency = money.currency_of(study)
        raise UserError(
            f"{estimates.money(largest, currency)} is above the limit for one bonus, "
            f"{estimates.money(LARGEST_CENTS, currency)}. "
            "Amounts are in pounds or dollars, not in cents."
        )
    committed = Bonus.objects.filter(submission__recruitment__study=study, committed=True)
    given = committed.filter(purpose_key=key).values_list("submission", "submission__person")
    submissions = {submission for submission, _ in given}
    people = {person for _, person in given if person}  # A top-up can give one a second submission.
    owed = {}
    for one, cents in amounts.items():
        if one.pk not in submissions and one.person_id not in people:
            owed[one] = cents
            people |= {one.person_id} if one.person_id else set()
    if not owed:
        raise UserError(
            "All of them have this bonus already, or it is on its way. "
            "To pay another on top, give it another purpose."
        )
    under_way = set(committed.filter(paid=False).values_list("submission", flat=True))
    if waiting := [one.name for one in owed if one.pk in under_way]:
        raise UserError(
            f"An earlier bonus for {waiting[0]} is not settled yet. Try again when it is."
        )
    return owed


def _set_up(recruitment: Recruitment, amounts: Amounts, order: str, purpose: str) -> BonusBatch:
    # Prolific takes these in pounds or dollars, and answers in cents.
    lines = "\n".join(f"{one.prolific_id},{money.plain(cents)}" for one, cents in amounts.items())
    body = {"study_id": recruitment.prolific_id, "csv_bonuses": lines}
    answer = client.call("POST", "/submissions/bonus-payments/", body)
    if round(answer["amount"]) != (amount := sum(amounts.values())):
        raise UserError(
            f"Prolific read the bonuses as {answer['amount']} cents, not {amount}. Nothing is paid."
        )
    return BonusBatch(
        recruitment=recruitment,
        order=order,
        purpose=purpose,
        prolific_id=answer["id"],
        amount=amount,
        total=round(answer["total_amount"]),
    )


def _described(
    study: Study, owed: Amounts, skipped: int, purpose: str, total: int, order: str
) -> money.Quote:
    currency, amount = money.currency_of(study), sum(owed.values())
    least, most = (estimates.money(pick(owed.values()), currency) for pick in (min, max))
    each = f"{least} each" if least == most else f"from {least} to {most}"
    lines = [
        f"{count(len(owed), 'bonus', 'bonuses')}, {each}: {estimates.money(amount, currency)}",
        f"Prolific's fees and VAT: {estimates.money(total - amount, currency)}",
    ]
    if skipped:
        lines.append(f"Left out, since they have this bonus already: {skipped:,}")
    warnings = []
    if any(cents > 5 * one.recruitment.reward for one, cents in owed.items()):
        warnings.append(
            f"{most} is more than five times the reward. Amounts are in pounds or dollars, "
            "not in cents."
        )
    return money.Quote(f"Pay the bonus “{purpose}”", total, currency, lines, warnings, order)


def confirm(study: Study, order: str, *, confirmed: int, by: str) -> None:
    """From here on the bonuses count as given, whatever becomes of this process."""
    with writing():
        batches = list(batches_of(study).filter(order=order))
        if not batches:
            raise UserError("A newer quote has replaced this one. Nothing was spent.")
        if any(batch.state != BonusBatch.State.QUOTED for batch in batches):
            raise UserError("These bonuses are confirmed already, and are paid only once.")
        price = money.Quote("", sum(batch.total for batch in batches), money.currency_of(study))
        price.require(confirmed)
        number = Bonus.objects.filter(batch__in=batches).update(committed=True)
        batches_of(study).filter(order=order).update(
            state=BonusBatch.State.CONFIRMED, confirmed_by=by, due_at=timezone.now()
        )
        detail = f"{batches[0].purpose}: {count(number, 'bonus', 'bonuses')}, {price.shown_total}"
        audit.record(
            study.project, by=by, action="confirmed bonuses", subject=study.name, detail=detail
        )
