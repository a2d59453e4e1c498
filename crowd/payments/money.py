"""Amounts are whole cents, except where a person types or reads one."""

import math
import re
from dataclasses import dataclass, field
from decimal import Decimal

from crowd.models import Study
from foundation.errors import UserError
from foundation.tables import values

SYMBOLS = {"GBP": "£", "USD": "$", "EUR": "€"}
CURRENCY_MARK = re.compile(r"[£$€]|gbp|usd|eur", re.IGNORECASE)


def currency_of(study: Study) -> str:
    return study.document.recruiting.currency


def format_money(cents: float, currency: str) -> str:
    """Rounded down, so that pay just short of a minimum never prints as that minimum."""
    amount = f"{math.floor(round(cents, 6)) / 100:,.2f}"
    return f"{SYMBOLS[currency]}{amount}" if currency in SYMBOLS else f"{amount} {currency}"


def format_plain(cents: int) -> str:
    """In pounds or dollars: 150 is '1.50'."""
    return f"{cents // 100}.{cents % 100:02}"


def parse_amount(text: str, currency: str) -> int:
    """Cents, from an amount typed in pounds or dollars."""
    marks = {mark.upper() for mark in CURRENCY_MARK.findall(text)}
    if marks - {currency, SYMBOLS.get(currency)}:
        raise UserError(f"'{text}' is not in {currency}, the study's currency.")
    digits = CURRENCY_MARK.sub("", text).strip()
    try:
        cents = Decimal(f"{values.number(digits):.6f}") * 100
    except ValueError as error:
        raise UserError(f"{error}. Write an amount as 1.50.") from None
    if cents <= 0 or cents != cents.to_integral_value():
        raise UserError(f"'{text}' is not an amount above zero in whole cents, such as 1.50.")
    return int(cents)


@dataclass(frozen=True)
class Quote:
    """What an action would spend. The action takes the total back as its confirmation."""

    action: str
    total: int
    currency: str
    lines: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    order: str = ""

    @property
    def shown_total(self) -> str:
        return format_money(self.total, self.currency)

    def require(self, confirmed: int) -> None:
        if confirmed != self.total:
            raise UserError(
                f"The total is {self.shown_total}, not the "
                f"{format_money(confirmed, self.currency)} that you confirmed. "
                "Nothing was spent. Review it and confirm again."
            )
