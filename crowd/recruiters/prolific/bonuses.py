"""Quote and confirm bonuses. `paying` then sends them."""

import secrets
from collections import Counter, defaultdict
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from crowd.models import Study
from crowd.payments import accounts
from crowd.payments.accounts import Account
from crowd.recruiters.prolific import client, money
from crowd.recruiters.prolific.bonus_lists import Amounts, BonusOptions
from crowd.recruiters.prolific.models import Bonus, BonusBatch, Recruitment, Submission
from crowd.studies import cost_estimates
from foundation.accounts import audit_log, spending
from foundation.batches import batched
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.options.messages import by_audience
from foundation.tables import reader
from foundation.wording import count

BONUSES_PER_BATCH = 200
LARGEST_CENTS = 100_000
HAVE_IT = "have this bonus already, or it is on its way"
ARE_PAID = "have been paid for the task"
AWAIT_APPROVAL = "are to be paid by approving a submission"


class Due(NamedTuple):
    bonuses: list[Bonus]
    left_out: Counter[str]
    """By reason."""
    reduced: int
    """How many get only the rest of their reward."""


def batches_of(study: Study) -> QuerySet[BonusBatch]:
    return BonusBatch.objects.filter(recruitment__study=study)


def quote(
    study: Study, amounts: Amounts, purpose: str, *, extra: bool | None = False
) -> money.Quote:
    """Set the bonuses up with Prolific, which pays nothing yet. It replaces an earlier quote.

    Unless it is said to be `extra`, a bonus that could be standing in for the reward is. With
    None, nobody has said, and one that could be either is refused.
    """
    purpose = " ".join(purpose.split())
    if not 0 < len(key := reader.column_key(purpose)) <= len(purpose) <= 100:
        raise UserError("Say what the bonus is for, in at most 100 characters.")
    _check_amounts(study, amounts)
    found = accounts.by_submission(study, amounts)
    if extra is None:
        _refuse_doubtful(amounts, found)
    wanted = [
        Bonus(
            submission=one,
            cents=cents,
            purpose_key=key,
            for_task=not extra and _stands_in(cents, one, found[one.pk]),
        )
        for one, cents in amounts.items()
    ]
    due = _due(wanted, found)
    by_recruitment: dict[Recruitment, list[Bonus]] = defaultdict(list)
    for bonus in due.bonuses:
        by_recruitment[bonus.submission.recruitment].append(bonus)
    order, batches = secrets.token_hex(16), []
    for recruitment, everyone in by_recruitment.items():
        for some in batched(everyone, BONUSES_PER_BATCH):
            part = {one.submission: one.cents for one in some}
            batches.append((_set_up(recruitment, part, order, purpose), some))
    with writing():
        batches_of(study).filter(state=BonusBatch.State.QUOTED).delete()
        for batch, some in batches:
            batch.save()
            for bonus in some:
                bonus.batch = batch
        Bonus.objects.bulk_create(due.bonuses)
    return _described(study, due, purpose, sum(batch.total for batch, _ in batches), order)


def _check_amounts(study: Study, amounts: Amounts) -> None:
    if not amounts:
        raise UserError("There is nobody to pay.")
    if (largest := max(amounts.values())) > LARGEST_CENTS:
        currency = money.currency_of(study)
        raise UserError(
            f"{cost_estimates.money(largest, currency)} is above the limit for one bonus, "
            f"{cost_estimates.money(LARGEST_CENTS, currency)}. "
            "Amounts are in pounds or dollars, not in cents."
        )


def _refuse_doubtful(amounts: Amounts, found: dict[int, Account]) -> None:
    for one, cents in amounts.items():
        if cents < one.recruitment.reward and _stands_in(cents, one, found[one.pk]):
            flags = " or ".join(map(BonusOptions.mention, ("extra", "for_task")))
            how = by_audience(
                command=f"with {flags}", page=f"under {BonusOptions.mention('counts_as')}"
            )
            raise UserError(
                f"{found[one.pk].name} once timed out, or was returned or rejected, and their "
                "bonus is less than the reward. Say whether the file lists extras or payment for "
                f"the task, {how}."
            )


def _stands_in(cents: int, submission: Submission, account: Account) -> bool:
    return cents == submission.recruitment.reward or any(
        one.was_given_up for one in account.submissions
    )


def _due(wanted: list[Bonus], found: dict[int, Account]) -> Due:
    """Those that the accounts allow, each cut down to what is still owed."""
    due, left_out, reduced = dict[Account, Bonus](), Counter[str](), 0
    for bonus in wanted:
        account = found[bonus.submission_id]
        if cause := HAVE_IT if account in due else _objection(bonus, account):
            left_out[cause] += 1
            continue
        if any(not one.paid for one in account.bonuses):
            raise UserError(
                f"An earlier bonus for {account.name} is not settled yet. Try again when it is."
            )
        if bonus.for_task and account.task_pay and bonus.cents > account.owed:
            bonus.cents, reduced = account.owed, reduced + 1
        due[account] = bonus
    if not due:
        how = "give it another purpose" + ("" if left_out.keys() == {HAVE_IT} else ", as an extra")
        raise UserError(f"All of them {', or '.join(left_out)}. To pay a bonus on top, {how}.")
    return Due(list(due.values()), left_out, reduced)


def _objection(bonus: Bonus, account: Account) -> str:
    if any(one.purpose_key == bonus.purpose_key for one in account.bonuses):
        return HAVE_IT
    if not bonus.for_task:
        return ""
    if account.task_pay and not account.owed:
        return ARE_PAID
    return AWAIT_APPROVAL if account.reviewable else ""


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


def _described(study: Study, due: Due, purpose: str, total: int, order: str) -> money.Quote:
    currency, amounts = money.currency_of(study), [one.cents for one in due.bonuses]
    least, most = (cost_estimates.money(pick(amounts), currency) for pick in (min, max))
    each = f"{least} each" if least == most else f"from {least} to {most}"
    amount, for_task = sum(amounts), sum(one.for_task for one in due.bonuses)
    counted = {
        "As pay for the task, in place of the reward": for_task,
        "Cut down to the rest of their reward": due.reduced,
        "As an extra, on top of the reward": len(amounts) - for_task,
        **{f"Left out, since they {cause}": number for cause, number in due.left_out.items()},
    }
    lines = [
        f"{count(len(amounts), 'bonus', 'bonuses')}, {each}: "
        f"{cost_estimates.money(amount, currency)}",
        f"Prolific's fees and VAT: {cost_estimates.money(total - amount, currency)}",
        *(f"{words}: {number:,}" for words, number in counted.items() if number),
    ]
    warnings = []
    if any(one.cents > 5 * one.submission.recruitment.reward for one in due.bonuses):
        warnings.append(
            f"{most} is more than five times the reward. Amounts are in pounds or dollars, "
            "not in cents."
        )
    return money.Quote(f"Pay the bonus “{purpose}”", total, currency, lines, warnings, order)


def confirm(study: Study, order: str, *, confirmed: int, by: str) -> None:
    """From here on the bonuses count as given, whatever becomes of this process."""
    spending.require(by)
    with writing():
        batches = list(batches_of(study).filter(order=order))
        if not batches:
            raise UserError("A newer quote has replaced this one. Nothing was spent.")
        if any(batch.state != BonusBatch.State.QUOTED for batch in batches):
            raise UserError("These bonuses are confirmed already, and are paid only once.")
        price = money.Quote("", sum(batch.total for batch in batches), money.currency_of(study))
        price.require(confirmed)
        quoted = Bonus.objects.filter(batch__in=batches)
        _claim(study, list(quoted.select_related("submission")))
        number = quoted.update(committed=True)
        batches_of(study).filter(order=order).update(
            state=BonusBatch.State.CONFIRMED, confirmed_by=by, due_at=timezone.now()
        )
        detail = f"{batches[0].purpose}: {count(number, 'bonus', 'bonuses')}, {price.shown_total}"
        audit_log.record(
            study.project, by=by, action="confirmed bonuses", subject=study.name, detail=detail
        )


def _claim(study: Study, quoted: list[Bonus]) -> None:
    found = accounts.by_submission(study, [one.submission for one in quoted])
    if (due := _due(quoted, found)).left_out or due.reduced:
        raise UserError("Some of them have been paid since. Nothing was spent. Review it again.")
    for_task = [(found[one.submission_id], one.cents) for one in quoted if one.for_task]
    accounts.claim(study, (one for one, cents in for_task if one.task_pay + cents >= one.reward))
