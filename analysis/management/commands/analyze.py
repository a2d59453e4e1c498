import json
from argparse import ArgumentTypeError
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import CommandParser

from analysis import kinds
from analysis.reports import Report
from analysis.results import Options
from crowd.models import Study
from foundation import commands, storage
from foundation.errors import UserError, suggest
from foundation.tables import writing

if TYPE_CHECKING:
    from analysis.data import Data


class Command(commands.Command):
    help = "Analyse a study, or tables (CSV, TSV or xlsx) with the same columns."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("kind", choices=list(kinds.TITLES))
        parser.add_argument("inputs", nargs="+", metavar="NAME | FILE")
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            type=_role_and_name,
            metavar="ROLE=NAME",
            help="roles: unit, image, coder, label, gender, age, age_bin",
        )
        parser.add_argument("--json", action="store_true", help="print only JSON, unrounded")
        parser.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="save results")
        parser.add_argument(
            "--level",
            choices=["nominal", "ordinal", "interval", "ratio"],
            help="agreement: alpha's level of measurement",
        )
        parser.add_argument(
            "--categories",
            type=lambda text: [category.strip() for category in text.split(",")],
            metavar="A,B,C",
            help="agreement: the label's whole scale, in order",
        )
        parser.add_argument(
            "--age-range", nargs=2, type=float, metavar=("LOW", "HIGH"), help="age-gap: ages kept"
        )

    def handle(self, *args: Any, kind: str, inputs: list[str], **options: Any) -> None:
        chosen = Options(options["level"], options["categories"], options["age_range"])
        report = Report.of(kind, _load(inputs, dict(options["column"])), chosen)
        as_json = json.dumps(report.as_json(), indent=2, allow_nan=False)
        if options["output"]:
            _save(report, as_json, options["output"])
        self.say(as_json if options["json"] else report.as_text())


def _role_and_name(text: str) -> tuple[str, str]:
    role, _, name = (part.strip() for part in text.partition("="))
    if not role or not name:
        raise ArgumentTypeError(f"'{text}' must look like coder=WorkerId")
    return {"face": "unit"}.get(role, role), name


def _load(inputs: list[str], columns: dict[str, str]) -> "Data":
    from analysis import data

    if len(inputs) == 1 and not Path(inputs[0]).is_file():
        if study := Study.objects.filter(name=inputs[0]).first():
            if columns:
                raise UserError("--column is for files. Export the labels, and analyse that file.")
            return data.from_study(study)
        if not Path(inputs[0]).exists():
            studies = list(Study.objects.values_list("name", flat=True))
            hint = f" {suggest(inputs[0], studies)}" if studies else ""
            raise UserError(f"There is no study or file '{inputs[0]}'.{hint}")
    paths = [Path(name) for name in inputs]
    if len({path.resolve() for path in paths}) < len(paths):
        raise UserError("A file is named twice, which would count its rows twice.")
    return data.from_files(paths, columns)


def _save(report: Report, as_json: str, folder: Path) -> None:
    files = {
        f"{report.kind}.json": as_json.encode() + b"\n",
        f"{report.kind}.txt": report.as_text().encode() + b"\n",
        **report.figure_files(),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            with storage.replacing(folder / name) as file:
                file.write(content)
    except OSError as error:
        raise UserError(f"{folder} cannot be written: {error.strerror}.") from error
    marks = [report.data.pilot, report.data.simulated]
    for name, table in report.result.tables.items():
        marked = writing.Table(
            [*table.columns, "pilot", "simulated"], ([*row, *marks] for row in table.rows)
        )
        writing.save(marked, folder / f"{name}.csv")
