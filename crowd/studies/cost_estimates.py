"""The workers, hours and cost to expect, and whether the pay is enough."""

import math
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Estimate:
    workers: int
    """People who finish. 0 if the study sets no limit."""
    minutes: float
    """Per person: the document's value, or else the design's estimate."""
    guessed_minutes: float
    reward: int
    """In cents, as are `cost` and `hourly`."""
    currency: str
    on_prolific: bool
    if_no_workers: str

    @property
    def hours(self) -> float:
        return self.workers * self.minutes / 60

    @property
    def cost(self) -> int:
        """Rewards alone: a recruiting site adds its fee and tax."""
        return self.workers * self.reward

    @property
    def hourly(self) -> float:
        return self.reward * 60 / self.minutes if self.minutes else 0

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
            rows.append(("Payment per participant", format_money(self.reward, self.currency)))
            rows.append(("Payment per hour", format_money(self.hourly, self.currency)))
        if self.cost:
            rows.append(("Cost, before fees and tax", format_money(self.cost, self.currency)))
        return rows


def estimate(study: Study) -> Estimate:
    workload, recruiting = study.design.estimate(study), study.document.recruiting
    guess = math.ceil(workload.minutes)
    return Estimate(
        workers=workload.workers,
        minutes=recruiting.minutes or guess,
        guessed_minutes=guess,
        reward=recruiting.reward,
        currency=recruiting.currency,
        on_prolific=recruiting.recruiter == "prolific",
        if_no_workers=workload.if_none,
    )
