from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from corpus import collections
from corpus.gathering import plans, runs
from corpus.gathering.models import Plan
from corpus.gathering.plan_document import PlanDocument
from corpus.gathering.run_progress import RunProgress, finish_and_report
from corpus.models import Collection
from foundation import commands, documents
from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.options import flags
from foundation.wording import count

BY = audit_log.COMMAND_LINE


class Command(commands.Command):
    help = "Plan image searches for a collection's categories, run them and download the results."

    def add_arguments(self, parser: CommandParser) -> None:
        action = commands.add_actions(parser)
        plan = action("plan", "Create a plan, or change one that has not started. Runs nothing.")
        run = action("run", "Run a plan's first wave, or resume its latest.")
        show = action("show", "Show a collection's plans and runs, with failures by cause.")
        pause = action("pause", "Pause whatever the collection is gathering, and cancel due waves.")
        for subparser in (plan, run, show, pause):
            subparser.add_argument("collection")
        for subparser in (plan, run):
            subparser.add_argument("plan", help="its name")
        plan.add_argument("--file", type=Path, help="a TOML file of the settings below")
        flags.add_flags(plan, PlanDocument)
        run.add_argument("--wave", type=commands.number_between(1, 1000), metavar="N")
        run.add_argument("--background", action="store_true", help="run it in a worker process")

    def handle(self, *args: Any, action: str, collection: str, **options: Any) -> None:
        if action == "plan":
            self.plan(collection, options)
        elif action == "run":
            self.run(plans.find(collections.find(collection), options["plan"]), options)
        elif action == "show":
            self.show(collections.find(collection))
        else:
            self.pause(collections.find(collection))

    def pause(self, collection: Collection) -> None:
        for run in (running := list(collection.gatherings.exclude(driver=""))):
            runs.pause(run, by=BY)
        self.say(f"Paused {count(len(running), 'run')}.")
        for plan in collection.plans.exclude(next_wave_at=None):
            plans.unschedule(plan, by=BY)
            self.say(f"The next wave of '{plan.name}' will not start by itself.")

    def plan(self, name: str, options: dict[str, Any]) -> None:
        existing = Plan.objects.filter(collection__name=name, name=options["plan"]).first()
        settings = existing.document if existing else {}
        settings = documents.read(options["file"]) if options["file"] else settings
        settings = settings | flags.read_flags(PlanDocument, options)
        with writing():
            plan = plans.save(collections.find_or_create(name), options["plan"], settings, by=BY)
        self.say(f"The plan '{plan.name}': {plans.estimate_size(plan)}.")
        self.say(f"To run it: facetally search run {name} {plan.name}")

    def run(self, plan: Plan, options: dict[str, Any]) -> None:
        run = plans.open_wave(plan, options["wave"] or plan.runs.count() or 1, by=BY)
        self.say(f"Wave {run.wave} of {plan.document['waves']}: {plans.estimate_size(plan)}.")
        if options["background"]:
            runs.start(run, by=BY, retrying=run.ended_at is not None)
            self.say("It runs while 'facetally serve' or 'facetally worker' does.")
            return
        plans.check_services(plan)
        finish_and_report(run, self.say)
        if (next_wave := plan.runs.count() + 1) <= plan.document["waves"]:
            where = f"{plan.collection.name} {plan.name}"
            self.say(f"For the next wave: facetally search run {where} --wave {next_wave}")

    def show(self, collection: Collection) -> None:
        if not (collection.plans.exists() or collection.gatherings.exists()):
            raise UserError(f"'{collection.name}' has no plan, and has gathered nothing.")
        for plan in collection.plans.order_by("pk"):
            waves = f"{plan.runs.count()} of {count(plan.document['waves'], 'wave')} started"
            self.say(f"The plan '{plan.name}': {plans.estimate_size(plan)}; {waves}.")
            if plan.next_wave_at:
                self.say(f"  Its next wave is due on {plan.next_wave_at:%Y-%m-%d at %H:%M} UTC.")
        for report in map(RunProgress, collection.gatherings.order_by("pk")):
            self.say(f"{report.run.source}: {report.state}. {report.reason}".rstrip())
            for line in report.lines():
                self.say(f"  {line}")
