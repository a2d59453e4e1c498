"""The options of `images add`, and the code that it shares with `search run`."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

from corpus import collections
from corpus.gathering import imports, runs
from corpus.gathering.models import ADDED, LABELS_ONLY, Run, Term
from corpus.gathering.run_progress import RunProgress
from corpus.sources import kinds, resolve_existing
from corpus.sources.base import Request
from corpus.sources.kinds import LABELLED_SETS
from foundation import commands, names
from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.progress import progress_bar
from foundation.wording import count

Say = Callable[[str], None]

FOLDER = "folder"
KINDS = (FOLDER, *kinds.KINDS)
SEARCH_SOURCE = re.compile(r"([a-z-]{4,}):(.+)")
KINDS_BY_OPTION = {
    "categories": (FOLDER,),
    "column": ("table", "labelled", "utkface", "img2dataset"),
    "photos": ("table", *LABELLED_SETS),
    "gender_codes": ("labelled",),
    "set_name": LABELLED_SETS,
    "labels_only": LABELLED_SETS,
    "every": ("video",),
    "top": ("search",),
    **dict.fromkeys(("only", "in_categories", "limit"), KINDS[1:]),
}


def parse_pair(text: str) -> tuple[str, str]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not name or not equals:
        raise ArgumentTypeError(f"'{text}' must look like NAME=VALUE")
    return name, value


def add_arguments(parser: Any) -> None:
    add = parser.add_argument
    add("collection", help="created if it is new")
    add("source", type=commands.path, help="a path, or a search such as commons:nurse")
    add("--as", dest="kind", choices=KINDS, help="what the source is, if it is not recognised")
    add("--categories", type=Path, help="for a folder or zip: a table of its files' categories")
    add = parser.add_argument_group("tables and data sets").add_argument
    repeatable = {"action": "append", "type": parse_pair}
    add("--column", **repeatable, metavar="ROLE=NAME", help="such as url=src or category=job")
    add("--photos", type=commands.path, metavar="FOLDER", help="where the listed files are")
    add("--only", **repeatable, metavar="COLUMN=VALUE", help="keep these rows, such as language=en")
    add("--in-categories", action="store_true", help="keep rows of the collection's categories")
    add("--limit", type=commands.number_between(1, 10**9), metavar="N", help="the first N rows")
    add = parser.add_argument_group("labelled sets").add_argument
    add("--labels-only", action="store_true", help="leave out the photographs")
    add("--set-name", metavar="NAME", help="what results call the set")
    add(
        "--gender-codes",
        type=lambda text: [parse_pair(part) for part in text.split(",")],
        metavar="0=female,1=male",
    )
    add = parser.add_argument_group("videos and searches").add_argument
    seconds = commands.number_between(0.001, 86400, float)
    add("--every", type=seconds, metavar="SECONDS", help="between frames (default: 1)")
    add("--top", type=commands.number_between(1, 2000), metavar="N", help="results (default: 100)")


def gather(name: str, options: dict[str, Any], say: Say) -> bool:
    """Add any source except a plain folder or zip, for which it only returns False."""
    from corpus.sources.engines import ENGINES

    source, search = options["source"], SEARCH_SOURCE.fullmatch(str(options["source"]))
    names.check(name)
    if search and search[1] in ENGINES and not source.exists():
        _check_options(options, "search")
        _search_once(name, search[1], search[2], options["top"] or 100, say)
        return True
    request = _build_request(name, resolve_existing(source), options)
    kind = options["kind"] or (not options["categories"] and kinds.recognise(request)) or FOLDER
    _check_options(options, kind)
    if kind == FOLDER:
        return False
    if not options["kind"]:
        say(f"Reading {source.name} as: {kind}.")
    with progress_bar("rows", delay=1) as progress:
        run = imports.list_source(name, kind, request, progress)
    finish(run, say)
    return True


def _check_options(options: dict[str, Any], kind: str) -> None:
    for option, suited in KINDS_BY_OPTION.items():
        if options[option] and kind not in suited:
            raise UserError(
                f"--{option.replace('_', '-')} is for a source of the kind {' or '.join(suited)}, "
                f"but this one is read as: {kind}. To change that, use --as."
            )


def _build_request(name: str, path: Path, options: dict[str, Any]) -> Request:
    categories = None
    if options["in_categories"]:
        kept = collections.find(name).terms.filter(decision=Term.Decision.KEPT)
        if not (categories := dict(kept.values_list("folded", "name"))):
            raise UserError(f"'{name}' has no categories. Add them with: facetally categories add")
    return Request(
        path,
        photos=options["photos"] and resolve_existing(options["photos"]),
        columns={role.casefold(): column for role, column in options["column"] or ()},
        gender_codes={code.casefold(): word for code, word in options["gender_codes"] or ()},
        set_name=options["set_name"] or "",
        labels_only=options["labels_only"],
        every=options["every"] or 1,
        only=options["only"] or (),
        categories=categories,
        limit=options["limit"],
    )


def _search_once(name: str, engine: str, query: str, top: int, say: Say) -> None:
    from corpus.gathering import plans

    document = {"engines": [engine], "categories": [query], "top": top}
    plan_name, by = f"{names.from_text(f'{engine} {query}')}-{top}", audit_log.COMMAND_LINE
    with writing():
        plan = plans.save(collections.find_or_create(name), plan_name, document, by=by)
        run = plans.open_wave(plan, 1, by=by)
    finish(run, say)


def finish(run: Run, say: Say) -> None:
    """Finish a run in this process and report on it. One that had ended retries its failures."""
    run.refresh_from_db()
    before = run.entry_counts.get(ADDED, 0)
    if run.ended_at:
        runs.retry(run)
    with progress_bar("steps", delay=1) as progress:
        runs.run_in_process(run, progress)
    report, name = RunProgress(run), run.collection.name
    for line in report.lines():
        say(line)
    if causes := report.causes():
        table = "searches" if causes[0].is_search else "gathered"
        say(f"To list them all: facetally export {name} {table} -o {table}.csv")
    if report.can_retry:
        say("Run the same command to retry the failures that may be temporary.")
    if not run.ended_at:
        raise UserError("It was paused, or taken over by another command or by the console.")
    if not report.is_usable:
        raise UserError(f"{run.title} gave no usable image, so nothing was added.")
    if report.has_labels:
        say(f"For the age gap by the set's own labels: facetally analyze age-gap {name}")
    if run.entry_counts.keys() != {LABELS_ONLY}:
        say(f"Added {count(run.entry_counts.get(ADDED, 0) - before, 'image')} to '{name}'.")
    if failed := sum(cause.number for cause in causes if cause.is_search):
        raise UserError(
            f"{count(failed, 'search', 'searches')} failed, so the wave is not complete."
        )
