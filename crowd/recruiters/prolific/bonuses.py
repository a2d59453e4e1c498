"""Quote and confirm bonuses. `bonus_payments` then sends them."""

import secrets
from collections import Counter, defaultdict
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from crowd.models import Study
from crowd.payments import accounts
from crowd.payments.accounts import Account
from crowd.payments.money import Quote, currency_of, format_money, format_plain
from crowd.recruiters.prolific import client
from crowd.recruiters.prolific.bonus_lists import Amounts, BonusOptions
from crowd.recruiters.prolific.models import Bonus, BonusBatch, Recruitment, Submission
from crowd.studies.lifecycle import log_event
from foundation.accounts import spending
from foundation.batches import batched
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.options.messages import by_audience
from foundation.tables import reader
from foundation.wording import count

BONUSES_PER_BATCH = 200
MAX_BONUS_CENTS = 100_000
HAVE_BONUS = "have this bonus already, or it is pending"
ARE_PAID = "have been paid for the task"
AWAIT_APPROVAL = "are to be paid by approving a submission"


class DueBonuses(NamedTuple):
    bonuses: list[Bonus]
    left_out: Counter[str]
    """By reason."""
    reduced: int
    """How many get only the rest of their reward."""


def list_batches(study: Study) -> QuerySet[BonusBatch]:
    return BonusBatch.objects.filter(recruitment__study=study)


def list_confirmed_batches(study: Study) -> QuerySet[BonusBatch]:
    return list_batches(study).exclude(state=BonusBatch.State.QUOTED).order_by("pk")


def quote(study: Study, amounts: Amounts, purpose: str, *, extra: bool | None = False) -> Quote:
    """Create the bonuses on Prolific without paying them. This replaces any earlier quote.

    Unless `extra` is True, a bonus that could replace the reward counts as payment for the task. If
    it is None, an ambiguous bonus is rejected.
    """
    purpose = " ".join(purpose.split())
    if not 0 < len(key := reader.column_key(purpose)) <= len(purpose) <= 100:
        raise UserError("Say what the bonus is for, in at most 100 characters.")
    _check_amounts(study, amounts)
    found = accounts.find_accounts(study, amounts)
    if extra is None:
        _reject_ambiguous(amounts, found)
    wanted = [
        Bonus(
            submission=submission,
            cents=cents,
            purpose_key=key,
            for_task=not extra and _may_replace_reward(cents, submission, found[submission.pk]),
        )
        for submission, cents in amounts.items()
    ]
    due = _find_due(wanted, found)
    by_recruitment: dict[Recruitment, list[Bonus]] = defaultdict(list)
    for bonus in due.bonuses:
        by_recruitment[bonus.submission.recruitment].append(bonus)
    order, batches = secrets.token_hex(16), []
    for recruitment, everyone in by_recruitment.items():
        for members in batched(everyone, BONUSES_PER_BATCH):
            batches.append((_create_batch(recruitment, members, order, purpose), members))
    with writing():
        list_batches(study).filter(state=BonusBatch.State.QUOTED).delete()
        for batch, members in batches:
            batch.save()
            for bonus in members:
                bonus.batch = batch
        Bonus.objects.bulk_create(due.bonuses)
    return _build_quote(study, due, purpose, sum(batch.total for batch, _ in batches), order)


def _check_amounts(study: Study, amounts: Amounts) -> None:
    if not amounts:
        raise UserError("There is nobody to pay.")
    if (largest := max(amounts.values())) > MAX_BONUS_CENTS:
        currency = currency_of(study)
        raise UserError(
            f"{format_money(largest, currency)} is above the limit for one bonus, "
            f"{format_money(MAX_BONUS_CENTS, currency)}. "
            "Amounts are in pounds or dollars, not in cents."
        )


def _reject_ambiguous(amounts: Amounts, found: dict[int, Account]) -> None:
    for submission, cents in amounts.items():
        account, is_partial = found[submission.pk], cents < submission.recruitment.reward
        if is_partial and _may_replace_reward(cents, submission, account):
            flags = " or ".join(map(BonusOptions.mention, ("extra", "for_task")))
            how = by_audience(
                command=f"with {flags}", page=f"under {BonusOptions.mention('counts_as')}"
            )
            raise UserError(
                f"{account.name} once timed out, or was returned or rejected, and "
                "their bonus is less than the reward. Say whether the file lists extras or payment "
                f"for the task, {how}."
            )


def _may_replace_reward(cents: int, submission: Submission, account: Account) -> bool:
    return cents == submission.recruitment.reward or any(
        submission.was_given_up for submission in account.submissions
    )


def _find_due(wanted: list[Bonus], found: dict[int, Account]) -> DueBonuses:
    """The bonuses that the accounts allow, each reduced to what is still owed."""
    due, left_out, reduced = dict[Account, Bonus](), Counter[str](), 0
    for bonus in wanted:
        account = found[bonus.submission_id]
        if cause := HAVE_BONUS if account in due else _reason_to_skip(bonus, account):
            left_out[cause] += 1
            continue
        if any(not bonus.paid for bonus in account.bonuses):
            raise UserError(
                f"An earlier bonus for {account.name} is not settled yet. Try again when it is."
            )
        if bonus.for_task and account.task_pay and bonus.cents > account.owed:
            bonus.cents, reduced = account.owed, reduced + 1
        due[account] = bonus
    if not due:
        as_extra = "" if left_out.keys() == {HAVE_BONUS} else ", as an extra"
        how = f"give it another purpose{as_extra}"
        raise UserError(f"All of them {', or '.join(left_out)}. To pay a bonus on top, {how}.")
    return DueBonuses(list(due.values()), left_out, reduced)


def _reason_to_skip(bonus: Bonus, account: Account) -> str:
    if any(other.purpose_key == bonus.purpose_key for other in account.bonuses):
        return HAVE_BONUS
    if not bonus.for_task:
        return ""
    if account.task_pay and not account.owed:
        return ARE_PAID
    return AWAIT_APPROVAL if account.reviewable else ""


def _create_batch(
    recruitment: Recruitment, members: list[Bonus], order: str, purpose: str
) -> BonusBatch:
    # Prolific takes these in pounds or dollars, and responds in cents.
    lines = "\n".join(
        f"{bonus.submission.prolific_id},{format_plain(bonus.cents)}" for bonus in members
    )
    body = {"study_id": recruitment.prolific_id, "csv_bonuses": lines}
    response = client.call("POST", "/submissions/bonus-payments/", body)
    if round(response["amount"]) != (amount := sum(bonus.cents for bonus in members)):
        raise UserError(
            f"Prolific read the bonuses as {response['amount']} cents, not {amount}. "
            "Nothing is paid."
        )
    return BonusBatch(
        recruitment=recruitment,
        order=order,
        purpose=purpose,
        prolific_id=response["id"],
        amount=amount,
        total=round(response["total_amount"]),
    )


def _build_quote(study: Study, due: DueBonuses, purpose: str, total: int, order: str) -> Quote:
    currency, amounts = currency_of(study), [bonus.cents for bonus in due.bonuses]
    least, most = (format_money(pick(amounts), currency) for pick in (min, max))
    each = f"{least} each" if least == most else f"from {least} to {most}"
    amount, for_task = sum(amounts), sum(bonus.for_task for bonus in due.bonuses)
    counted = {
        "As payment for the task, instead of the reward": for_task,
        "Reduced to the rest of their reward": due.reduced,
        "As an extra, on top of the reward": len(amounts) - for_task,
        **{f"Left out, since they {cause}": number for cause, number in due.left_out.items()},
    }
    lines = [
        f"{count(len(amounts), 'bonus', 'bonuses')}, {each}: {format_money(amount, currency)}",
        f"Prolific's fees and VAT: {format_money(total - amount, currency)}",
        *(f"{label}: {number:,}" for label, number in counted.items() if number),
    ]
    warnings = []
    if any(bonus.cents > 5 * bonus.submission.recruitment.reward for bonus in due.bonuses):
        warnings.append(
            f"{most} is more than five times the reward. Amounts are in pounds or dollars, "
            "not in cents."
        )
    return Quote(f"Pay the bonus “{purpose}”", total, currency, lines, warnings, order)


def confirm(study: Study, order: str, *, confirmed: int, by: str) -> None:
    """From here on the bonuses count as given, even if this process crashes."""
    spending.require(by)
    with writing():
        batches = list(list_batches(study).filter(order=order))
        if not batches:
            raise UserError("A newer quote has replaced this one. Nothing was spent.")
        if any(batch.state != BonusBatch.State.QUOTED for batch in batches):
            raise UserError("These bonuses are confirmed already, and are paid only once.")
        price = Quote("", sum(batch.total for batch in batches), currency_of(study))
        price.require(confirmed)
        quoted = Bonus.objects.filter(batch__in=batches)
        _claim(study, list(quoted.select_related("submission")))
        number = quoted.update(committed=True)
        list_batches(study).filter(order=order).update(
            state=BonusBatch.State.CONFIRMED, confirmed_by=by, due_at=timezone.now()
        )
        detail = f"{batches[0].purpose}: {count(number, 'bonus', 'bonuses')}, {price.shown_total}"
        log_event(study, by, "confirmed bonuses", detail)


def _claim(study: Study, quoted: list[Bonus]) -> None:
    found = accounts.find_accounts(study, [bonus.submission for bonus in quoted])
    if (due := _find_due(quoted, found)).left_out or due.reduced:
        raise UserError("Some of them have been paid since. Nothing was spent. Review it again.")
    for_task = [(found[bonus.submission_id], bonus.cents) for bonus in quoted if bonus.for_task]
    accounts.claim_task_payment(
        study,
        (account for account, cents in for_task if account.task_pay + cents >= account.reward),
    )
