"""How many people reached each stage of an experiment, by arm, and its methods paragraph."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, CharField, Count, F, Q, QuerySet, Value, When
from django.utils import timezone

from annotation.progress import LabellingProgress
from crowd.models import Person, Study
from crowd.studies.designs import StudyProgress
from experiments.models import Experiment, Group, Participant
from experiments.protocol import protocol_of
from foundation.wording import count

FINISHED, ACTIVE = "finished", "active"
OUTCOME_LABELS = {
    ACTIVE: "Still working",
    "left": "Dropped out",
    "failed_check": "Failed the check",
    "returned": "Returned their submission",
    "timed_out": "Timed out",
    "withdrawn": "Withdrew",
    "excluded": "Excluded",
}
RULE_DESCRIPTIONS = {
    "blocks": "in seeded permuted blocks of {block}",
    "refill": "by refilling: each went to the arm furthest below its share of finished and "
    "active people, with ties drawn by the seed",
}


@dataclass(frozen=True)
class ArmFlow:
    name: str
    outcomes: Counter[str]

    @property
    def randomised(self) -> int:
        return self.outcomes.total()

    @property
    def finished(self) -> int:
        return self.outcomes[FINISHED]

    @property
    def lost(self) -> int:
        return self.randomised - self.finished - self.outcomes[ACTIVE]

    def rows(self) -> list[tuple[str, int]]:
        return [(label, self.outcomes[outcome]) for outcome, label in OUTCOME_LABELS.items()]


def annotate_outcomes(study: Study) -> QuerySet[Any]:
    """The participants, each with one `outcome`: the first that applies."""
    outcome = Case(
        When(person__withdrawn=True, then=Value("withdrawn")),
        When(person__excluded=True, then=Value("excluded")),
        When(person__returned__in=Person.Returned.values, then=F("person__returned")),
        When(person__attention=Person.Attention.FAILED, then=Value("failed_check")),
        When(person__finished_at__isnull=False, then=Value(FINISHED)),
        When(active_until__gt=timezone.now(), then=Value(ACTIVE)),
        default=Value("left"),
        output_field=CharField(),
    )
    return Participant.objects.filter(experiment=study.pk).annotate(outcome=outcome)


def get_statuses(people: Iterable[Person]) -> dict[int, str]:
    """Someone who has consented and has no outcome yet gets their status in the flow diagram."""
    people = list(people)
    statuses = {person.pk: person.status for person in people}
    if started := [pk for pk, status in statuses.items() if status == "started"]:
        randomised = annotate_outcomes(people[0].study).filter(pk__in=started)
        statuses |= dict.fromkeys(started, "not_started")
        for pk, outcome in randomised.values_list("pk", "outcome"):
            statuses[pk] = "dropped_out" if outcome == "left" else "started"
    return statuses


class ParticipantFlow(StudyProgress):
    def __init__(self, study: Study) -> None:
        self.protocol = protocol_of(study)
        arms = {arm.name: ArmFlow(arm.name, Counter()) for arm in self.protocol.arms}
        grouped = annotate_outcomes(study).values_list("arm", "outcome")
        for arm, outcome, people in grouped.annotate(people=Count("pk")):
            arms[arm].outcomes[outcome] = people
        self.arms = list(arms.values())
        self.randomised = sum(arm.randomised for arm in self.arms)
        self.finished = sum(arm.finished for arm in self.arms)
        # After the arms, so that nobody is counted as randomised and not as arrived.
        totals = study.people.aggregate(
            arrived=Count("pk"),
            consented=Count("number"),
            declined=Count("declined_at"),
            simulations=Count("pk", filter=Q(simulated=True)),
        )
        self.arrived, self.consented = totals["arrived"], totals["consented"]
        self.declined, self.simulated = totals["declined"], totals["simulations"]
        self.undecided = self.arrived - self.consented - self.declined
        self.not_started = self.consented - self.randomised
        self.rule = RULE_DESCRIPTIONS[self.protocol.randomisation].format(block=self.protocol.block)
        self.changes = _count_changes(study) + self.arrived + self.consented
        self._measure_goal(study)

    def lines(self) -> list[str]:
        stages = f"{self.arrived:,} arrived; {self.consented:,} consented; {self.randomised:,} "
        return [
            self.summary,
            stages + ("started" if len(self.arms) == 1 else f"randomised, {self.rule}"),
            *(
                f"{arm.name}: {arm.randomised:,} in total; finished {arm.finished:,}"
                + "".join(f"; {label.lower()} {n:,}" for label, n in arm.rows() if n)
                for arm in self.arms
            ),
        ]

    def _measure_goal(self, study: Study) -> None:
        wanted, target = self.protocol.raters_per_stimulus, self.protocol.target
        self.done, self.total = self.finished, target or max(1, self.randomised)
        of_target = f" of {target:,}" if target else ""
        self.summary = f"{self.finished:,}{of_target} finished"
        if wanted:
            by_arm = Group.objects.filter(experiment=study.pk).values_list("raters", flat=True)
            raters = [min(counts) for counts in zip(*by_arm, strict=True)]
            stimuli = len(self.protocol.stimuli)
            self.done, self.total = sum(min(n, wanted) for n in raters), wanted * stimuli
            self.summary += (
                f"; {sum(n >= wanted for n in raters):,} of {stimuli:,} stimuli have "
                f"{count(wanted, 'rater')}"
            )


def _count_changes(study: Study) -> int:
    """The coders' labels appear beside the trials, so their changes count too."""
    if (experiment := Experiment.objects.filter(pk=study.pk).first()) is None:
        return 0
    labelling = experiment.labelling
    return experiment.changes + (LabellingProgress(labelling).changes if labelling else 0)


def write_methods(study: Study) -> str:
    flow = ParticipantFlow(study)
    protocol = flow.protocol
    sentences = [
        f"Of {count(flow.arrived, 'person', 'people')} who arrived, {flow.consented:,} consented."
    ]
    if len(flow.arms) > 1:
        weights = ":".join(map(str, protocol.weights.values()))
        sentences.append(
            f"After the instructions, {flow.randomised:,} were assigned to {len(flow.arms)} arms "
            f"({', '.join(protocol.weights)}; {weights}) {flow.rule}."
        )
    if protocol.stimuli:
        sentences.append(
            f"Each was given {protocol.stimuli_per_person:,} of {len(protocol.stimuli):,} stimuli, "
            "those least used so far in their arm, in random order."
        )
    for arm in flow.arms:
        where = f"In the arm {arm.name}" if len(flow.arms) > 1 else "Of those who started"
        others = "; ".join(f"{label.lower()}: {n:,}" for label, n in arm.rows() if n)
        sentences.append(
            f"{where}, {arm.finished:,} of {arm.randomised:,} finished"
            + (f" ({others})." if others else ".")
        )
    if flow.simulated:
        sentences.append(f"Simulated people made up {flow.simulated:,} of the arrivals.")
    return " ".join(sentences)
