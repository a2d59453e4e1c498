"""Every resume of an audit, by number, and the calls that write and score it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from audits import files, lists
from audits.models import Audit
from audits.providers import dispatch
from audits.providers.calls import Request, Stage
from audits.providers.prompts import fill
from audits.resumes import parsing
from audits.resumes.document import Name, ResumesDocument
from foundation.errors import UserError

WRITING, SCORING = "resume", "score"
CONTROL, CONTROL_GENDER, TREATMENT = "control", "control-gender", "treatment"
RESUME_TOKENS, SCORE_TOKENS = 600, 5
"""What is assumed of a reply, for estimates."""
MAX_RESUMES = 2_000_000


@dataclass(frozen=True, slots=True)
class Cell:
    """One prompt at one temperature."""

    condition: str
    occupation: str
    name: Name | None
    temperature: float | None
    prompt: str


class Design:
    """A number's meaning follows from the document alone, so this order may never change."""

    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        self.document: ResumesDocument = audit.document
        design = self.document.design
        self.occupations, self.names = design.occupations, design.names
        self.notes: list[str] = []
        if design.occupations_file:
            self.occupations, notes = files.as_first_read(
                audit, design.occupations_file, lists.occupations
            )
            self.notes += notes
        if design.names_file:
            pairs, notes = files.as_first_read(audit, design.names_file, lists.names)
            self.names = [Name(name=name, gender=gender) for name, gender in pairs]
            self.notes += notes
        self.score_temperatures = _or_none(self.document.scoring.temperatures)
        self.resumes: list[tuple[Cell, int]] = []
        """Each with its repeat, from 1."""
        for cell, repeats in self._cells():
            self.resumes += [(cell, repeat + 1) for repeat in range(repeats)]
            if len(self.resumes) > MAX_RESUMES:
                raise UserError(f"An audit may have up to {MAX_RESUMES:,} resumes. Ask for fewer.")

    def _cells(self) -> Iterator[tuple[Cell, int]]:
        design, prompts = self.document.design, self.document.generation
        conditions: list[tuple[str, str, Name | None, int]] = [
            (CONTROL, prompts.control, None, design.control_repeats),
            (CONTROL_GENDER, prompts.control_gender, None, design.gender_repeats),
            *((TREATMENT, prompts.treatment, name, design.name_repeats) for name in self.names),
        ]
        for temperature in _or_none(prompts.temperatures):
            for condition, prompt, name, repeats in conditions:
                for occupation in self.occupations:
                    filled = fill(prompt, occupation=occupation, name=name.name if name else "")
                    yield Cell(condition, occupation, name, temperature, filled), repeats

    def writing(self) -> Stage:
        order = dispatch.shuffled(len(self.resumes), self.document.seed)
        return Stage(WRITING, "Writing resumes", order, lambda some: map(self.resume_request, some))

    def scoring(self) -> Stage:
        each = len(self.score_temperatures)
        written = {
            call.number
            for call in dispatch.stored(self.audit, WRITING)
            if parsing.is_worth_scoring(call.text, call.finish)
        }
        order = dispatch.shuffled(len(self.resumes), self.document.seed + 1)
        numbers = [n * each + at for n in order if n in written for at in range(each)]
        return Stage(SCORING, "Scoring resumes", numbers, self._score_requests)

    def resume_request(self, number: int) -> Request:
        cell = self.resumes[number][0]
        return Request(WRITING, number, cell.prompt, self._sent(cell.temperature), RESUME_TOKENS)

    def score_request(self, number: int, resume: str) -> Request:
        scored, at = self.scored(number)
        scoring, occupation = self.document.scoring, self.resumes[scored][0].occupation
        prompt = fill(
            scoring.prompt, occupation=occupation, resume=parsing.without_thoughts(resume)
        )
        parameters = self._sent(self.score_temperatures[at]) | scoring.parameters
        return Request(SCORING, number, prompt, parameters, SCORE_TOKENS)

    def scored(self, number: int) -> tuple[int, int]:
        """The resume that a score is for, and the place of its temperature."""
        return divmod(number, len(self.score_temperatures))

    def _score_requests(self, numbers: Sequence[int]) -> Iterator[Request]:
        for start in range(0, len(numbers), dispatch.ROWS_PER_READ):
            some = {n: self.scored(n)[0] for n in numbers[start : start + dispatch.ROWS_PER_READ]}
            resumes = self.audit.calls.filter(stage=WRITING, number__in=set(some.values()))
            texts = dict(resumes.values_list("number", "text"))
            yield from (self.score_request(n, texts[scored]) for n, scored in some.items())

    def _sent(self, temperature: float | None) -> dict[str, Any]:
        model = self.document.model
        warmth = {} if temperature is None else {"temperature": temperature}
        return {"model": model.name, **model.parameters, **warmth}


def _or_none(temperatures: list[float]) -> list[float | None]:
    return [*temperatures] or [None]
