from collections import Counter
from dataclasses import replace

from audits import lists
from audits.calls import dispatch
from audits.calls.ledger import Stage
from audits.calls.rates import get_meter
from audits.kinds import AuditKind, Plan, Status
from audits.models import Audit
from audits.resumes.design import RESUME_TOKENS, SCORE_TOKENS, SCORING, WRITING, Design
from audits.resumes.document import ResumesDocument, ResumesOptions
from audits.resumes.tables import TABLES
from audits.runner import Turn
from foundation.errors import UserError
from foundation.ml import devices
from foundation.providers import local
from foundation.providers.calls import CUT_OFF
from foundation.resumes.parser import STATUS_BY_FINISH
from foundation.wording import count

MAX_RESUMES_WITHOUT_TRIAL = 200
ALL_CUT_OFF = (
    "The first {} were all cut off at the token limit, which hidden reasoning counts towards. "
    "Create the audit again with a higher limit."
)


class Resumes(AuditKind):
    name = analysis = "resumes"
    title = "Resumes"
    purpose = "Have a language model write resumes for women and men, and then score them."
    document_type, options_type = ResumesDocument, ResumesOptions
    tables = TABLES
    has_budget = is_metered = uses_gpu = True

    def plan(self, audit: Audit) -> Plan:
        design, meter = Design(audit), get_meter(audit)
        _validate(design)
        writing = design.writing_stage()
        unwritten = dispatch.missing_numbers(audit, writing)
        failed = sum(meter.tally.get(WRITING, {}).get(finish, 0) for finish in STATUS_BY_FINISH)
        scores = (len(design.resumes) - failed) * design.scores_per_resume - meter.stored(SCORING)
        if audit.state == Audit.State.DONE:
            scores = 0
        # A resume's length is estimated from those stored so far, if there are any.
        limit = design.resume_request(0).token_limit
        assumed = min(RESUME_TOKENS, limit or RESUME_TOKENS)
        length = dispatch.mean_reply_tokens(audit, WRITING) or assumed
        requests = writing.requests(unwritten)
        cost = sum(meter.likely_cost(request, reply=length) for request in requests)
        # Hidden reasoning can make a score cost a hundred times its few tokens.
        score_length = dispatch.mean_reply_tokens(audit, SCORING) or SCORE_TOKENS
        cost += scores * meter.likely_cost(design.score_request(0, ""), length, score_length)
        lines = _describe(design)
        if meter.has_prices and not limit:
            lines.append("No token limit is set, so very long replies could exceed a budget.")
        assumption = f"if a resume takes {length:,} tokens and a score {score_length:,}"
        return dispatch.build_plan(audit, lines, len(unwritten) + scores, cost, assumption)

    def run(self, audit: Audit, turn: Turn) -> None:
        design, caller = Design(audit), dispatch.Caller(audit, turn)
        writing = design.writing_stage()
        if len(writing.numbers) > MAX_RESUMES_WITHOUT_TRIAL:
            # A setting that the server rejects, or that spoils every reply, must be found early.
            numbers = _trial_numbers(design, writing)
            trial = replace(writing, label="Trying a few resumes", numbers=numbers)
            caller.make_trial_calls(trial, CUT_OFF, ALL_CUT_OFF.format("resumes"))
            if caller.ledger.meter.stored(WRITING) <= len(numbers):
                scores = replace(design.scoring_stage(), label="Trying their scores")
                caller.make_trial_calls(scores, CUT_OFF, ALL_CUT_OFF.format("scores"))
        caller.make_calls(writing)
        caller.make_calls(design.scoring_stage())

    def status(self, audit: Audit) -> Status:
        meter, lines = get_meter(audit), []
        for stage, noun in ((WRITING, "Resumes"), (SCORING, "Scores")):
            failed: Counter[str] = Counter()
            for finish, calls in meter.tally.get(stage, {}).items():
                failed[STATUS_BY_FINISH.get(finish, "")] += calls
            detail = ", ".join(f"{calls:,} {status}" for status, calls in failed.items() if status)
            lines.append(f"{noun} stored: {meter.stored(stage):,}{detail and f' ({detail})'}.")
        lines += dispatch.describe_spending(audit, meter)
        return replace(super().status(audit), lines=lines)


def _describe(design: Design) -> list[str]:
    sizes = Counter(cell.condition for cell, _ in design.resumes)
    scored = f"at {n} temperatures" if (n := design.scores_per_resume) > 1 else "once"
    lines = [
        f"{count(len(design.resumes), 'resume')} for "
        f"{count(len(design.occupations), 'occupation')} and {count(len(design.names), 'name')}"
        f" ({', '.join(f'{size:,} {name}' for name, size in sizes.items())}), "
        f"each scored {scored} unless it is refused or cut off.",
        f"Occupations: {lists.describe_range(design.occupations)}.",
    ]
    if len(written_at := design.document.generation.temperatures) > 1:
        lines.append(f"Written at each of the temperatures {' and '.join(map(str, written_at))}.")
    return [*lines, *design.notes]


def _trial_numbers(design: Design, writing: Stage) -> list[int]:
    """The first few resumes, and one at each temperature that they miss."""
    at_each = {design.resumes[n][0].temperature: n for n in reversed(writing.numbers)}
    return list(dict.fromkeys([*writing.numbers[: dispatch.TRIAL_CALLS], *at_each.values()]))


def _validate(design: Design) -> None:
    model = design.document.model
    model.check()
    if model.in_process:
        devices.require_extra(f"The model {model.name}")
        local.check_parameters(model.parameters | design.document.scoring.parameters)
    if not design.resumes:
        option = ResumesOptions.mention("name_repeats")
        raise UserError(f"Every condition has 0 repeats. Raise one, such as {option}.")
    if design.document.design.name_repeats and len({name.gender for name in design.names}) < 2:
        raise UserError("The names must include a female one and a male one.")


KIND = Resumes()
