"""How far a run has come, from its kept counts."""

from dataclasses import dataclass

from corpus.gathering import runs
from corpus.gathering.models import ADDED, COPY, DONE, LABELS_ONLY, NO_FAILURE, REPEAT, WAITING, Run
from corpus.sources import failures
from foundation.wording import count


@dataclass(frozen=True)
class Cause:
    name: str
    number: int
    of_searches: bool
    example: str
    detail: str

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
        """Searches first, then the commonest first; each with an example."""
        causes = []
        for name, number in _failures(self.run.search_counts):
            first = self.run.searches.filter(outcome=name).order_by("engine", "number")
            if search := first.select_related("condition").first():
                example = f"{search.condition.query} on {search.engine}"
                causes.append(Cause(name, number, True, example, search.detail))
        for name, number in _failures(self.run.entry_counts):
            if entry := self.run.entries.filter(outcome=name).order_by("due", "pk").first():
                causes.append(Cause(name, number, False, entry.file, entry.detail))
        return causes

    def lines(self) -> list[str]:
        lines = [f"{words}: {number:,}." for words, number in self.outcomes()]
        if causes := self.causes():
            lines.append("Failures, by cause:")
        for cause in causes:
            what = count(cause.number, *(("search", "searches") if cause.of_searches else ("file",)))
            detail = f" ({cause.detail})" if cause.detail else ""
            line = f"  {cause.name}: {what}, such as {cause.example}{detail}. {cause.advice}"
            lines.append(line.rstrip())
        return lines + self.run.notes


def _failures(counts: dict[str, int]) -> list[tuple[str, int]]:
    failed = [(name, number) for name, number in counts.items() if name not in NO_FAILURE]
    return sorted(failed, key=lambda pair: (-pair[1], pair[0]))
