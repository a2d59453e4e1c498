from typing import Any

from django.core.management.base import CommandParser

from facetally import failed_jobs
from foundation import commands, jobs
from foundation.accounts import audit_log
from foundation.errors import UserError
from foundation.wording import count


class Command(commands.Command):
    help = "List the background jobs that failed, with their reasons; retry or dismiss them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "action", nargs="?", choices=["list", "retry", "dismiss"], default="list"
        )
        parser.add_argument("numbers", nargs="*", type=int, help="as the list gives them")
        parser.add_argument("--all", action="store_true", help="every failed job")

    def handle(self, *args: Any, action: str, numbers: list[int], **options: Any) -> None:
        failures = {failure.number: failure for failure in failed_jobs.list_failures()}
        if action == "list":
            return self._list(list(failures.values()))
        if bool(numbers) == options["all"]:
            raise UserError(f"Say what to {action}: numbers from `facetally jobs`, or --all.")
        if unknown := [number for number in numbers if number not in failures]:
            raise UserError(f"No failed job has the number {unknown[0]}. Run: facetally jobs")
        chosen = [
            failure for number, failure in failures.items() if options["all"] or number in numbers
        ]
        if action == "dismiss":
            for failure in chosen:
                failure.require_dismissible()
        apply = failed_jobs.retry if action == "retry" else failed_jobs.dismiss
        for failure in chosen:
            apply(failure, by=audit_log.COMMAND_LINE)
        total = count(sum(len(failure.jobs) for failure in chosen), "job")
        done = f"Queued {total} again, for `facetally serve` or `facetally worker` to run."
        self.say(done if action == "retry" else f"Dismissed {total}.")

    def _list(self, failures: list[failed_jobs.Failure]) -> None:
        for failure in failures:
            several = f" ({len(failure.jobs):,} jobs)" if len(failure.jobs) > 1 else ""
            self.say(f"{failure.number}  {failure.title}{several}\n    {failure.error}")
        failed = count(sum(len(failure.jobs) for failure in failures), "job")
        self.say(f"{failed} failed; {jobs.unfinished_jobs().count():,} queued or running.")
        if failures:
            self.say("Fix the cause, then run: facetally jobs retry NUMBER (or --all)")
