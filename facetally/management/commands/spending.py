from typing import Any

from django.core.management.base import CommandParser

from facetally import spending_report
from foundation import commands
from foundation.accounts import audit_log, researchers, spending
from foundation.models import Researcher


class Command(commands.Command):
    help = "Grant or revoke the permission to spend the server's tokens and keys, or show its use."

    def add_arguments(self, parser: CommandParser) -> None:
        add = commands.add_actions(parser)
        add("show", "list who may spend, and what each project has spent")
        add("grant", "let a researcher spend").add_argument("username")
        add("revoke", "stop a researcher from spending").add_argument("username")

    def handle(self, *args: Any, action: str, username: str = "", **options: Any) -> None:
        if action != "show":
            spending.set_permission(
                researchers.find(username), action == "grant", by=audit_log.COMMAND_LINE
            )
        names = Researcher.objects.order_by("pk").values_list("username", flat=True)
        allowed = [name for name in names if not spending.denial_reason(name)]
        self.say(f"May spend: {', '.join([*allowed, 'the command line'])}.")
        if action == "show":
            lines = ["\t".join(expense) for expense in spending_report.expenses()]
            self.say("\n".join(lines) or "Nothing has been spent.")
