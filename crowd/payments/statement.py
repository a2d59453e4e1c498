"""The accounts, as a researcher reads them."""

from collections.abc import Iterable
from typing import NamedTuple

from crowd.models import Study
from crowd.payments import accounts
from crowd.payments.accounts import Account
from crowd.payments.money import currency_of, format_money
from foundation.tables.spec import Column, Table


class Balance(NamedTuple):
    """In cents, without Prolific's fees."""

    owed: int
    paid_for_task: int
    paid_extra: int
    on_its_way: int
    overpaid: int

    def format(self, currency: str) -> dict[str, str]:
        return dict(zip(TITLES, (format_money(cents, currency) for cents in self), strict=True))


TITLES = ["Owed", "Paid for the task", "Extra bonuses", "Pending", "Overpaid"]


def compute_balance(selected: Iterable[Account]) -> Balance:
    selected = list(selected)
    payments = [payment for account in selected for payment in account.payments]
    return Balance(
        owed=sum(account.owed for account in selected),
        paid_for_task=sum(payment.for_task for payment in payments if payment.done),
        paid_extra=sum(payment.extra for payment in payments if payment.done),
        on_its_way=sum(payment.cents for payment in payments if not payment.done),
        overpaid=sum(account.overpaid for account in selected),
    )


def describe_payments(account: Account, currency: str) -> list[str]:
    return [
        f"{payment.title}, {format_money(payment.cents, currency)}"
        f"{'' if payment.done else ', pending'}"
        for payment in account.payments
    ]


def describe_statuses(account: Account) -> str:
    return ", ".join(submission.status.lower() for submission in account.submissions)


def accounts_table(study: Study) -> Table:
    """Its amounts are in pounds or dollars, as those of a file of bonuses are."""
    currency = currency_of(study)
    rows = (
        [
            account.name,
            describe_statuses(account),
            *(cents / 100 for cents in compute_balance([account])),
            currency,
            "; ".join(describe_payments(account, currency)),
        ]
        for account in accounts.list_accounts(study)
    )
    columns = {
        "person": Column("Their number, or their submission's id if they never consented."),
        "submissions": Column("The status of each of their submissions."),
        **{
            name: Column(f"{title}, without fees.", "number")
            for name, title in zip(Balance._fields, TITLES, strict=True)
        },
        "currency": Column("The currency of these amounts."),
        "payments": Column("Each approval and bonus."),
    }
    return Table(columns, rows)
