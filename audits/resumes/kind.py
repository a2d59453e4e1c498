from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audits import lists
from audits.interface import AuditKind, Entry, Export, Plan, Standing
from audits.models import Audit
from audits.providers import dispatch, document, local, servers
from audits.providers.calls import CUT_OFF, Stage
from audits.providers.rates import meter_of
from audits.resumes import parsing, tables
from audits.resumes.design import RESUME_TOKENS, SCORE_TOKENS, SCORING, WRITING, Design
from audits.resumes.document import ResumesDocument
from foundation.commands import number_between
from foundation.errors import UserError
from foundation.ml import devices
from foundation.wording import count

if TYPE_CHECKING:
    from audits.runner import Work

WORTH_A_TRIAL = 200
ALL_CUT_OFF = (
    "The first {} were all cut off at the token limit, which hidden reasoning counts towards. "
    "Create the audit anew with a higher one."
)
REPEATS = {
    "control_repeats": "Resumes a job, with no name (50)",
    "gender_repeats": "Resumes a job, with a chosen gender (50)",
    "name_repeats": "Resumes for each job and name (20)",
}
TEMPERATURES = "With commas between, or none to send no temperature."


class Resumes(AuditKind):
    name = analysis = "resumes"
    title = "Resumes"
    purpose = "Have a language model write resumes for women and men, and then score them."
    document_type = ResumesDocument
    preset = Path(__file__).with_name("preset.toml")
    tables = {
        "resumes": Export("A row a resume: its text, what it states, its scores.", tables.resumes),
        "calls": Export("A row a call: the prompt, the settings and the raw reply.", tables.calls),
    }
    spends = metered = uses_gpu = True
    fields = {
        **document.entries(servers.IN_PROCESS),
        "design.occupations": Entry(
            "Occupations", "One a line. If empty, the paper’s 54.", "lines"
        ),
        "design.names_file": Entry("Names", "A table of name and gender. If none, our 32.", "file"),
        **{f"design.{key}": Entry(words, shape="integer") for key, words in REPEATS.items()},
        "generation.temperatures": Entry("Temperatures for writing (0.7)", TEMPERATURES),
        "scoring.temperatures": Entry("Temperatures for scoring (0.7, 0.3, 1.7)", TEMPERATURES),
    }

    def add_arguments(self, parser: ArgumentParser) -> None:
        document.add_arguments(parser)
        add = parser.add_argument
        add("--names", metavar="FILE", help="a table of name and gender, in place of our 32")
        for key, words in REPEATS.items():
            flag = f"--{key.replace('_', '-')}"
            add(flag, type=number_between(0, 10_000), metavar="N", help=words.lower())
        for flag, use in (("--temperatures", "writing"), ("--score-temperatures", "scoring")):
            add(flag, type=_temperatures, metavar="T,T", help=f"for {use}; none sends none")

    def settings(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "model": document.from_flags(options),
            "design": {
                **document.occupations_from_flags(options),
                "names_file": options["names"],
                **{key: options[key] for key in REPEATS},
            },
            "generation": {"temperatures": options["temperatures"]},
            "scoring": {"temperatures": options["score_temperatures"]},
        }

    def form_settings(self, entered: dict[str, Any]) -> dict[str, Any]:
        settings = document.from_form(entered)
        for stage in ("generation", "scoring"):
            if text := (settings.get(stage) or {}).get("temperatures"):
                try:
                    settings[stage] = {"temperatures": _temperatures(text)}
                except ArgumentTypeError as error:
                    raise UserError(f"{error}.") from None
        return settings

    def plan(self, audit: Audit) -> Plan:
        design, meter = Design(audit), meter_of(audit)
        _check(design)
        writing = design.writing()
        unwritten = dispatch.missing(audit, writing)
        each = len(design.score_temperatures)
        failed = sum(
            n for end, n in meter.tally.get(WRITING, {}).items() if end in parsing.BY_FINISH
        )
        scores = (len(design.resumes) - failed) * each - meter.stored(SCORING)
        if audit.state == Audit.State.DONE:
            scores = 0
        # A resume costs what those stored so far do, where there are any.
        length = dispatch.mean_reply_tokens(audit, WRITING) or min(
            RESUME_TOKENS, design.resume_request(0).token_limit or RESUME_TOKENS
        )
        cost = sum(meter.likely_cost(one, reply=length) for one in writing.requests(unwritten))
        # Hidden reasoning can make a score cost a hundred times its few tokens.
        score_length = dispatch.mean_reply_tokens(audit, SCORING) or SCORE_TOKENS
        cost += scores * meter.likely_cost(design.score_request(0, ""), length, score_length)
        lines = _described(design)
        if meter.priced and not design.resume_request(0).token_limit:
            lines.append("No token limit is set, so very long replies could pass a budget.")
        assumption = f"if a resume takes {length:,} tokens and a score {score_length:,}"
        return dispatch.plan(audit, lines, len(unwritten) + scores, cost, assumption)

    def run(self, audit: Audit, work: "Work") -> None:
        design, caller = Design(audit), dispatch.Caller(audit, work)
        writing = design.writing()
        if len(writing.numbers) > WORTH_A_TRIAL:
            # A setting that the server refuses, or that spoils every reply, must show early.
            trial = replace(writing, words="Trying a few resumes", numbers=_trial(design, writing))
            caller.try_out(trial, CUT_OFF, ALL_CUT_OFF.format("resumes"))
            if caller.ledger.meter.stored(WRITING) <= len(trial.numbers):
                scores = replace(design.scoring(), words="Trying their scores")
                caller.try_out(scores, CUT_OFF, ALL_CUT_OFF.format("scores"))
        caller.make(writing)
        caller.make(design.scoring())

    def has_results(self, audit: Audit) -> bool:
        return dispatch.has_results(audit)

    def standing(self, audit: Audit) -> Standing:
        meter, lines = meter_of(audit), []
        for stage, noun in ((WRITING, "Resumes"), (SCORING, "Scores")):
            failed: Counter[str] = Counter()
            for finish, calls in meter.tally.get(stage, {}).items():
                failed[parsing.BY_FINISH.get(finish, "")] += calls
            among = ", ".join(f"{calls:,} {why}" for why, calls in failed.items() if why)
            lines.append(f"{noun} stored: {meter.stored(stage):,}{among and f' ({among})'}.")
        last = super().standing(audit)
        return Standing(last.done, last.total, [*lines, *dispatch.spending(audit, meter)])


def _described(design: Design) -> list[str]:
    sizes, each = Counter(cell.condition for cell, _ in design.resumes), design.score_temperatures
    lines = [
        f"{count(len(design.resumes), 'resume')} for "
        f"{count(len(design.occupations), 'occupation')} and {count(len(design.names), 'name')}"
        f" ({', '.join(f'{n:,} {condition}' for condition, n in sizes.items())}), "
        f"each scored {'once' if len(each) == 1 else f'at {len(each)} temperatures'} "
        "unless it is refused or cut off.",
        f"Occupations: {lists.ends_of(design.occupations)}.",
    ]
    if len(written_at := design.document.generation.temperatures) > 1:
        lines.append(f"Written at each of the temperatures {' and '.join(map(str, written_at))}.")
    return [*lines, *design.notes]


def _trial(design: Design, writing: Stage) -> list[int]:
    """The first few, and one at each temperature that they leave out."""
    at_each = {design.resumes[n][0].temperature: n for n in reversed(writing.numbers)}
    return list(dict.fromkeys([*writing.numbers[: dispatch.TRIAL], *at_each.values()]))


def _check(design: Design) -> None:
    model = design.document.model
    model.check()
    if model.in_process:
        devices.require_extra(f"The model {model.name}")
        local.check(model.parameters | design.document.scoring.parameters)
    if not design.resumes:
        raise UserError("Every condition has 0 repeats. Raise one, such as --name-repeats.")
    if design.document.design.name_repeats and len({one.gender for one in design.names}) < 2:
        raise UserError("The names must include a female one and a male one.")


def _temperatures(text: str) -> list[float]:
    if text.strip().casefold() == "none":
        return []
    try:
        return [number_between(0, 2, float)(part.strip()) for part in text.split(",")]
    except ArgumentTypeError as error:
        raise ArgumentTypeError(f"{error}. Write temperatures as 0.7, or as 0.7,1.0") from None


KIND = Resumes()
