"""The workers, hours and cost to expect, and whether the pay is enough."""

import math

from crowd.models import Study
from crowd.payments.money import format_money

SHARED_MINUTES = 3
"""Consent, demographics, instructions and the check. A guess, for planning."""
PROLIFIC_MINIMUM = {"GBP": 600, "USD": 800}
"""Cents an hour."""
PROLIFIC_RECOMMENDED = {"GBP": 900, "USD": 1200}


def pay_warning(reward: int, minutes: float, currency: str) -> str:
    """Empty unless `reward`, in cents, for `minutes` of work is below Prolific's minimum."""
    if currency not in PROLIFIC_MINIMUM or reward * 60 >= PROLIFIC_MINIMUM[currency] * minutes:
        return ""
    minimum, recommended = PROLIFIC_MINIMUM[currency], PROLIFIC_RECOMMENDED[currency]
    least, fair = (math.ceil(rate * minutes / 60) for rate in (minimum, recommended))
    reward_text, hourly, minimum_text, least_text, fair_text = (
        format_money(cents, currency)
        for cents in (reward, reward * 60 / minutes, minimum, least, fair)
    )
    return (
        f"{reward_text} for {round(minutes, 1):g} minutes is {hourly} per hour, below Prolific's "
        f"minimum of {minimum_text}. Pay at least {least_text} per participant; Prolific "
        f"recommends {fair_text}."
    )


class Estimate:
    def __init__(self, study: Study) -> None:
        self.workers, minutes, self.if_no_workers = study.design.estimate(study)
        recruiting = study.document.recruiting
        self.guessed_minutes = math.ceil(minutes)
        self.minutes = recruiting.minutes or self.guessed_minutes
        """Per person: the document's value, or else the design's estimate."""
        self.hours = self.workers * self.minutes / 60
        self.reward, self.currency = recruiting.reward, recruiting.currency
        self.cost = self.workers * self.reward
        """In cents, for rewards alone: a recruiting site adds its fee and tax."""
        self.on_prolific = recruiting.recruiter == "prolific"

    @property
    def warning(self) -> str:
        if not self.reward and not self.on_prolific:
            return ""
        if warning := pay_warning(self.reward, self.minutes, self.currency):
            return warning
        if warning := pay_warning(self.reward, self.guessed_minutes, self.currency):
            return f"The work may take longer than the {self.minutes:g} minutes stated. {warning}"
        return ""

    def rows(self) -> list[tuple[str, str]]:
        rows = [
            ("Completions", f"{self.workers:,}" if self.workers else self.if_no_workers),
            ("Minutes per participant", f"{self.minutes:,.0f}"),
        ]
        if self.workers:
            rows.append(("Total hours of work", f"{self.hours:,.1f}"))
        if self.reward:
            hourly = self.reward * 60 / self.minutes if self.minutes else 0
            rows.append(("Payment per participant", format_money(self.reward, self.currency)))
            rows.append(("Payment per hour", format_money(hourly, self.currency)))
        if self.cost:
            rows.append(("Cost, before fees and tax", format_money(self.cost, self.currency)))
        return rows
