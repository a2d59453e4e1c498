from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from django.http import HttpRequest, HttpResponse

from annotation import codebook
from annotation import tables as annotation_tables
from annotation.assignment import pools, slots, tasks
from annotation.consensus import TIE
from annotation.models import Coder
from annotation.planner import LabellingPlanning
from annotation.progress import LabellingProgress
from annotation.quality import known, validation
from annotation.scheme import LabellingDocument, Scheme, scheme_of
from annotation.views import coder
from crowd.models import Person, Study
from crowd.studies.designs import Column, Design, Step
from foundation.commands import Progress
from foundation.errors import UserError

PRESET = "face-labelling"


class FaceLabelling(LabellingPlanning, Design):
    document_type = LabellingDocument
    presets = {PRESET: Path(__file__).parent / "presets" / f"{PRESET}.toml"}
    pilot_settings = {
        "labelling": {"quota": 10, "known_every": 5, "hold_seconds": 10, "idle_seconds": 15},
        "attention": {"earliest": 2, "latest": 5},
    }
    tables = {
        "labels": annotation_tables.labels,
        "consensus": annotation_tables.consensus,
        "revisions": annotation_tables.revisions,
        "known-answers": validation.answers_table,
        "known-faces": validation.faces_table,
    }
    table_descriptions = {
        "labels": "A row a coder and face: perceived gender and age, and whether the label counts.",
        "consensus": "A row a face: its majority perceived gender and its mean perceived age bin.",
        "revisions": "Every answer as it was given, the corrected ones included.",
        "known-answers": "A row a coder and known-answer face, with its true gender and age.",
        "known-faces": "A row a practice or known-answer face: its true gender and age.",
    }
    allows_withdrawal = True
    person_noun = "coder"
    person_route = "study-coder"
    work_noun = "answers"
    instructions_template = "annotation/_instructions.html"
    progress_template = "annotation/_progress.html"

    def check(self, study: Study, *, opening: bool) -> None:
        pools.check(study, opening=opening)
        if not study.frozen_at:
            _refuse_an_answer_called_tie(scheme_of(study))
        if opening:
            known.check(study)

    def prepare(self, study: Study, progress: Progress) -> None:
        pools.prepare(study, progress)

    def vacancy(self, study: Study, person: Person | None = None) -> Step:
        return slots.vacancy(study.pk, person.pk if person else None)

    def step(self, person: Person) -> Step:
        return tasks.resume(person).step

    def work_page(self, request: HttpRequest, person: Person) -> HttpResponse:
        return coder.work_page(request, person)

    def work_done(self, people: Iterable[Person]) -> dict[int, int]:
        coders = Coder.objects.filter(pk__in=[person.pk for person in people])
        return dict(coders.values_list("pk", "answered"))

    def progress(self, study: Study) -> LabellingProgress:
        return LabellingProgress(study)

    def tabs(self, study: Study) -> Mapping[str, str]:
        return {"study-quality": "Quality", "study-import": "Import"}

    def codebook(self, study: Study) -> dict[str, Column]:
        return codebook.columns(study)

    def methods(self, study: Study) -> str:
        return codebook.methods(study)

    def images(self, study: Study) -> Iterator[tuple[str, bytes]]:
        return codebook.crops(study)


def _refuse_an_answer_called_tie(scheme: Scheme) -> None:
    """Not a rule of the document's, since those that are already frozen must still be read."""
    for question in scheme.questions:
        if TIE in question.values:
            raise UserError(
                f"The question '{question.key}' has an answer stored as '{TIE}', which is how "
                "the consensus marks a tied vote. Store it as another word, such as 'necktie'."
            )
