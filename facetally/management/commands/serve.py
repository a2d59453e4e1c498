from typing import Any

from django.core.management.base import CommandParser

from facetally.server import Server, add_address_arguments
from foundation import commands


class Command(commands.Command):
    help = "Run the website and a worker process."

    def add_arguments(self, parser: CommandParser) -> None:
        add_address_arguments(parser)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        Server(host, port).serve(self.say, {})
