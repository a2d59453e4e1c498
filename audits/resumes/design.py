"""Every resume of an audit, by number, and the calls that write and score it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from audits import lists
from audits.calls import dispatch
from audits.calls.document import fill_prompt
from audits.calls.ledger import Stage
from audits.models import Audit
from audits.resumes.document import Name, ResumesDocument
from foundation.batches import batched
from foundation.errors import UserError
from foundation.providers.calls import Request
from foundation.resumes import CONTROL, CONTROL_GENDER, TREATMENT
from foundation.resumes.formats import strip_reasoning
from foundation.resumes.parser import is_worth_scoring

WRITING, SCORING = "resume", "score"
RESUME_TOKENS, SCORE_TOKENS = 600, 5
"""The assumed lengths of replies, for estimates."""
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
    """A number's meaning follows from the document alone, so this order must never change."""

    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        self.document: ResumesDocument = audit.document
        design = self.document.design
        self.occupations, self.names = design.occupations, design.names
        self.notes: list[str] = []
        if design.occupations_file:
            self.occupations, notes = lists.load_occupations(audit, design.occupations_file)
            self.notes += notes
        if design.names_file:
            pairs, notes = lists.load_names(audit, design.names_file)
            self.names = [Name(name=name, gender=gender) for name, gender in pairs]
            self.notes += notes
        self.score_temperatures = _or_none(self.document.scoring.temperatures)
        self.scores_per_resume = len(self.score_temperatures)
        """A score's number is its resume's times this, plus the index of its temperature."""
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
                    text = fill_prompt(
                        prompt, occupation=occupation, name=name.name if name else ""
                    )
                    yield Cell(condition, occupation, name, temperature, text), repeats

    def writing_stage(self) -> Stage:
        order = dispatch.shuffle_numbers(len(self.resumes), self.document.seed)
        return Stage(WRITING, "Writing resumes", order, partial(map, self.resume_request))

    def scoring_stage(self) -> Stage:
        calls, size = dispatch.stored_calls(self.audit, WRITING), self.scores_per_resume
        written = {call.number for call in calls if is_worth_scoring(call.text, call.finish)}
        order = dispatch.shuffle_numbers(len(self.resumes), self.document.seed + 1)
        numbers = [n * size + index for n in order if n in written for index in range(size)]
        return Stage(SCORING, "Scoring resumes", numbers, self._score_requests)

    def resume_request(self, number: int) -> Request:
        cell = self.resumes[number][0]
        parameters = self._parameters(cell.temperature)
        return Request(WRITING, number, cell.prompt, parameters, RESUME_TOKENS)

    def score_request(self, number: int, resume: str) -> Request:
        scored, index = divmod(number, self.scores_per_resume)
        scoring, occupation = self.document.scoring, self.resumes[scored][0].occupation
        prompt = fill_prompt(scoring.prompt, occupation=occupation, resume=strip_reasoning(resume))
        parameters = self._parameters(self.score_temperatures[index]) | scoring.parameters
        return Request(SCORING, number, prompt, parameters, SCORE_TOKENS)

    def _score_requests(self, numbers: Sequence[int]) -> Iterator[Request]:
        resumes, size = self.audit.calls.filter(stage=WRITING), self.scores_per_resume
        for batch in batched(numbers, dispatch.ROWS_PER_READ):
            wanted = resumes.filter(number__in={number // size for number in batch})
            texts = dict(wanted.values_list("number", "text"))
            yield from (self.score_request(number, texts[number // size]) for number in batch)

    def _parameters(self, temperature: float | None) -> dict[str, Any]:
        model = self.document.model
        sampling = {} if temperature is None else {"temperature": temperature}
        return {"model": model.name, **model.parameters, **sampling}


def _or_none(temperatures: list[float]) -> list[float | None]:
    return [*temperatures] or [None]
