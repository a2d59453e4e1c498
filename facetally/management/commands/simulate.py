from typing import Any

from django.core.management.base import CommandParser

from crowd.models import Study
from crowd.studies import lifecycle
from facetally.server import Server
from foundation import commands
from foundation.commands import number_between
from foundation.errors import UserError
from foundation.progress import progress_bar
from foundation.wording import count


class Command(commands.Command):
    help = "Send simulated people through a pilot study, over real HTTP."

    def add_arguments(self, parser: CommandParser) -> None:
        share = number_between(0, 1, float)
        parser.add_argument("name")
        parser.add_argument("--people", type=number_between(1, 100_000), default=20)
        parser.add_argument("--concurrency", type=number_between(1, 500), default=8)
        parser.add_argument("--url", help="a server on the same data; default: start one")
        parser.add_argument(
            "--fail-rate", type=share, default=0.15, help="the share who fail the check"
        )
        parser.add_argument(
            "--leave-rate", type=share, default=0.10, help="the share who leave early"
        )
        parser.add_argument(
            "--patience", type=number_between(0, 3600), default=120, help="seconds to wait for work"
        )
        parser.add_argument("--seed", type=int, help="fixes who fails, who leaves and their errors")

    def handle(self, *args: Any, name: str, url: str | None, **options: Any) -> None:
        study = lifecycle.find(name)
        if not study.document.pilot:
            raise UserError(
                f"'{name}' is not a pilot, and simulated answers must not mix with real ones. "
                f"For a pilot of it, run: facetally study clone {name} {name}-pilot --pilot"
            )
        if url and not url.startswith(("http://", "https://")):
            raise UserError(f"--url must look like http://127.0.0.1:8000, not '{url}'.")
        if study.state == Study.State.DRAFT:
            lifecycle.open_study(study)
            self.say(f"Opened '{name}'.")
        if study.state != Study.State.OPEN:
            raise UserError(f"'{name}' is {study.state}. Run: facetally study open {name}")
        if not url:
            server = Server("127.0.0.1", 0)
            server.serve_in_background()
            url = server.address

        from facetally.simulation import runner

        plan = runner.Plan(**{name: options[name] for name in runner.Plan._fields})
        with progress_bar("people") as progress:
            outcomes = runner.send(study, url, plan, progress)
        parts = ", ".join(f"{number} {outcome}" for outcome, number in outcomes.most_common())
        self.say(f"Of {count(options['people'], 'simulated person', 'simulated people')}, {parts}.")
        for line in study.design.report(study):
            self.say(line)
