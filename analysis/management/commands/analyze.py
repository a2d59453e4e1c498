import csv
import json
from argparse import SUPPRESS, ArgumentTypeError, BooleanOptionalAction, RawDescriptionHelpFormatter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill
from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

from analysis import kinds, parameters, reports
from analysis.interface import Kind, Source
from analysis.parameters import Parameter
from analysis.results import Step
from crowd.models import Study
from foundation import commands, storage
from foundation.errors import UserError, suggest
from foundation.tables import writing

METAVARS = {"integer": "N", "number": "X", "text": "TEXT", "column": "COLUMN", "table": "FILE"}
SETTING = "setting_"


class Command(commands.Command):
    help = "Analyse a study, or tables (CSV, TSV or xlsx)."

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
        source = (len(inputs) == 1 and _source(inputs[0]).study) or list(map(Path, inputs))
        with _steps_shown() as step:
            report = reports.analyse(kind, source, settings, chosen, step)
            as_json = json.dumps(report.as_json(), indent=2, allow_nan=False)
            if options["output"]:
                _save(report, as_json, options["output"])
        self.say(as_json if options["json"] else report.as_text())


def _add_arguments(kind: Kind, parser: Any) -> None:
    parser.add_argument("inputs", nargs="+", metavar="NAME | FILE", help="a study, or tables")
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
    group = parser.add_argument_group("settings")
    for one in parameters.of(kind):
        group.add_argument(one.flag, dest=SETTING + one.name, default=SUPPRESS, **_argument(one))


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
    if not one.many:
        return {**described, "metavar": metavar}
    if one.shape == "table":
        return {**described, "metavar": metavar, "action": "append"}
    return {**described, "metavar": f"{metavar},...", "action": "extend", "type": _listed}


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


def _listed(text: str) -> list[str]:
    """Items that hold a comma go in double quotation marks."""
    items = next(csv.reader([text], skipinitialspace=True), [])
    return [item.strip() for item in items if item.strip()]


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
    if one.shape not in ("table", "choice"):
        return typed
    choices = {str(choice): choice for choice in one.choices}
    meant = [
        _source(item) if one.shape == "table" else choices.get(item, item)
        for item in (typed if one.many else [typed])
    ]
    return meant if one.many else meant[0]


def _source(name: str) -> Source:
    if not Path(name).is_file():
        if study := Study.objects.filter(name=name).first():
            return Source(study=study)
        if not Path(name).exists():
            studies = list(Study.objects.values_list("name", flat=True))
            hint = f" {suggest(name, studies)}" if studies else ""
            raise UserError(f"There is no study or file '{name}'.{hint}")
    return Source(Path(name))


@contextmanager
def _steps_shown() -> Iterator[Step]:
    """On a terminal, once the work has taken a few seconds."""
    with tqdm(bar_format="{desc} [{elapsed}]", delay=2, leave=False, disable=None) as line:

        def step(words: str, done: int = 0, total: int = 0) -> None:
            line.set_description_str(f"{words}: {done:,} of {total:,}" if total else words, False)
            line.update()

        yield step


def _save(report: reports.Report, as_json: str, folder: Path) -> None:
    files = {
        f"{report.kind.name}.json": as_json.encode() + b"\n",
        f"{report.kind.name}.txt": report.as_text().encode() + b"\n",
        **dict(report.figure_files()),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            with storage.replacing(folder / name) as file:
                file.write(content)
    except OSError as error:
        raise UserError(f"{folder} cannot be written: {error.strerror}.") from error
    for name, table in report.tables():
        writing.save(table, folder / f"{name}.csv")
