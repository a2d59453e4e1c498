from typing import Any

from django.core.management.base import CommandParser

from foundation import commands, devices, jobs, worker


class Command(commands.Command):
    help = "Run background jobs until stopped. `serve` starts one worker by itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--queue",
            choices=[jobs.ORDINARY, jobs.GPU],
            default=jobs.ORDINARY,
            help="gpu: only the jobs that are meant for a GPU, which other workers leave alone",
        )

    def handle(self, *args: Any, queue: str, **options: Any) -> None:
        if queue == jobs.GPU:
            devices.choose("cuda")
        self.say(f"Waiting for {'GPU ' * (queue == jobs.GPU)}jobs. Press Ctrl-C to stop.")
        worker.work(queue=queue)
