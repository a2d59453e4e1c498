from typing import Any

from django.core.management.base import CommandParser

from annotation.machine import calibration, importer, labeller
from corpus import collections
from corpus.bodies import person_detection, totals
from corpus.bodies.model_runs import ModelRun
from corpus.models import Collection
from crowd.studies import lifecycle
from foundation import commands
from foundation.accounts import audit_log
from foundation.errors import UserError
from foundation.ml import devices
from foundation.progress import progress_bar
from foundation.wording import count


class Command(commands.Command):
    help = "Find persons and label faces with models. Their labels are kept apart from people's."

    def add_arguments(self, parser: CommandParser) -> None:
        action = commands.add_actions(parser)
        persons = action("persons", "Find the persons, for face-ism. Resumes where it stopped.")
        label = action("label", "Label perceived gender and age. Resumes where it stopped.")
        import_ = action("import", "Import an outside service's labels, such as Rekognition's.")
        calibrate = action("calibrate", "Calibrate a model's ages on people's labels.")
        for parser in (persons, label, import_, calibrate):
            parser.add_argument("collection")
        for parser in (persons, label):
            parser.add_argument("--device", choices=devices.CHOICES, default="auto")
            parser.add_argument("--one-face", action="store_true", help="only images with one face")
        import_.add_argument("table", type=commands.path)
        import_.add_argument("--model", required=True, help="a name for it, such as rekognition")
        calibrate.add_argument("--study", help="a labelling study; default: the reviewers' ages")
        calibrate.add_argument("--model", default="", help="default: the collection's first")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        collection, by = collections.find(options["collection"]), audit_log.COMMAND_LINE
        if action == "calibrate":
            coder = labeller.require_coder(collection, options["model"])
            study = lifecycle.find(options["study"]) if options["study"] else None
            self.say(calibration.describe(calibration.calibrate(coder, study, by=by)))
            return
        if not collection.cropped_count:
            raise UserError(f"Find the faces first: facetally images crop {collection.name}")
        if action == "import":
            self.say(importer.import_labels(collection, options["model"], options["table"], by=by))
        elif action == "persons":
            self.compute(
                person_detection.PERSONS, collection, person_detection.MODEL, "images", options
            )
            found = totals.read_totals(collection.pk)
            self.say(
                f"'{collection.name}' has {count(found[person_detection.BODIES], 'person')} in the "
                f"{count(found[person_detection.SCANNED], 'image')} searched. "
                f"{found[person_detection.PAIRED]:,} "
                f"of its {count(collection.face_count, 'face')} have a face-ism index."
            )
        else:
            self.compute(labeller.LABELS, collection, labeller.MODEL, "faces", options)
            self.report_labels(collection)
        if collection.uncropped_count:
            self.say(f"Skipped {count(collection.uncropped_count, 'image')} still to crop.")

    def compute(
        self, work: ModelRun, collection: Collection, model: str, unit: str, options: dict[str, Any]
    ) -> None:
        if work.waiting(collection, options["one_face"]).exists():
            devices.require_extra(work.title)
            device = devices.choose_device(options["device"])
            self.say(f"Model: {model}, on the {'GPU' if device == 'cuda' else 'CPU'}.")
            with progress_bar(unit) as progress:
                work.run(collection, device, one_face=options["one_face"], progress=progress)

    def report_labels(self, collection: Collection) -> None:
        coder = collection.machine_coders.filter(name=labeller.MODEL).first()
        done = totals.read_totals(collection.pk)[coder.total_key] if coder else 0
        self.say(
            f"{done:,} of {count(collection.face_count, 'face')} have a machine's label, which "
            "is not a person's."
        )
        if coder and not coder.calibration:
            self.say(
                "Its ages stay hidden until they are calibrated: "
                f"facetally machine calibrate {collection.name} --study NAME"
            )
