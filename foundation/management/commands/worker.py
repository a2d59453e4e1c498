from typing import Any

from foundation import commands, worker


class Command(commands.Command):
    help = "Run background jobs until stopped. `serve` starts one worker by itself."

    def handle(self, *args: Any, **options: Any) -> None:
        self.say("Waiting for jobs. Press Ctrl-C to stop.")
        worker.work()
