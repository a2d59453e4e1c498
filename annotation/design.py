from collections.abc import Iterable, Mapping
from pathlib import Path

from annotation.assignment import pools, slots, tasks
from annotation.methods import write_methods
from annotation.models import Coder
from annotation.planner import LabellingPlanning
from annotation.progress import LabellingProgress
from annotation.quality import known
from annotation.scheme import LabellingDocument, Scheme, scheme_of
from annotation.tables import TABLES, read_crops
from annotation.views import coder
from crowd.models import Person, Study
from crowd.studies.designs import Design, NextPage
from foundation.errors import UserError
from foundation.vocabulary import TIE

PRESET = "face-labelling"


class FaceLabelling(LabellingPlanning, Design):
    document_type = LabellingDocument
    presets = {PRESET: Path(__file__).parent / "presets" / f"{PRESET}.toml"}
    pilot_settings = {
        "labelling": {"quota": 10, "known_every": 5, "hold_seconds": 10, "idle_seconds": 15},
        "attention": {"earliest": 2, "latest": 5},
    }
    tables = TABLES
    person_noun = "coder"
    person_route = "study-coder"
    work_noun = "answers"
    instructions_template = "annotation/_instructions.html"
    progress_template = "annotation/_progress.html"

    prepare = staticmethod(pools.prepare)
    work_page = staticmethod(coder.work_page)
    progress = staticmethod(LabellingProgress)
    methods = staticmethod(write_methods)
    images = staticmethod(read_crops)

    def check(self, study: Study, *, opening: bool) -> None:
        pools.check(study, opening=opening)
        if not study.frozen_at:
            _reject_answer_named_tie(scheme_of(study))
        if opening:
            known.check(study)

    def vacancy(self, study: Study, person: Person | None = None) -> NextPage:
        return slots.vacancy(study.pk, person.pk if person else None)

    def step(self, person: Person) -> NextPage:
        return tasks.resume(person).step

    def work_done(self, people: Iterable[Person]) -> dict[int, int]:
        coders = Coder.objects.filter(pk__in=[person.pk for person in people])
        return dict(coders.values_list("pk", "answered"))

    def tabs(self, study: Study) -> Mapping[str, str]:
        return {"study-quality": "Quality", "study-import": "Import"}


def _reject_answer_named_tie(scheme: Scheme) -> None:
    """Not in the document's own validation, since frozen documents must stay readable."""
    for question in scheme.questions:
        if TIE in question.values:
            raise UserError(
                f"The question '{question.key}' has an answer stored as '{TIE}', which is how "
                "the consensus marks a tied vote. Store it as another word, such as 'necktie'."
            )
