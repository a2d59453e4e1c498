from typing import Any

from django.core.management.base import CommandParser

from crowd.models import Study
from crowd.participants import lookup, personal_links, withdrawal
from crowd.studies import lifecycle
from foundation import commands
from foundation.accounts import audit_log
from foundation.errors import UserError


class Command(commands.Command):
    help = "Create and list a study's personal links, and erase a person's data."

    def add_arguments(self, parser: CommandParser) -> None:
        add_action = commands.add_actions(parser)
        links = add_action("links", "List the personal links, after creating one for each name.")
        links.add_argument("study")
        links.add_argument("names", nargs="*", metavar="name")
        erase = add_action("erase", "Erase a person's data permanently, and reopen their work.")
        erase.add_argument("study")
        erase.add_argument("person", help="a pseudonym such as p0001, or a recruiter id")
        erase.add_argument("--yes", action="store_true", help="confirm: it cannot be undone")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        study = lifecycle.find(options["study"])
        if action == "links":
            self.links(study, options["names"])
        else:
            self.erase(study, options["person"], options["yes"])

    def links(self, study: Study, names: list[str]) -> None:
        if names:
            personal_links.issue_links(study, names, by=audit_log.COMMAND_LINE)
        rows = list(personal_links.links_table(study).rows)
        if rows and not names:
            audit_log.record_command_export(study.project, study.name, "personal links")
        for row in rows:
            self.say("\t".join(row))
        if not rows:
            self.say(f"No links yet. Create them with: facetally people links {study.name} NAME...")

    def erase(self, study: Study, name: str, confirmed: bool) -> None:
        people = lookup.find_to_erase(study, name.strip())
        if not confirmed and (records := withdrawal.include_counterparts(*people)):
            called = withdrawal.join_names(records)
            raise UserError(f"Erasing the data of {called} cannot be undone. Add --yes to do it.")
        self.say(withdrawal.describe_erasure(withdrawal.erase(*people, by=audit_log.COMMAND_LINE)))
