import shlex
import time
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.urls import reverse

from facetally.demo import folder, reports, views, world
from facetally.server import Server, add_address_arguments, supervised_worker
from foundation import commands
from foundation.progress import progress_bar

MAX_SECONDS_BEFORE_SERVING = 35
"""On a slow machine the last reports are computed while the visitor looks around."""


class Command(commands.Command):
    help = "Serve every kind of study, filled by simulated people, in a data folder of its own."

    def add_arguments(self, parser: CommandParser) -> None:
        add_address_arguments(parser)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        deadline = time.monotonic() + MAX_SECONDS_BEFORE_SERVING
        server = Server(host, port)
        with supervised_worker():
            if not folder.is_filled():
                from facetally.demo import populate

                self.say("Making the demo. Every picture, person and answer in it is simulated.")
                populate.fill()
                folder.mark_filled()
            with progress_bar("reports", delay=0.5) as progress:
                reports.wait_until_computed(deadline, progress)
            self.say(
                "\nOther commands reach the demo by its folder. Delete that to start again.\n"
                f"  FACETALLY_HOME={shlex.quote(str(settings.HOME))} "
                f"facetally export {world.LABELLING} labels -o labels.csv"
            )
            paths = {
                "Researcher (start here)": reverse("demo-enter", args=[views.KEY]),
                "Coder": reverse("demo-try", args=[world.LABELLING]),
                "Participant in the experiment": reverse("demo-try", args=[world.EXPERIMENT]),
                "Rater in the status survey": reverse("demo-try", args=[world.SURVEY]),
            }
            server.serve_pages(self.say, paths)
