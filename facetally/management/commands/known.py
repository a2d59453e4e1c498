from typing import Any

from django.core.management.base import CommandParser

from annotation.quality import known, validation
from annotation.scheme import require_labelling
from crowd.studies import lifecycle
from foundation import commands
from foundation.accounts import audit_log


class Command(commands.Command):
    help = "Give a labelling study faces of known gender and age, and see how its coders do."

    def add_arguments(self, parser: CommandParser) -> None:
        add = commands.add_actions(parser)
        load = add("set", "replace a draft's known faces, or correct an opened study's answers")
        clear = add("clear", "remove a draft's known faces")
        for action in (load, clear, add("show", "print the coders' accuracy on them")):
            action.add_argument("name", help="the study")
        load.add_argument("table", type=commands.path, help="one row per face: file, gender, age")
        load.add_argument(
            "--collection",
            default="",
            help="the collection with these faces (default: the study's own)",
        )

    def handle(self, *args: Any, action: str, name: str, **options: Any) -> None:
        study = lifecycle.find(name)
        require_labelling(study)
        if action == "set":
            table, collection = options["table"], options["collection"]
            for note in known.load(study, table, collection, by=audit_log.COMMAND_LINE):
                self.say(note)
        elif action == "clear":
            known.clear(study, by=audit_log.COMMAND_LINE)
        self.say(f"{study.name} has {known.describe(study)}.")
        if accuracies := validation.study_accuracy(study):
            self.say(validation.describe_sample(study))
        for group, accuracy in accuracies.items():
            self.say(
                f"{group}: gender right {accuracy.gender}; age bin right {accuracy.age}; "
                f"age bias in bins {accuracy.age_bias}"
            )
