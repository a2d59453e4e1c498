from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from corpus import collections
from corpus.gathering import terms
from corpus.gathering.models import Term
from corpus.models import Collection
from foundation import commands, names
from foundation.accounts import audit_log
from foundation.errors import UserError

BY = audit_log.COMMAND_LINE


class Command(commands.Command):
    help = "List the categories that a collection will search for, and review the marked ones."

    def add_arguments(self, parser: CommandParser) -> None:
        action = commands.add_actions(parser)
        add = action("add", "Add a list: a table, or a text file with one category per line.")
        wordnet = action("wordnet", "Add WordNet's kinds of people as candidates.")
        for adder in (add, wordnet):
            adder.add_argument("collection", help="created if it is new")
            adder.add_argument("--wordnet", type=commands.path, help="its folder or archive")
            adder.add_argument("--reviewed", action="store_true", help="keep the marked ones too")
        add.add_argument("file", type=Path)
        add.add_argument("--column", default="", help="the categories' column, if not 'category'")
        wordnet.add_argument("--under", default="person", help="only kinds of this, such as worker")
        wordnet.add_argument("--capitalised", action="store_true", help="include words like Quaker")
        review = action("review", "List the marked categories that need a decision.")
        review.add_argument("collection")
        review.add_argument("--show", choices=list(terms.FILTERS), default="undecided")
        for name in ("keep", "drop"):
            decide = action(name, f"{name.title()} categories, by name or by mark.")
            decide.add_argument("collection")
            decide.add_argument("names", nargs="*", metavar="CATEGORY")
            decide.add_argument("--gendered", action="store_true", help="all marked only gendered")
            decide.add_argument("--offensive", action="store_true", help="all marked offensive")

    def handle(self, *args: Any, action: str, collection: str, **options: Any) -> None:
        if action in ("add", "wordnet"):
            found = self.add(names.check(collection), action, options)
        elif action == "review":
            self.review(found := collections.find(collection), options["show"])
        else:
            self.decide(found := collections.find(collection), action == "keep", options)
        counts = terms.count_terms(found)
        sizes = (f"{counts[f'n_{key}']:,} {key}" for key in ("kept", "dropped", "undecided"))
        self.say(f"'{found.name}' now has {', '.join(sizes)}.")
        if counts["n_undecided"] and action != "review":
            self.say(f"To list them: facetally categories review {found.name}")
        elif counts["n_undecided"]:
            self.say(f"To decide: facetally categories keep|drop {found.name} --help")

    def add(self, name: str, action: str, options: dict[str, Any]) -> Collection:
        location = options["wordnet"]
        if action == "add":
            found = terms.from_file(options["file"], options["column"], location)
        else:
            found = terms.from_wordnet(
                options["under"], location, capitalised=options["capitalised"]
            )
        collection = collections.find_or_create(name)
        self.say(terms.add(collection, found, by=BY, reviewed=options["reviewed"]))
        return collection

    def review(self, collection: Collection, which: str) -> None:
        for term in terms.filter_terms(collection, which).iterator():
            marks = ", ".join(mark for mark in ("gendered", "offensive") if getattr(term, mark))
            self.say(f"{term.name:<28} {term.decision:<10} {marks:<20} {term.meaning}".rstrip())

    def decide(self, collection: Collection, keep: bool, options: dict[str, Any]) -> None:
        if not (options["names"] or options["gendered"] or options["offensive"]):
            raise UserError("Name some categories, or give --gendered or --offensive.")
        ids = terms.find_ids(collection, options["names"])
        undecided = collection.terms.filter(decision=Term.Decision.UNDECIDED)
        for offensive, is_selected in ((False, options["gendered"]), (True, options["offensive"])):
            if is_selected:
                ids += undecided.filter(offensive=offensive).values_list("pk", flat=True)
        self.say(terms.decide(collection, ids, keep=keep, by=BY))
