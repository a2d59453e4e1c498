import re
from argparse import ArgumentTypeError, BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from corpus import collections, ingest
from corpus.cropping import crop_jobs, engines
from corpus.gathering import imports
from corpus.gathering.models import Term
from corpus.gathering.run_progress import finish_and_report
from corpus.sources import category_table, kinds, resolve_existing
from corpus.sources.base import SourceRequest
from corpus.sources.kinds import LABELLED_SETS
from foundation import commands, names
from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.ml import devices
from foundation.progress import progress_bar
from foundation.wording import count

BY = audit_log.COMMAND_LINE
REJECTIONS_SHOWN = 100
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


class Command(commands.Command):
    help = "Add images to a collection, and crop their faces."

    def add_arguments(self, parser: CommandParser) -> None:
        action = commands.add_actions(parser)
        _add_source_arguments(
            action("add", "Add a folder, a zip, a table of files or URLs, a data set or videos.")
        )
        crop = action("crop", "Find and crop the faces. Resumes where it stopped.")
        crop.add_argument("collection")
        crop.add_argument(
            "--device", choices=devices.CHOICES, default="auto", help="auto: a GPU if there is one"
        )
        crop.add_argument(
            "--thorough",
            action=BooleanOptionalAction,
            help="also search each image at its full size, for small faces; the collection keeps "
            "the setting of its first crop",
        )
        crop.add_argument(
            "--workers", type=commands.number_between(1, 256), help="default: one per core"
        )
        crop.add_argument("--batched", action="store_true", help="run the GPU's code on the CPU")

    def handle(self, *args: Any, action: str, collection: str, **options: Any) -> None:
        if action == "add":
            self.add(names.check(collection), options)
        else:
            self.crop(collection, options)

    def add(self, name: str, options: dict[str, Any]) -> None:
        from corpus.sources.search_engines import ENGINES

        source, search = options["source"], SEARCH_SOURCE.fullmatch(str(options["source"]))
        if search and search[1] in ENGINES and not source.exists():
            _check_options(options, "search")
            return self.add_search(name, search[1], search[2], options["top"] or 100)
        request = _build_request(name, resolve_existing(source), options)
        kind = options["kind"] or (not options["categories"] and kinds.recognise(request)) or FOLDER
        _check_options(options, kind)
        if kind == FOLDER:
            return self.add_folder(name, source, options["categories"])
        if not options["kind"]:
            self.say(f"Reading {source.name} as: {kind}.")
        with progress_bar("rows", delay=1) as progress:
            run = imports.import_source(name, kind, request, progress)
        return finish_and_report(run, self.say)

    def add_search(self, name: str, engine: str, query: str, top: int) -> None:
        from corpus.gathering import plans

        document = {"engines": [engine], "categories": [query], "top": top}
        plan_name = f"{names.from_text(f'{engine} {query}')}-{top}"
        with writing():
            plan = plans.save(collections.find_or_create(name), plan_name, document, by=BY)
            run = plans.open_wave(plan, 1, by=BY)
        finish_and_report(run, self.say)

    def add_folder(self, name: str, source: Path, table: Path | None) -> None:
        with progress_bar("files", delay=0.5) as progress:
            added = ingest.add_images(name, source, progress, table)
        if added.rejected:
            self.say(f"Left out {count(len(added.rejected), 'file')}:")
            for file, reason in added.rejected[:REJECTIONS_SHOWN]:
                self.say(f"  {file}: {reason}")
            if len(added.rejected) > REJECTIONS_SHOWN and added.usable:
                self.say(f"  To list them all: facetally export {name} rejected -o rejected.csv")
        tables = [file for file, _ in added.rejected if category_table.is_table(file)]
        if tables and not table:
            self.say(f"Folders gave the categories. To use {tables[0]}, give it with --categories.")
        if not added.usable:
            raise UserError(f"{source} contains no usable image, so nothing was added.")
        collections.log(collections.find(name), BY, "added", source.name)
        self.say(f"Added {count(added.images, 'image')} to '{name}'.")
        for remark in added.remarks():
            self.say(remark)

    def crop(self, name: str, options: dict[str, Any]) -> None:
        collection = collections.find(name)
        crop_jobs.require_setting(collection, options["thorough"])
        if collection.uncropped_count:
            if options["device"] == "cuda":
                devices.choose_device("cuda")  # Fails before anything is recorded.
            detector = crop_jobs.assign_detector(collection, options["thorough"])
            engine = engines.choose(options["device"], detector.name, options["batched"])
            self.say(f"Detector: {detector}, {engine.description}.")
            with progress_bar("images") as progress:
                crop_jobs.crop_collection(collection, progress, options["workers"], engine)
        self.say(
            f"'{name}' has {count(collection.face_count, 'face')} in "
            f"{count(collection.image_count, 'image')} "
            f"({collection.faceless_count:,} with no face)."
        )


def _parse_pair(text: str) -> tuple[str, str]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not name or not equals:
        raise ArgumentTypeError(f"'{text}' must look like NAME=VALUE")
    return name, value


def _add_source_arguments(parser: Any) -> None:
    add = parser.add_argument
    add("collection", help="created if it is new")
    add("source", type=commands.path, help="a path, or a search such as commons:nurse")
    add("--as", dest="kind", choices=KINDS, help="what the source is, if it is not recognised")
    add("--categories", type=Path, help="for a folder or zip: a table of its files' categories")
    add = parser.add_argument_group("tables and data sets").add_argument
    repeatable = {"action": "append", "type": _parse_pair}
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
        type=lambda text: [_parse_pair(part) for part in text.split(",")],
        metavar="0=female,1=male",
    )
    add = parser.add_argument_group("videos and searches").add_argument
    seconds = commands.number_between(0.001, 86400, float)
    add("--every", type=seconds, metavar="SECONDS", help="between frames (default: 1)")
    add("--top", type=commands.number_between(1, 2000), metavar="N", help="results (default: 100)")


def _check_options(options: dict[str, Any], kind: str) -> None:
    for option, suited in KINDS_BY_OPTION.items():
        if options[option] and kind not in suited:
            raise UserError(
                f"--{option.replace('_', '-')} is for a source of the kind {' or '.join(suited)}, "
                f"but this one is read as: {kind}. To change that, use --as."
            )


def _build_request(name: str, path: Path, options: dict[str, Any]) -> SourceRequest:
    categories = None
    if options["in_categories"]:
        kept = collections.find(name).terms.filter(decision=Term.Decision.KEPT)
        if not (categories := dict(kept.values_list("folded", "name"))):
            raise UserError(f"'{name}' has no categories. Add them with: facetally categories add")
    return SourceRequest(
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
