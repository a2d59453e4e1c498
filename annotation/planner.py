"""A labelling study's estimated workload, and the settings that its form offers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from django.urls import reverse

from annotation.assignment import headcount, pools
from annotation.models import Tally
from annotation.progress import LabellingProgress
from annotation.quality import known
from annotation.scheme import scheme_of
from corpus.models import Collection
from crowd.models import Study
from crowd.studies.cost_estimates import SHARED_MINUTES
from crowd.studies.designs import FormField, FormSections, Planner, ProgressSummary, Workload
from foundation.models import Project

SECONDS_PER_QUESTION = 1.5
"""A guess, for planning. A pilot gives the real figure."""
FACES_PER_REQUEST = 2000


class LabellingPlanning(Planner):
    summaries = {
        "face-labelling": "Three coders give the perceived gender and age of each cropped face.",
        "whole-images": "Five coders answer your own questions about each whole image.",
        "missed-faces": "Three coders count the faces in each whole image, to check the cropper.",
    }
    variants = {
        name: Path(__file__).parent / "presets" / f"{name}.toml"
        for name in ("whole-images", "missed-faces")
    }
    extension = "Add new images"
    copy = staticmethod(known.copy)

    def estimate(self, study: Study) -> Workload:
        scheme = scheme_of(study)
        draft = study.state == Study.State.DRAFT
        faces = pools.count_faces(study) if draft else LabellingProgress(study).in_play
        per_coder, answers, practice = known.workload(study, faces)
        seconds = (answers + practice) * len(scheme.questions) * SECONDS_PER_QUESTION
        labels, rate = faces * scheme.labels_per_face, headcount.guessed_rate(scheme)
        workers = headcount.people_needed(faces, labels, per_coder, rate)
        return Workload(workers, SHARED_MINUTES + seconds / 60, if_none="None yet")

    def workers_left(self, study: Study, finished: int) -> int:
        progress = LabellingProgress(study)
        faces, rate = progress.total - progress.done, headcount.observed_rate(progress)
        per_coder = known.workload(study, faces).labels
        return headcount.people_needed(faces, progress.labels_to_go, per_coder, rate)

    def progress_summaries(self, studies: Sequence[Study]) -> dict[int, ProgressSummary]:
        tallies: dict[int, Counter[str]] = {study.pk: Counter() for study in studies}
        for tally in Tally.objects.filter(pool__in=list(tallies)):
            tallies[tally.pool_id][tally.key] += tally.count
        progress = {study.pk: LabellingProgress(study, tallies[study.pk]) for study in studies}
        return {
            pk: ProgressSummary(state.done_in_play, state.in_play, state.lines()[0])
            for pk, state in progress.items()
        }

    def preview(self, study: Study) -> Mapping[str, str]:
        return {"Labelling": reverse("preview-desk", args=[study.name])}

    def prepares_quickly(self, study: Study) -> bool:
        whole = scheme_of(study).unit == "image"
        return not whole and pools.collection_of(study).face_count <= FACES_PER_REQUEST

    def form_sections(self, document: Mapping[str, Any], project: Project) -> FormSections:
        collections = Collection.objects.filter(project=project).order_by("-pk")
        names = list(collections.values_list("name", flat=True))
        keys = ("unit", "labels_per_face", "quota", "min_face_pixels", "examples")
        return {
            "Labelling": [
                FormField("labelling.collection", choices=names),
                *(f"labelling.{key}" for key in keys),
            ],
            "Questions": ["labelling.questions"],
        }
