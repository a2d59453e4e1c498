from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from django.http import HttpRequest, HttpResponse

from crowd.models import Person, Study
from crowd.studies.designs import Design, Step
from experiments import attrition, balance, responses, seats
from experiments.attrition import ParticipantFlow, get_statuses
from experiments.models import Participant
from experiments.planner import ExperimentPlanner
from experiments.protocol import ExperimentDocument, protocol_of
from experiments.tables import ARM, TABLES, answer_columns, read_images, read_person_values
from experiments.views import participants
from foundation.progress import Progress
from foundation.tables.spec import Column

PRESETS = Path(__file__).parent / "presets"


class Experiments(ExperimentPlanner, Design):
    document_type = ExperimentDocument
    presets = {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}
    pilot_settings = {"experiment": {"idle_seconds": 20}}
    tables = TABLES
    person_noun = "participant"
    work_noun = "trials"
    instructions_template = "experiments/_instructions.html"
    progress_template = "experiments/_flow.html"
    overview_template = "experiments/_previews.html"
    allows_withdrawal = True
    group_columns = {"arm": ARM}

    def check(self, study: Study, *, opening: bool) -> None:
        """The document refers to nothing outside itself."""

    def prepare(self, study: Study, progress: Progress) -> None:
        seats.create_groups(study)

    def vacancy(self, study: Study, person: Person | None = None) -> Step:
        return seats.vacancy(study)

    def step(self, person: Person) -> Step:
        return responses.next_step(person)

    def work_page(self, request: HttpRequest, person: Person) -> HttpResponse:
        return participants.work_page(request, person)

    def work_done(self, people: Iterable[Person]) -> dict[int, int]:
        if not (people := list(people)):
            return {}
        protocol = protocol_of(people[0].study)
        found = Participant.objects.filter(pk__in=[person.pk for person in people])
        return {
            pk: protocol.arm(arm).trials_done(position, protocol.stimuli_per_person)
            for pk, arm, position in found.values_list("pk", "arm", "position")
        }

    def progress(self, study: Study) -> ParticipantFlow:
        return ParticipantFlow(study)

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

    def statuses(self, people: Iterable[Person]) -> dict[int, str]:
        return get_statuses(list(people))

    def person_columns(self, study: Study) -> dict[str, Column]:
        return answer_columns(protocol_of(study), of_trials=False)

    def person_values(self, people: Iterable[Person]) -> dict[int, dict[str, Any]]:
        return read_person_values(list(people))

    def methods(self, study: Study) -> str:
        return attrition.write_methods(study)

    def images(self, study: Study) -> Iterator[tuple[str, bytes]]:
        return read_images(study)
