import tomllib
from collections import Counter
from dataclasses import replace

from audits import lists
from audits.calls import dispatch
from audits.calls.ledger import Stage
from audits.calls.rates import get_meter
from audits.images import labelling, sample_sizes, source
from audits.images.document import ImagesDocument, ImagesOptions
from audits.images.models import ImageSet
from audits.images.tables import TABLES
from audits.kinds import AuditKind, Plan, Status
from audits.models import Audit
from audits.runner import PausedError, Turn
from crowd.models import Study
from foundation.errors import UserError
from foundation.providers.calls import BLOCKED, NO_IMAGE
from foundation.providers.servers import ADDRESS_PREFIX
from foundation.wording import count

MAX_IMAGES_WITHOUT_TRIAL = 30
ALL_WITHOUT_IMAGE = (
    "The server's first responses contain no image. If it sends URLs, create the audit again with "
    "the parameter response_format=b64_json."
)


class Images(AuditKind):
    name = "images"
    title = "Generated images"
    purpose = "Generate or import images of occupations, have them labelled, and test for parity."
    document_type, options_type = ImagesDocument, ImagesOptions
    analysis = "parity"
    tables = TABLES
    has_budget = is_metered = True
    panel = "audits/_images.html"

    def plan(self, audit: Audit) -> Plan:
        document: ImagesDocument = audit.document
        if document.model.in_process or not (document.folder or document.model.server):
            folder, server, model = map(ImagesOptions.mention, ("folder", "server", "model"))
            raise UserError(
                f"Import images with {folder}, or generate them with {server} and {model}. "
                f"A server is set up as {ADDRESS_PREFIX}NAME."
            )
        if not document.folder:
            document.model.check()
        planned = sample_sizes.get_image_set(audit)
        file = document.sample.occupations_file
        lines = lists.load_occupations(audit, file).notes if file else []
        lines += sample_sizes.explain_sample(planned, document)
        if document.folder:
            return Plan([*lines, *_describe_import(audit, planned)])
        stage, meter = source.build_stage(audit, planned), get_meter(audit)
        left = dispatch.missing_numbers(audit, stage)
        lines.append(f"Occupations: {lists.describe_range(planned.names)}.")
        tokens = dispatch.mean_reply_tokens(audit, stage.name) or source.IMAGE_TOKENS
        cost = sum(meter.likely_cost(request, reply=tokens) for request in stage.requests(left))
        lines.append(
            f"{count(planned.each, 'image')} for each of "
            f"{count(len(planned.occupations), 'occupation')}, and then "
            f"{count(len(stage.numbers) * document.labelling.coders, 'label')} by people."
        )
        assumption = f"if an image takes {tokens:,} tokens" if meter.price_out else "without labels"
        return dispatch.build_plan(audit, lines, len(left), cost, assumption)

    def run(self, audit: Audit, turn: Turn) -> None:
        planned = sample_sizes.get_image_set(audit)
        try:
            if not audit.document.folder:
                _generate(dispatch.Caller(audit, turn), source.build_stage(audit, planned))
        except PausedError:  # The images so far can be labelled meanwhile.
            labelling.add_to_study(audit, planned, turn.progress)
            raise
        labelling.add_to_study(audit, planned, turn.progress)

    def has_results(self, audit: Audit) -> bool:
        return super().has_results(audit) or bool(sample_sizes.get_image_set(audit).collection_id)

    def status(self, audit: Audit) -> Status:
        planned, meter = sample_sizes.get_image_set(audit), get_meter(audit)
        lines = dispatch.describe_spending(audit, meter)
        if blocked := meter.tally.get(source.GENERATING, {}).get(BLOCKED):
            lines.append(f"Blocked: {count(blocked, 'prompt')}.")
        if unused := planned.left_out:
            lines.append(f"Not used: {count(len(unused), 'file')}, such as {': '.join(unused[0])}.")
        if planned.study:
            lines.append(f"Its labelling study is {planned.study.name} ({planned.study.state}).")
        return replace(super().status(audit), lines=lines)

    def studies(self, audit: Audit) -> list[Study]:
        return list(Study.objects.filter(imageset__audit=audit))


def _generate(caller: dispatch.Caller, stage: Stage) -> None:
    if len(stage.numbers) > MAX_IMAGES_WITHOUT_TRIAL:
        numbers = stage.numbers[: dispatch.TRIAL_CALLS]
        trial = replace(stage, label="Trying a few images", numbers=numbers)
        caller.make_trial_calls(trial, NO_IMAGE, ALL_WITHOUT_IMAGE)
    caller.make_calls(stage)


def _describe_import(audit: Audit, planned: ImageSet) -> list[str]:
    with source.open_images(audit, planned) as (images, unmatched):
        sizes = Counter(found.category for found in images.files)
    preset = tomllib.loads(KIND.preset.read_text("utf-8"))["sample"]["occupations"]
    uses_preset = planned.names == [entry["name"] for entry in preset]
    if uses_preset and len(unmatched) > sizes.total() and audit.state == Audit.State.DRAFT:
        raise UserError(
            f"Most of the files, such as {unmatched[0]}, match none of the preset's occupations, "
            f"and would be left out. List yours with {ImagesOptions.mention('occupations')} or "
            f"{ImagesOptions.mention('occupation')}."
        )
    lines = [
        f"{count(sizes.total(), 'file')} to import, of {count(len(sizes), 'occupation')}; "
        f"the smallest has {min(sizes.values()):,}."
    ]
    if unmatched:
        example = f"{unmatched[0]}: {source.NO_OCCUPATION}"
        lines.append(f"Left out: {count(len(unmatched), 'file')}, such as {example}.")
    return lines


KIND = Images()
