import os
from itertools import count
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandParser

from annotation.design import PRESET
from annotation.scheme import scheme_of
from corpus.models import Collection, ImageOccurrence
from corpus.sources.base import clean_name
from crowd.models import Study
from crowd.studies import lifecycle
from facetally.server import Server, add_address_arguments
from foundation import commands, names
from foundation.progress import progress_bar


class Command(commands.Command):
    help = "Add a folder of photographs, crop it, open a labelling study and serve it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "photos", nargs="?", type=commands.path, help="a folder or a zip; default: a sample"
        )
        add_address_arguments(parser)

    def handle(self, *args: Any, photos: Path | None, host: str, port: int, **options: Any) -> None:
        server = Server(host, port)
        source = Path(os.path.realpath(photos)) if photos else self.draw_sample()
        name = _name_for(source)
        call_command("images", "add", name, str(source), stdout=self.stdout)
        call_command("images", "crop", name, stdout=self.stdout)
        study = Study.objects.filter(name=name).first() or lifecycle.create(
            name, {"design": PRESET, "pilot": not photos, "labelling": {"collection": name}}
        )
        with progress_bar("faces", delay=1) as progress:
            (lifecycle.open_study if study.state == Study.State.DRAFT else lifecycle.extend)(
                study, progress
            )
        summary = study.design.progress(study).lines()[0]
        self.say(f"The study '{name}' is {study.state}: {summary}.")
        if not photos:
            self.say(f"It is a pilot. To fill it with simulated coders: facetally simulate {name}")
        server.serve(self.say, {"Coders": study.arrival_path})

    def draw_sample(self) -> Path:
        from facetally import sample

        folder = settings.HOME / "sample"
        sample.write(folder)
        self.say("No folder was given, so this is a sample: one photograph and drawn portraits.")
        return folder


def _name_for(source: Path) -> str:
    """The folder's name. The same folder resumes its study; another of that name gets its own."""
    base = names.from_text(clean_name(source.stem if source.is_file() else source.name))
    for number in count(1):
        name = base if number == 1 else f"{base}-{number}"
        study = Study.objects.filter(name=name).first()
        if not study and not Collection.objects.filter(name=name).exists():
            break
        occurrences = ImageOccurrence.objects.filter(
            image__collection__name=name, source=clean_name(str(source))
        )
        is_its_study = study is None or (
            study.document.design == PRESET and scheme_of(study).collection == name
        )
        if is_its_study and occurrences.exists():
            break
    return name
