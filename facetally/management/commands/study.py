import getpass
from argparse import BooleanOptionalAction
from collections.abc import Callable
from typing import Annotated, Any

from django.core.management.base import CommandParser
from pydantic import Field

from annotation import image_reports
from corpus.models import Collection
from crowd import recruiters
from crowd.models import Study
from crowd.participants import exclusions, lookup
from crowd.studies import cost_estimates, designs, launch_checks, lifecycle, presets
from crowd.studies.schema import StudyDocument
from experiments import stimuli
from experiments.uploads import send_to_coders
from foundation import commands, documents
from foundation.errors import UserError
from foundation.models import Project
from foundation.options import Input, Options, flags
from foundation.progress import progress_bar

FLAG_SECTIONS = {"collection": "labelling", "stimuli": "experiment", "refill": "experiment"}


class CreateOptions(Options):
    """Shortcuts for the settings that most studies change. A file can set any."""

    design: str = Field(default="", description=f"A preset: {', '.join(presets.list_presets())}.")
    file: Annotated[str, Input("file")] = Field(
        default="", description="Settings that override the preset's."
    )
    collection: str = Field(default="", description="The images to label.")
    stimuli: Annotated[str, Input("file")] = Field(
        default="", description="A table or a list of an experiment's stimuli."
    )
    column: Annotated[str, Input("column")] = Field(
        default="", description="The column of that table which holds them."
    )
    refill: bool = Field(default=False, description="Replace the drop-outs in each arm.")
    pilot: bool = Field(default=False, description=StudyDocument.find_field("pilot").description)


class Command(commands.Command):
    help = "Create and run studies."

    def add_arguments(self, parser: CommandParser) -> None:
        add_action = commands.add_actions(parser)

        def action(name: str, purpose: str) -> CommandParser:
            subparser = add_action(name, purpose)
            subparser.add_argument("name")
            return subparser

        create = action("create", "Create a draft from a preset or a TOML file.")
        flags.add_flags(create, CreateOptions)
        update = action("update", "Change a draft's document.")
        update.add_argument(
            "--file", type=commands.path, required=True, help="settings that override the draft's"
        )
        clone = action("clone", "Create a draft with the same document and a new seed.")
        clone.add_argument("new_name")
        clone.add_argument("--pilot", action=BooleanOptionalAction, help="default: as it is")
        show = action("show", "Print a study's state, link and progress.")
        show.add_argument("--document", action="store_true", help="print its TOML instead")
        action("open", "Freeze the document and admit people.")
        action("pause", "Admit nobody new. People who have started can continue.")
        action("close", "Assign no more work. People who have started can finish.")
        action("extend", "Add the faces that were cropped since the study opened.")
        action("label-uploads", "Crop an experiment's uploads, and open a labelling study of them.")
        for name, purpose in [
            ("exclude", "Leave a person's work out of the results, and reopen it."),
            ("restore", "Undo an exclusion."),
        ]:
            change = action(name, purpose)
            change.add_argument("person", help="a pseudonym such as p0001, or a recruiter id")
            change.add_argument("--reason", required=name == "exclude", default="")
        dismiss = action("dismiss-reports", "Dismiss a coder's reports that await review.")
        dismiss.add_argument("person", help="a pseudonym such as p0001, or a recruiter id")
        add_action("list", "List the studies.")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "list":
            for study in Study.objects.order_by("pk"):
                self.say(f"{study.name}\t{study.document.design}\t{study.state}")
            if not Study.objects.exists():
                self.stderr.write("There is no study yet. See: facetally study create --help")
            return
        if action == "create":
            given = CreateOptions.parse(flags.read_flags(CreateOptions, options))
            settings = _read_settings(given, self.say)
            study = lifecycle.create(options["name"], settings, _project_of(settings))
        elif action == "clone":
            source = lifecycle.find(options["name"])
            study = lifecycle.clone(source, options["new_name"], pilot=options["pilot"])
        else:
            study = lifecycle.find(options["name"])
        if action == "label-uploads":
            study = self.label_uploads(study)
        if options.get("document"):
            self.stdout.write(study.text, ending="")
        else:
            self.change(study, action, options)
            self.show(study)

    def change(self, study: Study, action: str, options: dict[str, Any]) -> None:
        match action:
            case "update":
                lifecycle.apply_changes(study, documents.read(options["file"]), adjust=True)
            case "open" | "extend":
                with progress_bar("faces", delay=1) as progress:
                    verb = lifecycle.open_study if action == "open" else lifecycle.extend
                    verb(study, progress)
            case "pause":
                lifecycle.pause(study)
            case "close":
                lifecycle.close(study)
            case "exclude" | "restore":
                person = lookup.find_person(study, options["person"])
                change = exclusions.exclude if action == "exclude" else exclusions.restore
                change(person, by=_operator(), reason=options["reason"])
                self.say(f"{person.pseudonym} is {action}d.")
                open_reports = image_reports.reports_by(person).filter(decision="")
                if person.excluded and open_reports.exists():
                    self.say(
                        "Their reports of images await review. To dismiss them, run: "
                        f"facetally study dismiss-reports {study.name} {person.pseudonym}"
                    )
            case "dismiss-reports":
                person = lookup.find_person(study, options["person"])
                self.say(image_reports.dismiss(person, by=_operator()))

    def label_uploads(self, study: Study) -> Study:
        with progress_bar("images", delay=1) as progress:
            labelling = send_to_coders.send_to_coders(study, progress)
        if send_to_coders.has_anonymous_uploaders(study):
            self.say("Participants with no id are kept from their own uploads only by a cookie.")
        return labelling

    def show(self, study: Study) -> None:
        pilot = ", pilot" if study.document.pilot else ""
        self.say(f"{study.name} ({study.document.design}{pilot}): {study.state}")
        if study.state == Study.State.DRAFT:
            for line in study.design.outline(study):
                self.say(line)
            expected = cost_estimates.Estimate(study)
            self.say("Expect: " + "; ".join(f"{a.lower()} {b}" for a, b in expected.rows()))
            obstacles = launch_checks.find_obstacles(study)
            warnings = launch_checks.find_warnings(study)
            for line in filter(None, [expected.warning, *warnings, *obstacles]):
                self.say(line)
            first = "Fix that, and open" if obstacles else "Open"
            self.say(f"{first} it with: facetally study open {study.name}")
            return
        for line in study.design.report(study):
            self.say(line)
        if study.state == Study.State.CLOSED:
            self.say(f"To admit people again: facetally study open {study.name}")
            return
        self.say(f"Link for {study.design.person_noun}s: {recruiters.arrival_url(study)}")
        self.say("It works while the website runs: facetally serve")


def _read_settings(options: CreateOptions, say: Callable[[str], None]) -> dict[str, Any]:
    if not options.file and not options.design:
        raise UserError(f"Give --design ({', '.join(presets.list_presets())}) or --file.")
    settings = documents.read(commands.path(options.file)) if options.file else {}
    if options.design == "custom" and not options.file:
        raise UserError(
            "A custom design needs --file. For an example to start from, run: facetally study "
            "create example --design job-advert, and then: facetally study show example --document"
        )
    if options.design:
        own, settings = settings, presets.load_variant(options.design)
        documents.merge(settings, {**own, "design": settings.get("design", options.design)})
    if options.pilot:
        settings["pilot"] = True
    sections = designs.get_design(settings.get("design")).document_type.model_fields
    for flag, section in FLAG_SECTIONS.items():
        if getattr(options, flag) and section not in sections:
            raise UserError(f"--{flag} does not apply to the design {settings['design']}.")
    if options.collection:
        documents.merge(settings, {"labelling": {"collection": options.collection}})
    if options.stimuli:
        listed = stimuli.read_list(commands.path(options.stimuli), options.column, say)
        _use_stimuli(settings, listed, say)
    if options.refill:
        documents.merge(settings, {"experiment": {"randomisation": "refill"}})
    return settings


def _use_stimuli(settings: dict[str, Any], listed: list[str], say: Callable[[str], None]) -> None:
    documents.merge(settings, {"experiment": {"stimuli": listed}})
    usual = presets.load_preset(settings["design"])["experiment"].get("stimuli_per_person", 0)
    if usual > len(listed) and "stimuli_per_person" not in settings["experiment"]:
        settings["experiment"]["stimuli_per_person"] = len(listed)
        say(f"The list is short, so each participant gets all {len(listed)} instead of {usual}.")


def _project_of(settings: dict[str, Any]) -> Project | None:
    """A labelling study goes where its collection is."""
    labelling = settings.get("labelling")
    name = labelling.get("collection") if isinstance(labelling, dict) else None
    collection = Collection.objects.filter(name=str(name)).first() if name else None
    return collection.project if collection else None


def _operator() -> str:
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):  # A container's user may have no name.
        return "command line"
