from typing import Any

from django.core.management.base import CommandParser

from foundation import commands
from foundation.accounts import researchers, spending
from foundation.web import links


class Command(commands.Command):
    help = "Print a one-time link that creates the first account, or sets a forgotten password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", nargs="?", help="default: the first researcher")

    def handle(self, *args: Any, username: str | None, **options: Any) -> None:
        researcher = researchers.find(username) if username else spending.first_owner()
        self.say(links.absolute_url(researchers.issue_link(researcher)))
