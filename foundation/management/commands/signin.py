from typing import Any

from django.core.management.base import CommandParser

from foundation import accounts, commands, links
from foundation.errors import UserError, suggest
from foundation.models import Researcher


class Command(commands.Command):
    help = "Print a one-time link that creates the first account, or sets a forgotten password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", nargs="?", help="default: the first researcher")

    def handle(self, *args: Any, username: str | None, **options: Any) -> None:
        researchers = {one.username: one for one in Researcher.objects.order_by("pk")}
        if username and username not in researchers:
            raise UserError(
                f"There is no researcher '{username}'. {suggest(username, researchers)}"
            )
        researcher = researchers[username] if username else next(iter(researchers.values()), None)
        self.say(links.absolute(accounts.issue_link(researcher)))
