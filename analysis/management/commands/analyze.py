from argparse import SUPPRESS, ArgumentTypeError, BooleanOptionalAction, RawDescriptionHelpFormatter
from functools import partial
from itertools import groupby
from pathlib import Path
from textwrap import fill
from typing import Any

from django.core.management.base import CommandParser

from analysis import kinds, parameters, reports
from analysis.interface import Kind, Source
from analysis.management import steps_shown
from analysis.parameters import Parameter
from analysis.stored import loaders
from audits.models import Audit
from corpus import collections
from corpus.models import Collection
from crowd.models import Study
from foundation import commands
from foundation.accounts import audit_log
from foundation.errors import UserError, suggest

METAVARS = {"integer": "N", "number": "X", "text": "TEXT", "column": "COLUMN", "table": "FILE"}
SETTING = "setting_"
COLLECTION = "collection:"


class Command(commands.Command):
    help = "Analyse a study, or tables (CSV, TSV, xlsx, Parquet, Stata or JSON Lines)."

    def add_arguments(self, parser: CommandParser) -> None:
        choices = parser.add_subparsers(dest="kind", required=True, metavar="KIND")
        for kind in kinds.by_name().values():
            _add_arguments(
                kind,
                choices.add_parser(
                    kind.name,
                    help=kind.purpose.replace("%", "%%"),
                    description=fill(kind.purpose, 80),
                    epilog=_roles_help(kind),
                    formatter_class=RawDescriptionHelpFormatter,
                ),
            )

    def handle(self, *args: Any, inputs: list[str], **options: Any) -> None:
        kind = kinds.named(options["kind"])
        given = {
            one.name: _value(one, options[SETTING + one.name])
            for one in parameters.of(kind)
            if SETTING + one.name in options
        }
        settings = parameters.settings(kind, given)
        chosen = {_role(kind, role): name for role, name in options["column"]}
        source = (len(inputs) == 1 and _subject(inputs[0], kind)) or list(map(Path, inputs))
        with steps_shown() as step:
            report = reports.analyse(kind, source, settings, chosen, step)
            if options["output"]:
                report.save(options["output"])
                if isinstance(source, Study | Collection):
                    audit_log.record_saved(source.project, source.name, f"tables of {kind.name}")
        self.say(report.json_text() if options["json"] else report.as_text())


def _add_arguments(kind: Kind, parser: Any) -> None:
    inputs = f"a study, {'collection' if kind.collections else 'audit'} or tables"
    parser.add_argument("inputs", nargs="+", metavar="NAME | FILE", help=inputs)
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        type=_role_and_name,
        metavar="ROLE=NAME",
        help="the column for a role, where it does not have a usual name",
    )
    parser.add_argument("--json", action="store_true", help="print only JSON, unrounded")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FOLDER", help="save the numbers, figures and tables"
    )
    for heading, settings in groupby(parameters.of(kind), lambda one: one.heading):
        add = parser.add_argument_group(heading.lower() or "settings").add_argument
        for one in settings:
            add(one.flag, dest=SETTING + one.name, default=SUPPRESS, **_argument(one))


def _argument(one: Parameter) -> dict[str, Any]:
    words = one.description.rstrip(".")
    if one.default not in (None, [], "", False):
        shown = ",".join(map(str, one.default)) if one.many else one.default
        words += f" (default: {shown})"
    described = {"help": words.replace("%", "%%")}
    if one.shape == "flag":
        return {**described, "action": BooleanOptionalAction}
    if one.shape == "range":
        return {**described, "nargs": 2, "metavar": ("LOW", "HIGH")}
    metavar = METAVARS.get(one.shape) or "|".join(map(str, one.choices))
    if one.may_be_a_study:
        metavar = "NAME|FILE"
    if not one.many:
        return {**described, "metavar": metavar}
    if one.shape == "table":
        return {**described, "metavar": metavar, "action": "append"}
    return {
        **described,
        "metavar": f"{metavar},...",
        "action": "extend",
        "type": parameters.split_list,
    }


def _roles_help(kind: Kind) -> str:
    lines = [
        fill(
            f"{role.description} (usually {', '.join(role.usual_names) or 'named by you'})",
            80,
            initial_indent=f"  {name:<14} ",
            subsequent_indent=" " * 17,
        )
        for name, role in kind.roles.items()
        if role.listed
    ]
    return "\n".join(["roles, for --column:", *lines]) if lines else ""


def _role_and_name(text: str) -> tuple[str, str]:
    role, _, name = (part.strip() for part in text.partition("="))
    if not role or not name:
        raise ArgumentTypeError(f"'{text}' must look like coder=WorkerId")
    return role, name


def _role(kind: Kind, word: str) -> str:
    """A role may be called by a usual name of its column: `face` for `unit`."""
    word = word.casefold().replace("-", "_")
    usual = (name for name, role in kind.roles.items() if word in role.usual_names)
    return word if word in kind.roles else next(usual, word)


def _value(one: Parameter, typed: Any) -> Any:
    if one.shape != "table":
        return one.meant(typed)
    return list(map(_source, typed)) if one.many else _source(typed)


def _subject(name: str, kind: Kind) -> Study | Audit | Collection | None:
    """A study may have its collection's name; collection:NAME then means the collection."""
    if Path(name).is_file():
        return None
    if name.startswith(COLLECTION):
        return collections.find(name.removeprefix(COLLECTION))
    if audit := Audit.objects.filter(name=name).first():
        return audit
    if kind.collections and not Study.objects.filter(name=name).exists():
        return Collection.objects.filter(name=name).first() or _source(name).study
    return _source(name).study


def _source(name: str) -> Source:
    if not Path(name).is_file():
        if study := Study.objects.filter(name=name).first():
            return Source(study=study, read_study=partial(loaders.load_table, study))
        if not Path(name).exists():
            studies = list(Study.objects.values_list("name", flat=True))
            hint = f" {suggest(name, studies)}" if studies else ""
            raise UserError(f"There is no study or file '{name}'.{hint}")
    return Source(Path(name))
