"""The `facetally analyze` command. It needs no Django and no data folder to analyse files."""

from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from collections.abc import Mapping
from textwrap import fill
from typing import Any

from analysis import kinds
from analysis.interface import Kind
from facetally import library
from foundation.options import flags
from foundation.progress import progress_bar

DESCRIPTION = "Analyse studies, or tables (CSV, TSV, Excel, ods, Parquet, Stata, SPSS or JSON)."


def main(arguments: list[str]) -> None:
    parser = ArgumentParser("facetally analyze", description=DESCRIPTION)
    add_arguments(parser)
    print(run(vars(parser.parse_args(arguments))), flush=True)


def add_arguments(parser: ArgumentParser) -> None:
    subparsers = parser.add_subparsers(dest="kind", required=True, metavar="KIND")
    for kind in kinds.all_kinds().values():
        subparser = subparsers.add_parser(
            kind.name,
            help=kind.purpose.replace("%", "%%"),
            description=fill(kind.purpose, 80),
            epilog=_roles_help(kind),
            formatter_class=RawDescriptionHelpFormatter,
        )
        add = subparser.add_argument
        stored = "a study or a collection" if kind.collections else "a study or an audit"
        several = (
            "one or more files" if kind.reads == "table" else "a file, or several of any of them"
        )
        add("inputs", nargs="+", metavar="NAME | FILE", help=f"{stored}, or {several}")
        add(
            "--column",
            action="append",
            default=[],
            type=_role_and_column,
            metavar="ROLE=NAME",
            help="a role's column. ROLE= says that there is none. FILE:ROLE=NAME is for one input",
        )
        add("--full", action="store_true", help="print every estimate, table and note")
        add("--json", action="store_true", help="print only JSON, unrounded")
        add("-o", "--output", metavar="FOLDER", help="save the numbers, figures and tables")
        flags.add_flags(subparser, kind.options)


def run(arguments: Mapping[str, Any]) -> str:
    """Returns what to print."""
    kind, output = kinds.get_kind(arguments["kind"]), arguments["output"]
    settings, columns = flags.read_flags(kind.options, arguments), dict(arguments["column"])
    with progress_bar(delay=2, keep=False) as progress:
        report = library.analyze(
            kind.name, arguments["inputs"], columns, settings, progress, is_export=bool(output)
        )
        if output is not None:
            report.save(output, progress)
    return report.to_json() if arguments["json"] else report.to_text(full=arguments["full"])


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


def _role_and_column(text: str) -> tuple[str, str]:
    role, equals, column = (part.strip() for part in text.partition("="))
    if not role or not equals:
        raise ArgumentTypeError(f"'{text}' must look like coder=WorkerId")
    return role, column
