"""How far a run has come, from its kept counts."""

from dataclasses import dataclass

from corpus.gathering import runs
from corpus.gathering.models import (
    ADDED,
    COPY,
    DONE,
    LABELS_ONLY,
    NO_FAILURE,
    REPEAT,
    WAITING,
    Run,
    Term,
)
from corpus.models import Collection
from corpus.sources import failures
from foundation.wording import count

RUNS_SHOWN = 3


@dataclass(frozen=True)
class Cause:
    name: str
    number: int
    of_searches: bool

    @property
    def key(self) -> str:
        return f"search {self.name}" if self.of_searches else self.name

    @property
    def title(self) -> str:
        return f"{'Searches failed' if self.of_searches else 'Failed'}: {self.name}"

    @property
    def advice(self) -> str:
        own = self.name == failures.BLOCKED
        return failures.ADVICE.get(self.name, "") if own == self.of_searches else ""


class Report:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.state, self.why = runs.standing(run)
        self.entries = sum(run.entry_counts.values())
        self.entries_done = self.entries - run.entry_counts.get(WAITING, 0)
        self.searches = sum(run.search_counts.values())
        self.searches_done = self.searches - run.search_counts.get(WAITING, 0)
        self.has_labels = run.listed and "set_gender" in run.columns
        self.can_retry = bool(runs.retriable(run.entry_counts | run.search_counts))

    @property
    def usable(self) -> int:
        return sum(self.run.entry_counts.get(one, 0) for one in (ADDED, COPY, REPEAT, LABELS_ONLY))

    def outcomes(self) -> list[tuple[str, int]]:
        counts = self.run.entry_counts
        lines = {
            "Searches made": self.run.search_counts.get(DONE, 0),
            "New images": counts.get(ADDED, 0),
            "Copies of an image, stored once with each place kept": counts.get(COPY, 0),
            "Repeats within a search condition, dropped": counts.get(REPEAT, 0),
            "Labels without a photograph": counts.get(LABELS_ONLY, 0),
            "Waiting": counts.get(WAITING, 0),
        }
        return [(words, number) for words, number in lines.items() if number]

    def causes(self) -> list[Cause]:
        """Searches first, then the commonest first."""
        return [
            Cause(name, number, of_searches)
            for of_searches, counts in (
                (True, self.run.search_counts),
                (False, self.run.entry_counts),
            )
            for name, number in _failures(counts)
        ]

    def failed(self, cause: Cause, start: int, most: int) -> list[tuple[str, str, str]]:
        """What failed, its category, and the detail."""
        if not cause.of_searches:
            entries = self.run.entries.filter(outcome=cause.name).order_by("due", "pk")
            return list(entries.values_list("file", "category", "detail")[start : start + most])
        searches = self.run.searches.filter(outcome=cause.name).order_by("engine", "number")
        return [
            (f"{one.condition.query} on {one.engine}", one.category, one.detail)
            for one in searches.select_related("condition")[start : start + most]
        ]

    def lines(self) -> list[str]:
        lines = [f"{words}: {number:,}." for words, number in self.outcomes()]
        if causes := self.causes():
            lines.append("Failures, by cause:")
        for cause in causes:
            nouns = ("search", "searches") if cause.of_searches else ("file", "files")
            line = f"  {cause.name}: {count(cause.number, *nouns)}"
            for name, _, detail in self.failed(cause, 0, 1):
                line += f", such as {name}" + (f" ({detail})" if detail else "")
            lines.append(f"{line}. {cause.advice}".rstrip())
        return lines + self.run.notes


class Summary:
    """What a collection's pages show of its gathering."""

    def __init__(self, collection: Collection, *, brief: bool = False) -> None:
        every = list(collection.gatherings.order_by("-pk"))
        latest = 1 if brief else RUNS_SHOWN
        shown = [run for at, run in enumerate(every) if at < latest or not run.ended_at]
        self.reports = list(map(Report, shown))
        self.older = [] if brief else [run for run in every if run not in shown]
        self.busy = any(report.state == "running" for report in self.reports)
        self.undecided = collection.terms.filter(decision=Term.Decision.UNDECIDED).count()


def _failures(counts: dict[str, int]) -> list[tuple[str, int]]:
    failed = [(name, number) for name, number in counts.items() if name not in NO_FAILURE]
    return sorted(failed, key=lambda pair: (-pair[1], pair[0]))
