"""How fast a study is going, and what its people really earn."""

from dataclasses import dataclass
from datetime import timedelta
from statistics import median

from django.db.models import F
from django.utils import timezone

from crowd import estimates
from crowd.models import Person, Study
from foundation.wording import count

WINDOW = timedelta(hours=1)
FEWEST_FOR_A_PACE = 3


@dataclass(frozen=True)
class Pace:
    per_hour: float | None
    """People who finished, over the last hour. None until there are enough to tell."""
    workers_left: int | None
    """None if the study sets no limit."""
    median_minutes: float | None
    """From opening the link to the code, of those who finished and passed."""
    reward: int
    currency: str

    @property
    def hours_left(self) -> float | None:
        return self.workers_left / self.per_hour if self.workers_left and self.per_hour else None

    @property
    def warning(self) -> str:
        if not self.reward or not self.median_minutes:
            return ""
        return estimates.pay_warning(self.reward, self.median_minutes, self.currency)

    def rows(self) -> list[tuple[str, str]]:
        rows = [
            ("Finishing an hour", f"{self.per_hour:,.0f}" if self.per_hour else "Too few to say")
        ]
        if self.workers_left is not None:
            rows.append(("People still needed", f"{self.workers_left:,}"))
        if self.hours_left:
            rows.append(("Time left at this pace", _roughly(self.hours_left)))
        if self.median_minutes:
            rows.append(("Median minutes a person", f"{self.median_minutes:,.1f}"))
        if self.median_minutes and self.reward:
            hourly = self.reward * 60 / self.median_minutes
            rows.append(("Real pay an hour", estimates.money(hourly, self.currency)))
        return rows


def measure(study: Study) -> Pace:
    now, recruiting = timezone.now(), study.document.recruiting
    # Imported coders never consented here, and have no times.
    people = study.people.filter(consented_at__isnull=False, finished_at__gt=F("arrived_at"))
    people = people.filter(returned="").exclude(attention=Person.Attention.FAILED)
    rows = list(people.values_list("arrived_at", "finished_at", "excluded"))
    minutes = [(end - start).total_seconds() / 60 for start, end, _ in rows]
    counted = [(start, end) for start, end, excluded in rows if not excluded]
    recent = [end for _, end in counted if end > now - WINDOW]
    per_hour = None
    if len(recent) >= FEWEST_FOR_A_PACE:
        running = now - min(start for start, _ in counted)
        per_hour = len(recent) / (min(WINDOW, running) / timedelta(hours=1))
    return Pace(
        per_hour=per_hour,
        workers_left=study.design.workers_left(study, len(counted)),
        median_minutes=median(minutes) if minutes else None,
        reward=recruiting.reward,
        currency=recruiting.currency,
    )


def _roughly(hours: float) -> str:
    if hours < 1.5:
        return count(max(1, round(hours * 60)), "minute")
    return count(round(hours), "hour") if hours < 48 else count(round(hours / 24), "day")
