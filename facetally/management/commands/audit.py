import json
import os
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

import analysis.kinds
from analysis.runner import analyze
from audits import drafts, kinds, runner
from audits.calls import rates
from audits.calls.rates import RunOptions
from audits.files import Origin
from audits.kinds import AuditKind
from audits.models import Audit, load_kinds
from audits.postings import explanations
from foundation import commands, documents
from foundation.errors import UserError
from foundation.files import text
from foundation.ml import devices
from foundation.models import Job
from foundation.options import flags
from foundation.progress import progress_bar
from foundation.tables import catalog


class Command(commands.Command):
    help = "Audit a model: create an audit and run it; or show, stop or resume one."

    def add_arguments(self, parser: CommandParser) -> None:
        action = commands.add_actions(parser)
        for kind in load_kinds().values():
            create = action(kind.name, kind.purpose)
            create.add_argument("name", help="the audit's name")
            create.add_argument(
                "--file", type=commands.path, help="an audit file; flags override it"
            )
            flags.add_flags(create, kind.options_type)
            _add_run_flags(create, kind)
        action("list", "list the audits")
        show = action("show", "show an audit's progress")
        show.add_argument("name")
        show.add_argument("--document", action="store_true", help="print only its document")
        resume = action("resume", "start a draft, or continue from what is stored")
        resume.add_argument("name")
        _add_run_flags(resume, None)
        action("stop", "stop an audit, wherever it runs").add_argument("name")
        explain = action("explain", "show which words make one posting feminine or masculine")
        explain.add_argument("name", help="an audit of postings, for its models and word lists")
        explain.add_argument("posting", help="a text file, or - for standard input")
        explain.add_argument("--test", type=commands.number_between(1, 6), default=1, metavar="N")
        explain.add_argument("--json", action="store_true", help="print only JSON, with every word")
        action("discard", "delete a draft, or an audit that stored nothing").add_argument("name")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if (output := options.get("output")) and output.is_file():
            raise UserError(f"{output} is a file. Give -o a folder, which need not exist yet.")
        if action == "list":
            audits = map(runner.stop_if_abandoned, Audit.objects.order_by("pk"))
            lines = [f"{audit.name}: {audit.kind_name}, {audit.state}" for audit in audits]
            self.say("\n".join(lines) or "No audit yet. For the kinds, run: facetally audit --help")
            return
        run_options = RunOptions.parse(flags.read_flags(RunOptions, options))
        if action in load_kinds():
            self._run(_create(kinds.get_kind(action), options), run_options, options)
            return
        audit = runner.stop_if_abandoned(drafts.find(options["name"]))
        if action == "resume":
            self._run(audit, run_options, options)
        elif action == "stop":
            runner.stop(audit)
            self.say(f"Stopped. To resume, run: facetally audit resume {audit.name}")
        elif action == "explain":
            result = explanations.explain(audit, _read_posting(options["posting"]), options["test"])
            as_json = options["json"]
            self.say(json.dumps(result, indent=2) if as_json else explanations.to_text(result))
        elif action == "discard":
            commands.confirm_deletion(f"Delete '{audit.name}' and its uploads?")
            drafts.discard(audit)
            self.say(f"Discarded {audit.name}.")
        elif options["document"]:
            self.say(audit.text.rstrip())
        else:
            self._show(audit)

    def _show(self, audit: Audit) -> None:
        status = audit.kind.status(audit)
        lines = [
            f"{audit.name}: an audit of {audit.kind_name}, {audit.state}.",
            audit.message,
            f"Document {audit.hash[:12]}"
            + (f", run on {audit.run_date}." if audit.run_date else "."),
            f"{status.done:,} of {status.total:,} done." if status.total else "",
            *status.lines,
            f"Tables: {', '.join(catalog.list_tables(audit))}.",
            _suggest_next_step(audit),
        ]
        self.say("\n".join(filter(None, lines)))

    def _run(self, audit: Audit, run_options: RunOptions, options: dict[str, Any]) -> None:
        if run_options.budget is not None or run_options.no_budget:
            runner.set_budget(audit, run_options.budget)
        rates.update_meter(audit, run_options.model_dump(exclude_unset=True))
        plan = audit.kind.plan(audit)
        self.say("\n".join(plan.lines))
        if plan.calls:
            limit = (
                "none" if audit.budget is None else f"{rates.format_money(audit.budget)} in total"
            )
            self.say(f"Budget: {limit}.")
        resume = f"facetally audit resume {audit.name}"
        if options["plan"]:
            self.say(f"Nothing was run. To start, run: {resume}")
            return
        if plan.calls and not (options["yes"] or commands.ask_yes_no("Go ahead?")):
            raise UserError(f"Nothing was spent. To go ahead, run: {resume} --yes")
        if options["background"]:
            runner.start(audit)
            self.say("Queued for a worker, which `facetally serve` or `facetally worker` runs.")
            self.say(f"To follow it, run: facetally audit show {audit.name}")
            return
        with progress_bar(delay=1) as progress:
            runner.run_in_foreground(audit, progress, device=options.get("device", "cpu"))
        if audit.state == Audit.State.RUNNING:
            self.say("Another process has taken it over.")
        elif audit.state != Audit.State.DONE:
            cause = audit.message or "It was stopped."
            stored = "What was done is stored."
            if audit.is_replaceable:
                stored = "Nothing is stored, so the first command can be run with other settings."
            raise UserError(f"{cause}\n{stored} To resume, run: {resume}")
        else:
            self._report(audit, options["output"])

    def _report(self, audit: Audit, output: Path | None) -> None:
        kind = analysis.kinds.get_kind(audit.kind.analysis)
        with progress_bar(delay=2, keep=False) as progress:
            report = analyze(kind, [audit], progress=progress)
            if output:
                report.save(output, progress)
        self.say(f"\n{report.to_text()}\n")
        if output:
            self.say(f"The numbers, figures and tables are in {output}.")
        else:
            self.say(f"For the figures, run: facetally analyze {kind.name} {audit.name} -o FOLDER")


def _add_run_flags(parser: Any, kind: AuditKind | None) -> None:
    """Without a kind, those of every kind."""
    add = parser.add_argument
    add("--plan", action="store_true", help="only show what it would do and cost")
    add("-y", "--yes", action="store_true", help="make calls to a server without asking")
    if not kind or kind.uses_gpu:
        add("--device", choices=devices.CHOICES, default="auto", help="for a local model")
    add("--background", action="store_true", help="leave the work to a worker")
    add("-o", "--output", type=commands.path, metavar="FOLDER", help="save the report")
    if not kind or kind.is_metered:
        flags.add_flags(parser, RunOptions)
    elif kind.has_budget:
        flags.add_flags(parser, RunOptions, omit=[*rates.METER_OPTIONS, "forget_batches"])


def _create(kind: AuditKind, options: dict[str, Any]) -> Audit:
    file = options["file"]
    document = documents.read(file) if file else {}
    overrides = kind.options_type.parse(flags.read_flags(kind.options_type, options)).to_settings()
    origin = Origin(folders=[file.parent] if file else [])
    return drafts.create(kind, options["name"], document, overrides, origin=origin)


def _suggest_next_step(audit: Audit) -> str:
    if audit.state == Audit.State.DONE:
        return f"For its report, run: facetally analyze {audit.kind.analysis} {audit.name}"
    if audit.state != Audit.State.RUNNING:
        return f"To continue, run: facetally audit resume {audit.name}"
    if audit.jobs.filter(state=Job.State.QUEUED).exists():
        return "It is waiting for a worker. If none is running, run: facetally worker"
    return ""


def _read_posting(name: str) -> str:
    if name == "-":
        return text.decode(sys.stdin.buffer.read(), "The input")
    if not (name.strip() and os.path.exists(commands.path(name))):  # noqa: PTH110 (it is any text)
        raise UserError(
            f"There is no file '{name[:60]}'. Save the posting in a text file, or give - and "
            "paste it."
        )
    return text.read_text(commands.path(name))
