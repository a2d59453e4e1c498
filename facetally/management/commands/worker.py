from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from foundation import commands, jobs
from foundation.errors import UserError
from foundation.jobs import worker
from foundation.ml import devices


class Command(commands.Command):
    help = "Run background jobs until stopped. `serve` starts one worker process itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--queue",
            choices=[jobs.ORDINARY, jobs.GPU],
            default=jobs.ORDINARY,
            help="gpu: only the jobs that are meant for a GPU, which other worker processes skip",
        )
        parser.add_argument(
            "--alive-file",
            type=commands.path,
            help="for a health check: touched while the database and the broker both respond",
        )

    def handle(self, *args: Any, queue: str, alive_file: Path | None, **options: Any) -> None:
        if alive_file and not settings.BROKER_URL:
            raise UserError("--alive-file is for a worker process that has CELERY_BROKER_URL.")
        if queue == jobs.GPU:
            devices.choose_device("cuda")
        self.say(f"Waiting for {'GPU ' * (queue == jobs.GPU)}jobs. Press Ctrl-C to stop.")
        if settings.BROKER_URL:
            from foundation.jobs import broker

            broker.work(queue, alive_file)
        else:
            worker.run_forever(queue=queue)
