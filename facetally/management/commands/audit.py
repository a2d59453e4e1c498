import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

import analysis.kinds
from analysis import reports
from analysis.management import steps_shown
from audits import drafts, kinds, runner
from audits.files import Origin
from audits.interface import AuditKind
from audits.models import Audit
from audits.postings import explanations
from audits.providers import rates
from foundation import commands, documents
from foundation.commands import Progress
from foundation.errors import UserError
from foundation.files import text
from foundation.ml import devices
from foundation.models import Job


class Command(commands.Command):
    help = "Audit a model: create an audit and run it; or show, stop or resume one."

    def add_arguments(self, parser: CommandParser) -> None:
        action = commands.add_actions(parser)
        for kind in kinds.by_name().values():
            one = action(kind.name, kind.purpose)
            one.add_argument("name", help="the audit's name")
            one.add_argument("--file", type=commands.path, help="a document; flags override it")
            kind.add_arguments(one)
            _add_running_arguments(one, kind)
        action("list", "list the audits")
        show = action("show", "show how far an audit is")
        show.add_argument("name")
        show.add_argument("--document", action="store_true", help="print only its document")
        resume = action("resume", "start a draft, or carry on from what is stored")
        resume.add_argument("name")
        _add_running_arguments(resume, None)
        action("stop", "stop an audit, wherever it runs").add_argument("name")
        explain = action("explain", "show which words pull one posting which way")
        explain.add_argument("name", help="an audit of postings, for its models and word lists")
        explain.add_argument("posting", help="a text file, or - for standard input")
        explain.add_argument("--test", type=commands.number_between(1, 6), default=1, metavar="N")
        explain.add_argument("--json", action="store_true", help="print only JSON, with every word")
        action("discard", "delete a draft, or an audit that ended with nothing").add_argument(
            "name"
        )

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if (output := options.get("output")) and output.is_file():
            raise UserError(f"{output} is a file. Give -o a folder, which need not exist yet.")
        if action == "list":
            audits = map(runner.settle, Audit.objects.order_by("pk"))
            lines = [f"{one.name}: {one.kind_name}, {one.state}" for one in audits]
            self.say("\n".join(lines) or "No audit yet. For the kinds, run: facetally audit --help")
        elif action in kinds.by_name():
            self._run(_create(kinds.named(action), options), options)
        else:
            self._act(action, runner.settle(drafts.find(options["name"])), options)

    def _act(self, action: str, audit: Audit, options: dict[str, Any]) -> None:
        if action == "resume":
            self._run(audit, options)
        elif action == "stop":
            runner.stop(audit)
            self.say(f"Stopped. To carry on, run: facetally audit resume {audit.name}")
        elif action == "explain":
            outcome = explanations.explain(audit, _posting(options["posting"]), options["test"])
            self.say(
                json.dumps(outcome, indent=2) if options["json"] else explanations.as_text(outcome)
            )
        elif action == "discard":
            commands.confirm_deletion(f"Delete '{audit.name}' and its uploads?")
            drafts.discard(audit)
            self.say(f"Discarded {audit.name}.")
        elif options["document"]:
            self.say(audit.text.rstrip())
        else:
            self._show(audit)

    def _show(self, audit: Audit) -> None:
        standing = audit.kind.standing(audit)
        lines = [
            f"{audit.name}: an audit of {audit.kind_name}, {audit.state}.",
            audit.message,
            f"Document {audit.hash[:12]}"
            + (f", run on {audit.run_date}." if audit.run_date else "."),
            f"{standing.done:,} of {standing.total:,} done." if standing.total else "",
            *standing.lines,
            f"Tables: {', '.join(audit.kind.tables)}.",
            _next_step(audit),
        ]
        self.say("\n".join(filter(None, lines)))

    def _run(self, audit: Audit, options: dict[str, Any]) -> None:
        if options.get("budget") is not None or options.get("no_budget"):
            runner.keep_budget(audit, options["budget"])
        rates.change(audit, {name: one for name, one in options.items() if one is not None})
        plan = audit.kind.plan(audit)
        self.say("\n".join(plan.lines))
        if plan.calls:
            limit = "none" if audit.budget is None else f"{rates.money(audit.budget)} in all"
            self.say(f"Budget: {limit}.")
        resume = f"facetally audit resume {audit.name}"
        if options["plan"]:
            self.say(f"Nothing was run. To start, run: {resume}")
            return
        if plan.calls and not (options["yes"] or commands.agreed("Go ahead?")):
            raise UserError(f"Nothing was spent. To go ahead, run: {resume} --yes")
        if options["background"]:
            runner.start(audit)
            self.say("Queued for a worker, which `facetally serve` or `facetally worker` runs.")
            self.say(f"To follow it, run: facetally audit show {audit.name}")
            return
        with _progress_shown() as watcher:
            device = options.get("device", "cpu")
            runner.run_here(audit, watcher, device=device)
        if audit.state == Audit.State.RUNNING:
            self.say("Another process has taken it over.")
        elif audit.state != Audit.State.DONE:
            why = audit.message or "It was stopped."
            kept = "What was done is stored."
            if audit.replaceable:
                kept = "Nothing is stored, so the first command can be run with other settings."
            raise UserError(f"{why}\n{kept} To carry on, run: {resume}")
        else:
            self._report(audit, options["output"])

    def _report(self, audit: Audit, output: Path | None) -> None:
        kind = analysis.kinds.named(audit.kind.analysis)
        with steps_shown() as step:
            report = reports.analyse(kind, audit, step=step)
            if output:
                report.save(output)
        self.say(f"\n{report.as_text()}\n")
        if output:
            self.say(f"The numbers, figures and tables are in {output}.")
        else:
            self.say(f"For the figures, run: facetally analyze {kind.name} {audit.name} -o FOLDER")


def _add_running_arguments(parser: Any, kind: AuditKind | None) -> None:
    add = parser.add_argument
    add("--plan", action="store_true", help="only show what it would do and cost")
    add("-y", "--yes", action="store_true", help="make calls to a server without asking")
    if not kind or kind.uses_gpu:
        add("--device", choices=devices.CHOICES, default="auto", help="for a local model")
    if not kind or kind.spends:
        amount = commands.number_between(0, 10**9, float)
        either = parser.add_mutually_exclusive_group().add_argument
        either("--budget", type=amount, metavar="X", help="stop once this much is spent in all")
        either("--no-budget", action="store_true", help="remove its budget")
    if not kind or kind.metered:
        rates.add_arguments(parser)
    add("--background", action="store_true", help="leave the work to a worker")
    add("-o", "--output", type=commands.path, metavar="FOLDER", help="save the report")


def _create(kind: AuditKind, options: dict[str, Any]) -> Audit:
    file = options["file"]
    written = documents.read(file) if file else {}
    origin = Origin(folders=[file.parent] if file else [])
    return drafts.create(kind, options["name"], written, kind.settings(options), origin=origin)


def _next_step(audit: Audit) -> str:
    if audit.state == Audit.State.DONE:
        return f"For its report, run: facetally analyze {audit.kind.analysis} {audit.name}"
    if audit.state != Audit.State.RUNNING:
        return f"To go on, run: facetally audit resume {audit.name}"
    waits = audit.jobs.filter(state=Job.State.QUEUED).exists()
    return "It waits for a worker. If none is running, run: facetally worker" if waits else ""


def _posting(name: str) -> str:
    if name == "-":
        return text.decode(sys.stdin.buffer.read(), "The input")
    if not os.path.exists(path := commands.path(name or ".")):  # noqa: PTH110 (it may be any text)
        raise UserError(
            f"There is no file '{name[:60]}'. Save the posting in a text file, or give - and "
            "paste it."
        )
    return text.read_text(path)


@contextmanager
def _progress_shown() -> Iterator[runner.Watcher]:
    """A bar for each stage of the work."""
    bars: dict[str, Progress] = {}
    with ExitStack() as stack:

        def watch(words: str, done: int, total: int) -> None:
            if words not in bars:
                stack.close()
                bars.clear()
                bars[words] = stack.enter_context(commands.progress_bar(words, "done", delay=1))
            bars[words](done, total)

        yield watch
