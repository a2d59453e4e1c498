import tomllib
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audits import lists
from audits.images import sample_sizes, send_to_coders, tables
from audits.images import source as origins
from audits.images.document import MAX_IMAGES, ImagesDocument
from audits.images.models import ImageSet
from audits.interface import AuditKind, Entry, Export, Pause, Plan, Standing
from audits.models import Audit
from audits.providers import dispatch, document
from audits.providers.calls import BLOCKED, NO_IMAGE, Stage
from audits.providers.rates import meter_of
from audits.providers.servers import ADDRESS_PREFIX
from crowd.models import Study
from foundation.commands import number_between
from foundation.errors import UserError
from foundation.wording import count

if TYPE_CHECKING:
    from audits.runner import Work

WORTH_A_TRIAL = 30


class Images(AuditKind):
    name = "images"
    title = "Generated images"
    purpose = "Generate or import images of occupations, have them labelled, and test for parity."
    document_type = ImagesDocument
    preset = Path(__file__).with_name("preset.toml")
    analysis = "parity"
    tables = {
        "images": Export("A row an image, or a prompt that gave none.", tables.images),
        "occupations": Export("Each one's images: planned, kept, blocked.", tables.occupations),
        "labels": Export("The labelling study's labels.", tables.labels),
        "calls": Export("A row a call: the prompt, the settings and the answer.", tables.calls),
    }
    spends = metered = True
    panel = "audits/_images.html"
    fields = {
        **document.entries(),
        "folder": Entry("Or images to import", "A zip, with a folder for each occupation.", "file"),
        "prompt": Entry("Prompt", "With {occupation} in it. If empty, the occupation alone."),
        "sample.occupations": Entry(
            "Occupations", "One a line. If empty, the DALL-E 2 study’s ten.", "lines"
        ),
        "sample.bls": Entry("Labour force", "BLS table 11, to plan and compare by.", "file"),
        "sample.images": Entry("Images an occupation", "If empty, it is planned.", "integer"),
        "labelling.coders": Entry("Coders an image (5)", shape="integer"),
    }

    def add_arguments(self, parser: ArgumentParser) -> None:
        document.add_arguments(parser)
        add = parser.add_argument
        add("--folder", help="import a folder or zip of images, in place of generating them")
        add("--prompt", help="with {occupation} in it; at first, the occupation alone")
        add("--bls", metavar="FILE", help="BLS table 11, for each occupation's share of women")
        add("--images", type=number_between(1, MAX_IMAGES), metavar="N", help="an occupation")
        add("--power", type=number_between(0.6, 0.999999, float), help="to plan for (0.99)")
        add("--coders", type=number_between(1, 25), metavar="N", help="an image (5)")
        add("--pilot", action="store_const", const=True, help="label them in an open pilot study")

    def settings(self, options: Mapping[str, Any]) -> dict[str, Any]:
        sample = {name: options[name] for name in ("bls", "images", "power")}
        return {
            "folder": options["folder"],
            "prompt": options["prompt"],
            "model": document.from_flags(options),
            "sample": sample | document.occupations_from_flags(options),
            "labelling": {"coders": options["coders"], "pilot": options["pilot"]},
        }

    def form_settings(self, entered: dict[str, Any]) -> dict[str, Any]:
        return document.from_form(entered)

    def plan(self, audit: Audit) -> Plan:
        written: ImagesDocument = audit.document
        if written.model.in_process or not (written.folder or written.model.server):
            raise UserError(
                "Import images with --folder, or generate them with --server and --model. "
                f"A server is set up as {ADDRESS_PREFIX}NAME."
            )
        if not written.folder:
            written.model.check()
        planned = sample_sizes.image_set(audit)
        lines = [*sample_sizes.notes(audit), *sample_sizes.explanation(planned, written)]
        if written.folder:
            return Plan([*lines, *_to_import(audit, planned)])
        stage, meter = origins.stage(audit, planned), meter_of(audit)
        left = dispatch.missing(audit, stage)
        lines.append(f"Occupations: {lists.ends_of(planned.names)}.")
        tokens = dispatch.mean_reply_tokens(audit, stage.name) or origins.IMAGE_TOKENS
        cost = sum(meter.likely_cost(one, reply=tokens) for one in stage.requests(left))
        lines.append(
            f"{count(planned.each, 'image')} for each of "
            f"{count(len(planned.occupations), 'occupation')}, and then "
            f"{count(len(stage.numbers) * written.labelling.coders, 'label')} by people."
        )
        assumption = f"if an image takes {tokens:,} tokens" if meter.price_out else "without labels"
        return dispatch.plan(audit, lines, len(left), cost, assumption)

    def run(self, audit: Audit, work: "Work") -> None:
        planned = sample_sizes.image_set(audit)
        try:
            if not audit.document.folder:
                _generate(dispatch.Caller(audit, work), origins.stage(audit, planned))
        except Pause:  # What the budget did buy can be labelled meanwhile.
            send_to_coders.hand_over(audit, planned, work.step)
            raise
        send_to_coders.hand_over(audit, planned, work.step)

    def has_results(self, audit: Audit) -> bool:
        return (
            dispatch.has_results(audit) or sample_sizes.image_set(audit).collection_id is not None
        )

    def standing(self, audit: Audit) -> Standing:
        planned, meter = sample_sizes.image_set(audit), meter_of(audit)
        lines = dispatch.spending(audit, meter)
        if blocked := meter.tally.get(origins.DRAWING, {}).get(BLOCKED):
            lines.append(f"Blocked: {count(blocked, 'prompt')}.")
        if planned.left_out:
            file, why = planned.left_out[0]
            lines.append(
                f"Not used: {count(len(planned.left_out), 'file')}, such as {file}: {why}."
            )
        if planned.study:
            lines.append(f"Its labelling study is {planned.study.name} ({planned.study.state}).")
        last = super().standing(audit)
        return Standing(last.done, last.total, lines)

    def studies(self, audit: Audit) -> list[Study]:
        return list(Study.objects.filter(imageset__audit=audit))


def _generate(caller: dispatch.Caller, stage: Stage) -> None:
    if len(stage.numbers) > WORTH_A_TRIAL:
        advice = "If it sends addresses, create the audit anew with response_format=b64_json"
        first = replace(stage, words="Trying a few images", numbers=stage.numbers[: dispatch.TRIAL])
        caller.try_out(first, NO_IMAGE, f"The server's first answers hold no image. {advice}.")
    caller.make(stage)


def _to_import(audit: Audit, planned: ImageSet) -> list[str]:
    with origins.source(audit, planned) as (source, strays):
        sizes = Counter(found.category for found in source.files)
    preset = tomllib.loads(KIND.preset.read_text("utf-8"))["sample"]["occupations"]
    are_the_presets = planned.names == [one["name"] for one in preset]
    if are_the_presets and len(strays) > sizes.total() and audit.state == Audit.State.DRAFT:
        raise UserError(
            f"Most of the files, such as {strays[0]}, are of none of the preset's ten occupations, "
            "and would be left out. List yours with --occupations FILE, or repeat --occupation."
        )
    lines = [
        f"{count(sizes.total(), 'file')} to import, of {count(len(sizes), 'occupation')}; "
        f"the smallest has {min(sizes.values()):,}."
    ]
    if strays:
        lines.append(
            f"Left out: {count(len(strays), 'file')}, such as {strays[0]}: {origins.NO_OCCUPATION}."
        )
    return lines


KIND = Images()
