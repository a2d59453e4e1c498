from argparse import BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from corpus import collections, ingest
from corpus.cropping import crop_jobs, engines
from corpus.gathering import commands as gathering
from corpus.sources import category_table
from foundation import commands
from foundation.accounts import audit_log
from foundation.errors import UserError
from foundation.ml import devices
from foundation.progress import progress_bar
from foundation.wording import count

REJECTIONS_SHOWN = 100


class Command(commands.Command):
    help = "Add images to a collection, and crop their faces."

    def add_arguments(self, parser: CommandParser) -> None:
        action = commands.add_actions(parser)
        gathering.add_arguments(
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
            if not gathering.gather(collection, options, self.say):
                self.add(collection, options["source"], options["categories"])
        else:
            self.crop(collection, options)

    def add(self, name: str, source: Path, table: Path | None) -> None:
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
        collections.log(collections.find(name), audit_log.COMMAND_LINE, "added", source.name)
        self.say(f"Added {count(added.images, 'image')} to '{name}'.")
        for remark in added.remarks():
            self.say(remark)

    def crop(self, name: str, options: dict[str, Any]) -> None:
        collection = collections.find(name)
        crop_jobs.require_setting(collection, options["thorough"])
        if collection.uncropped_count:
            if options["device"] == "cuda":
                devices.choose("cuda")  # Fails before anything is recorded.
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
