"""The accounts, as a researcher reads them."""

from collections.abc import Iterable
from typing import NamedTuple

from crowd.models import Study
from crowd.payments import accounts
from crowd.payments.accounts import Account
from crowd.studies import cost_estimates
from foundation.tables.spec import Column, Table


class Balance(NamedTuple):
    """In cents, without Prolific's fees."""

    owed: int
    paid_for_task: int
    paid_extra: int
    on_its_way: int
    overpaid: int

    def shown(self, currency: str) -> dict[str, str]:
        return {
            title: cost_estimates.money(one, currency)
            for title, one in zip(TITLES, self, strict=True)
        }


TITLES = ["Owed", "Paid for the task", "Extra bonuses", "On its way", "Overpaid"]


def balance(some: Iterable[Account]) -> Balance:
    some = list(some)
    payments = [payment for account in some for payment in account.payments]
    return Balance(
        owed=sum(one.owed for one in some),
        paid_for_task=sum(one.for_task for one in payments if one.done),
        paid_extra=sum(one.extra for one in payments if one.done),
        on_its_way=sum(one.cents for one in payments if not one.done),
        overpaid=sum(one.overpaid for one in some),
    )


def payments(account: Account, currency: str) -> list[str]:
    return [
        f"{one.title}, {cost_estimates.money(one.cents, currency)}"
        f"{'' if one.done else ', on its way'}"
        for one in account.payments
    ]


def statuses(account: Account) -> str:
    return ", ".join(one.status.lower() for one in account.submissions)


def table(study: Study) -> Table:
    """Its amounts are in pounds or dollars, as those of a file of bonuses are."""
    currency = study.document.recruiting.currency
    rows = (
        [
            one.name,
            statuses(one),
            *(cents / 100 for cents in balance([one])),
            currency,
            "; ".join(payments(one, currency)),
        ]
        for one in accounts.of_study(study)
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
