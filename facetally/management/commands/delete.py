from typing import Any

from django.core.management.base import CommandParser

from corpus import collections
from corpus.gathering import plans
from crowd.studies import lifecycle
from facetally import deletion
from foundation import commands
from foundation.accounts import audit_log
from foundation.errors import UserError


class Command(commands.Command):
    help = "Delete a draft study, an empty collection, or a search plan that has not started."

    def add_arguments(self, parser: CommandParser) -> None:
        add_action = commands.add_actions(parser)
        study = add_action("study", "Delete a draft.")
        collection = add_action("collection", "Delete a collection that holds no image.")
        plan = add_action("plan", "Delete a search plan that has not started.")
        plan.add_argument("collection")
        for action in (study, collection, plan):
            action.add_argument("name")
            action.add_argument("--yes", action="store_true", help="confirm: it cannot be undone")

    def handle(self, *args: Any, action: str, name: str, **options: Any) -> None:
        target: deletion.Deletable
        if action == "plan":
            target = plans.find(collections.find(options["collection"]), name)
        else:
            target = lifecycle.find(name) if action == "study" else collections.find(name)
        what = deletion.check(target)
        if not (options["yes"] or commands.ask_yes_no(f"Delete {what}?")):
            raise UserError(f"Nothing was deleted. To delete {what}, add --yes.")
        deletion.delete(target, by=audit_log.COMMAND_LINE)
        self.say(f"Deleted {what}.")
