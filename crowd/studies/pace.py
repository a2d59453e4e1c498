"""How fast a study is going, and what its people really earn."""

from datetime import datetime, timedelta
from statistics import median
from typing import cast

from django.db.models import F
from django.utils import timezone

from crowd.models import Person, Study
from crowd.payments.money import format_money
from crowd.studies import cost_estimates
from foundation.wording import count

WINDOW = timedelta(hours=1)
MIN_COMPLETIONS = 3


class Pace:
    """A figure is None until there is enough data, or if the study sets no limit."""

    def __init__(self, study: Study) -> None:
        # Imported coders never consented here, and have no times.
        people = study.people.filter(consented_at__isnull=False, finished_at__gt=F("arrived_at"))
        people = people.filter(returned="").exclude(attention=Person.Attention.FAILED)
        rows = cast(
            list[tuple[datetime, datetime, bool]],
            list(people.values_list("arrived_at", "finished_at", "excluded")),
        )
        # Excluded people are still paid, but do not count towards the goal.
        minutes = [(end - start).total_seconds() / 60 for start, end, _ in rows]
        counted = [(start, end) for start, end, excluded in rows if not excluded]
        self.per_hour = _per_hour(counted)
        """People who finished, over the last hour."""
        self.median_minutes = median(minutes) if minutes else None
        """From opening the link to the code, of those who finished and passed."""
        self.workers_left = study.design.workers_left(study, len(counted))
        self.admitting = study.state == Study.State.OPEN
        recruiting = study.document.recruiting
        self.reward, self.currency = recruiting.reward, recruiting.currency

    @property
    def hours_left(self) -> float | None:
        if not (self.admitting and self.workers_left and self.per_hour):
            return None
        return self.workers_left / self.per_hour

    @property
    def warning(self) -> str:
        if not self.reward or not self.median_minutes:
            return ""
        return cost_estimates.pay_warning(self.reward, self.median_minutes, self.currency)

    def rows(self) -> list[tuple[str, str]]:
        rate = f"{self.per_hour:,.0f}" if self.per_hour else "Too few recently"
        rows = [("Completions per hour", rate)]
        if self.workers_left is not None:
            rows.append(("Completions still needed", f"{self.workers_left:,}"))
        if self.hours_left:
            rows.append(("Time left at this pace", _format_duration(self.hours_left)))
        if self.median_minutes:
            rows.append(("Median minutes per participant", f"{self.median_minutes:,.1f}"))
        if self.median_minutes and self.reward:
            hourly = format_money(self.reward * 60 / self.median_minutes, self.currency)
            rows.append(("Actual payment per hour, before bonuses", hourly))
        return rows


def _per_hour(spans: list[tuple[datetime, datetime]]) -> float | None:
    """Counted from when those people began, so that a pause before them does not slow it."""
    now = timezone.now()
    starts = [start for start, end in spans if end > now - WINDOW]
    if len(starts) < MIN_COMPLETIONS:
        return None
    return len(starts) / (min(WINDOW, now - min(starts)) / timedelta(hours=1))


def _format_duration(hours: float) -> str:
    if hours < 1.5:
        return count(max(1, round(hours * 60)), "minute")
    return count(round(hours), "hour") if hours < 48 else count(round(hours / 24), "day")
