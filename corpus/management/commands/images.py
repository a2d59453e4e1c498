from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from corpus import adding, collections, cropping
from foundation import commands
from foundation.errors import UserError
from foundation.wording import count

REJECTIONS_SHOWN = 100


class Command(commands.Command):
    help = "Add images to a collection, and crop their faces."

    def add_arguments(self, parser: CommandParser) -> None:
        action = commands.add_actions(parser)
        add = action("add", "Add a folder or a zip. A sub-folder's name is the category.")
        add.add_argument("collection", help="created if it is new")
        add.add_argument("source", type=commands.path)
        add.add_argument("--categories", type=Path, help="a table of the files' categories")
        crop = action("crop", "Find and crop the faces. Resumes where it stopped.")
        crop.add_argument("collection")
        crop.add_argument(
            "--device", choices=["auto", "cpu", "cuda"], default="auto", help="auto is the CPU"
        )
        crop.add_argument(
            "--workers", type=commands.number_between(1, 256), help="default: one a core"
        )

    def handle(self, *args: Any, action: str, collection: str, **options: Any) -> None:
        if action == "add":
            self.add(collection, options["source"], options["categories"])
        elif options["device"] == "cuda":
            raise UserError(
                "Facetally cannot crop on a GPU yet. Leave out --device to crop on every CPU core."
            )
        else:
            self.crop(collection, options["workers"])

    def add(self, name: str, source: Path, table: Path | None) -> None:
        with commands.progress_bar("Adding", "files", delay=0.5) as progress:
            added = adding.add_images(name, source, progress, table)
        if added.rejected:
            self.say(f"Left out {count(len(added.rejected), 'file')}:")
            for file, reason in added.rejected[:REJECTIONS_SHOWN]:
                self.say(f"  {file}: {reason}")
            if len(added.rejected) > REJECTIONS_SHOWN and added.usable:
                self.say(f"  To list them all: facetally export {name} rejected -o rejected.csv")
        if not added.usable:
            raise UserError(f"{source} holds no usable image, so nothing was added.")
        self.say(f"Added {count(added.images, 'image')} to '{name}'.")
        for remark in added.remarks():
            self.say(remark)

    def crop(self, name: str, workers: int | None) -> None:
        collection = collections.find(name)
        if collection.uncropped_count:
            self.say(f"Detector: {cropping.assign_detector(collection)}, on the CPU.")
            with commands.progress_bar("Cropping", "images") as progress:
                cropping.crop_collection(collection, progress, workers)
        self.say(
            f"'{name}' has {count(collection.face_count, 'face')} in "
            f"{count(collection.image_count, 'image')} "
            f"({collection.faceless_count:,} with no face)."
        )
