from typing import Any

from django.core.management.base import CommandParser

from facetally import tokens
from foundation import commands
from foundation.accounts import researchers
from foundation.errors import UserError
from foundation.models import Researcher


class Command(commands.Command):
    help = "Create, list or revoke tokens for the API."

    def add_arguments(self, parser: CommandParser) -> None:
        add = commands.add_actions(parser)
        create = add("create", "print a new token, which cannot be shown again")
        revoke = add("revoke", "stop a token from working")
        for action in (create, revoke):
            action.add_argument("name", help="what the token is for, such as laptop")
        for action in (create, revoke, add("list", "list a researcher's tokens")):
            action.add_argument("--user", help="needed if there are several researchers")

    def handle(self, *args: Any, action: str, user: str | None, **options: Any) -> None:
        researcher = _find(user)
        if action == "create":
            self.say(tokens.issue(researcher, options["name"]))
        elif action == "revoke":
            tokens.revoke(researcher, options["name"])
            self.say(f"The token '{options['name']}' no longer works.")
        else:
            held = researcher.apitoken_set.order_by("pk")
            lines = [f"{token.name}  created {token.created_at:%Y-%m-%d}" for token in held]
            self.say("\n".join(lines) or f"{researcher.username} has no tokens.")


def _find(username: str | None) -> Researcher:
    usernames = list(Researcher.objects.order_by("pk").values_list("username", flat=True))
    if not usernames:
        raise UserError("There is no researcher yet. Create the account with: facetally signin")
    if username is None and len(usernames) > 1:
        raise UserError(f"Say whose token it is with --user: {', '.join(usernames)}.")
    return researchers.find(username or usernames[0])
