"""The experiment design: its presets, its form, and estimates of its size and duration."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

from django.db.models import Count, Max
from django.urls import reverse

from crowd.models import Person, Study
from crowd.studies.cost_estimates import SHARED_MINUTES
from crowd.studies.designs import (
    Design,
    FormField,
    FormSections,
    NextPage,
    ProgressSummary,
    Workload,
)
from experiments import attrition, balance, randomisation, responses, seats
from experiments.attrition import ParticipantFlow
from experiments.models import Group, Participant
from experiments.protocol import Arm, ExperimentDocument, protocol_of
from experiments.tables import ARM, TABLES, answer_columns, read_images, read_person_values
from experiments.views import participants
from foundation.models import Project
from foundation.progress import Progress
from foundation.tables.spec import Column

PRESETS = Path(__file__).parent / "presets"
# Guesses, for planning. A pilot gives the real figure.
SECONDS_PER_PAGE = 4
SECONDS_PER_QUESTION = {"image": 35, "text": 15}
DEFAULT_SECONDS_PER_QUESTION = 5
SIZE_SETTINGS = ("target", "raters_per_stimulus", "stimuli_per_person", "stimuli")


class Experiments(Design):
    document_type = ExperimentDocument
    presets = {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}
    pilot_settings = {"experiment": {"idle_seconds": 20}}
    tables = TABLES
    person_noun = "participant"
    work_noun = "trials"
    instructions_template = "experiments/_instructions.html"
    progress_template = "experiments/_flow.html"
    overview_template = "experiments/_previews.html"
    group_columns = {"arm": ARM}
    summaries = {
        "image-search": "An experiment: people search for images of occupations, or of other "
        "things, and then say what age and gender they expect in each occupation.",
        "occupation-status": "A survey: people rate the status and prestige of your occupations.",
        "job-advert": "A small example of an experiment, with two wordings of an advert.",
        "custom": "An experiment or survey of your own. Its arms and steps are edited as TOML.",
    }

    step = staticmethod(responses.next_step)
    work_page = staticmethod(participants.work_page)
    progress = staticmethod(ParticipantFlow)
    statuses = staticmethod(attrition.get_statuses)
    methods = staticmethod(attrition.write_methods)
    person_values = staticmethod(read_person_values)
    images = staticmethod(read_images)

    def fill_in(self, preset: dict[str, Any]) -> None:
        question = {"key": "answer", "type": "text", "prompt": "[Your question]"}
        step = {"key": "first", "when": "before", "questions": [question]}
        preset["experiment"].setdefault("arms", [{"name": "everyone", "steps": [step]}])

    def estimate(self, study: Study) -> Workload:
        protocol = protocol_of(study)
        nobody = [0] * len(protocol.stimuli)
        groups = [Group(arm=arm, loads=nobody) for arm in protocol.weights]
        # Everyone is paid alike, so the longest arm sets the time.
        seconds = max(_estimate_seconds(arm, protocol.stimuli_per_person) for arm in protocol.arms)
        return Workload(_count_remaining(study, groups, 0) or 0, SHARED_MINUTES + seconds / 60)

    def workers_left(self, study: Study, finished: int) -> int | None:
        """From the arms as they stand, since those who drop out leave them uneven."""
        if not (groups := list(Group.objects.filter(experiment=study.pk))):
            return super().workers_left(study, finished)
        drawn = Participant.objects.filter(experiment=study.pk).aggregate(last=Max("sequence"))
        return _count_remaining(study, groups, drawn["last"] or 0)

    def progress_summaries(self, studies: Sequence[Study]) -> dict[int, ProgressSummary]:
        counted = Person.objects.filter(
            study__in=studies, finished_at__isnull=False, excluded=False, returned=""
        ).exclude(attention=Person.Attention.FAILED)
        finished = dict(counted.values_list("study").annotate(people=Count("pk")))
        summaries = {}
        for study in studies:
            done, wanted = finished.get(study.pk, 0), self.estimate(study).workers
            of_wanted = f" of {wanted:,}" if wanted else ""
            summaries[study.pk] = ProgressSummary(done, wanted, f"{done:,}{of_wanted} finished")
        return summaries

    def preview(self, study: Study) -> Mapping[str, str]:
        arms = protocol_of(study).weights
        return {f"Arm: {arm}": reverse("preview", args=[study.name, arm]) for arm in arms}

    def form_sections(self, document: Mapping[str, Any], project: Project) -> FormSections:
        size = [f"experiment.{key}" for key in SIZE_SETTINGS]
        return {"Size and stimuli": size, "Questions": list(_prompt_fields(document))}

    def check(self, study: Study, *, opening: bool) -> None:
        """The document refers to nothing outside itself."""

    def prepare(self, study: Study, progress: Progress) -> None:
        seats.create_groups(study)

    def vacancy(self, study: Study, person: Person | None = None) -> NextPage:
        return seats.vacancy(study)

    def work_done(self, people: Iterable[Person]) -> dict[int, int]:
        if not (people := list(people)):
            return {}
        protocol = protocol_of(people[0].study)
        found = Participant.objects.filter(pk__in=[person.pk for person in people])
        return {
            pk: protocol.arm(arm).trials_done(position, protocol.stimuli_per_person)
            for pk, arm, position in found.values_list("pk", "arm", "position")
        }

    def checks_within_work(self, person: Person) -> int:
        arm = Participant.objects.filter(pk=person.pk).values_list("arm", flat=True).first()
        protocol = protocol_of(person.study)
        return protocol.arm(arm).checks(protocol.stimuli_per_person) if arm else 0

    def tabs(self, study: Study) -> Mapping[str, str]:
        protocol = protocol_of(study)
        tabs = {"study-balance": "Balance"} if len(protocol.arms) > 1 else {}
        return tabs | ({"study-uploads": "Uploads"} if protocol.takes_uploads else {})

    def outline(self, study: Study) -> list[str]:
        protocol = protocol_of(study)
        lines = [f"Arms: {', '.join(protocol.weights)}"]
        if listed := protocol.stimuli:
            lines.append(
                f"Stimuli: {protocol.stimuli_per_person:,} per participant, out of "
                f"{len(listed):,}, from '{listed[0]}' to '{listed[-1]}'"
            )
        return lines

    def report(self, study: Study) -> list[str]:
        flow = ParticipantFlow(study)
        compared = len(flow.arms) > 1 and flow.randomised
        return flow.lines() + ([balance.describe_attrition(flow.arms)] if compared else [])

    def person_columns(self, study: Study) -> dict[str, Column]:
        return answer_columns(protocol_of(study), of_trials=False)


def _count_remaining(study: Study, groups: Sequence[Group], drawn: int) -> int | None:
    """Completions still needed for the nearer goal, counting active people. None without a goal."""
    protocol, limits = protocol_of(study), []
    if protocol.target:
        limits.append(max(0, protocol.target - sum(group.finished for group in groups)))
    if protocol.raters_per_stimulus:
        newcomers = max(_count_admissions_needed(study, groups, group, drawn) for group in groups)
        limits.append(newcomers + sum(group.active for group in groups))
    return min(limits, default=None)


def _count_admissions_needed(
    study: Study, groups: Sequence[Group], group: Group, drawn: int
) -> int:
    """How many must be admitted, to any arm, before this one has its raters."""
    protocol = protocol_of(study)
    weights = protocol.weights
    lacking = [max(0, protocol.raters_per_stimulus - load) for load in group.loads]
    # Nobody rates a stimulus twice.
    more = max(*lacking, math.ceil(sum(lacking) / protocol.stimuli_per_person))
    if not more:
        return 0
    if protocol.randomisation == "blocks":
        seed = study.document.seed
        return randomisation.draws_until(seed, drawn, weights, protocol.block, group.arm, more)
    # Refilling brings every other arm up to its share on the way.
    sizes = {other.arm: other.active + other.finished for other in groups}
    share = Fraction(sizes[group.arm] + more, weights[group.arm])
    return sum(max(0, math.ceil(share * weights[arm]) - size) for arm, size in sizes.items())


def _estimate_seconds(arm: Arm, trials: int) -> int:
    total = 0
    for step in arm.steps:
        asked = (
            SECONDS_PER_QUESTION.get(q.type, DEFAULT_SECONDS_PER_QUESTION) for q in step.questions
        )
        total += (SECONDS_PER_PAGE + sum(asked)) * (trials if step.when == "each" else 1)
    return total


def _prompt_fields(document: Mapping[str, Any]) -> Iterator[FormField]:
    for a, arm in enumerate(document["experiment"].get("arms", [])):
        for s, step in enumerate(arm["steps"]):
            for q, question in enumerate(step.get("questions", [])):
                key = f"experiment.arms.{a}.steps.{s}.questions.{q}.prompt"
                yield FormField(key, f"{question['key']}, in the arm {arm['name']}")
