"""A run's progress, from its stored counts."""

from collections.abc import Callable
from dataclasses import dataclass

from corpus.gathering import runs
from corpus.gathering.models import ADDED, COPY, DONE, LABELS_ONLY, NO_FAILURE, REPEAT, WAITING, Run
from corpus.models import Collection
from corpus.sources import failures
from foundation.errors import UserError
from foundation.progress import progress_bar
from foundation.wording import count

RUNS_SHOWN = 3


@dataclass(frozen=True)
class FailureCause:
    name: str
    number: int
    is_search: bool

    @property
    def key(self) -> str:
        return f"search {self.name}" if self.is_search else self.name

    @property
    def title(self) -> str:
        return f"{'Searches failed' if self.is_search else 'Failed'}: {self.name}"

    @property
    def advice(self) -> str:
        is_search_only = self.name == failures.BLOCKED
        return failures.ADVICE.get(self.name, "") if is_search_only == self.is_search else ""


class RunProgress:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.state, self.reason = runs.get_state(run)
        self.entries = sum(run.entry_counts.values())
        self.entries_done = self.entries - run.entry_counts.get(WAITING, 0)
        self.searches = sum(run.search_counts.values())
        self.searches_done = self.searches - run.search_counts.get(WAITING, 0)
        self.has_labels = run.listed and "set_gender" in run.columns
        self.is_usable = bool(run.entry_counts.keys() & {ADDED, COPY, REPEAT, LABELS_ONLY})
        self.can_retry = bool(runs.retryable_causes(run.entry_counts | run.search_counts))

    def outcomes(self) -> list[tuple[str, int]]:
        counts = self.run.entry_counts
        lines = {
            "Searches made": self.run.search_counts.get(DONE, 0),
            "New images": counts.get(ADDED, 0),
            "Copies of an image, stored once with each occurrence kept": counts.get(COPY, 0),
            "Repeats within a search condition, dropped": counts.get(REPEAT, 0),
            "Labels without a photograph": counts.get(LABELS_ONLY, 0),
            "Waiting": counts.get(WAITING, 0),
        }
        return [(label, number) for label, number in lines.items() if number]

    def causes(self) -> list[FailureCause]:
        """Searches first, then the most common first."""
        tallies = {True: self.run.search_counts, False: self.run.entry_counts}
        causes = [
            FailureCause(name, number, is_search)
            for is_search, counts in tallies.items()
            for name, number in counts.items()
            if name not in NO_FAILURE
        ]
        return sorted(causes, key=lambda cause: (not cause.is_search, -cause.number, cause.name))

    def list_failures(self, cause: FailureCause, start: int, limit: int) -> list[tuple[str, ...]]:
        """What failed, its category, and the detail."""
        if not cause.is_search:
            entries = self.run.entries.filter(outcome=cause.name).order_by("due", "pk")
            return list(entries.values_list("file", "category", "detail")[start : start + limit])
        searches = self.run.searches.filter(outcome=cause.name).order_by("engine", "number")
        return [
            (f"{search.condition.query} on {search.engine}", search.category, search.detail)
            for search in searches.select_related("condition")[start : start + limit]
        ]

    def lines(self) -> list[str]:
        lines = [f"{label}: {number:,}." for label, number in self.outcomes()]
        if causes := self.causes():
            lines.append("Failures, by cause:")
        for cause in causes:
            nouns = ("search", "searches") if cause.is_search else ("file", "files")
            line = f"  {cause.name}: {count(cause.number, *nouns)}"
            for name, _, detail in self.list_failures(cause, 0, 1):
                line += f", such as {name}" + (f" ({detail})" if detail else "")
            lines.append(f"{line}. {cause.advice}".rstrip())
        return lines + self.run.notes


class GatheringSummary:
    """What a collection's pages show of its gathering."""

    def __init__(self, collection: Collection, *, brief: bool = False) -> None:
        all_runs = list(collection.gatherings.order_by("-pk"))
        latest = 1 if brief else RUNS_SHOWN
        shown = [run for index, run in enumerate(all_runs) if index < latest or not run.ended_at]
        self.reports = list(map(RunProgress, shown))
        self.older = [] if brief else [run for run in all_runs if run not in shown]
        self.busy = any(report.state == "running" for report in self.reports)
        self.undecided = collection.terms.filter(decision="undecided").count()


def finish_and_report(run: Run, say: Callable[[str], None]) -> None:
    """For commands: finish a run in this process. One that had ended retries its failures."""
    run.refresh_from_db()
    before = run.entry_counts.get(ADDED, 0)
    if run.ended_at:
        runs.retry(run)
    with progress_bar("steps", delay=1) as progress:
        runs.run_in_process(run, progress)
    report, name = RunProgress(run), run.collection.name
    for line in report.lines():
        say(line)
    if causes := report.causes():
        table = "searches" if causes[0].is_search else "gathered"
        say(f"To list them all: facetally export {name} {table} -o {table}.csv")
    if report.can_retry:
        say("Run the same command to retry the failures that may be temporary.")
    if not run.ended_at:
        raise UserError("It was paused, or taken over by another command or by the console.")
    if not report.is_usable:
        raise UserError(f"{run.title} gave no usable image, so nothing was added.")
    if report.has_labels:
        say(f"For the age gap by the set's own labels: facetally analyze age-gap {name}")
    if run.entry_counts.keys() != {LABELS_ONLY}:
        say(f"Added {count(run.entry_counts.get(ADDED, 0) - before, 'image')} to '{name}'.")
    if failed := sum(cause.number for cause in causes if cause.is_search):
        raise UserError(
            f"{count(failed, 'search', 'searches')} failed, so the wave is not complete."
        )
