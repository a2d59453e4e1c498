from typing import Any

from django.core.management.base import CommandParser

from foundation import accounts, commands, links, spending


class Command(commands.Command):
    help = "Print a one-time link that creates the first account, or sets a forgotten password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", nargs="?", help="default: the first researcher")

    def handle(self, *args: Any, username: str | None, **options: Any) -> None:
        researcher = accounts.find(username) if username else spending.first_owner()
        self.say(links.absolute(accounts.issue_link(researcher)))
