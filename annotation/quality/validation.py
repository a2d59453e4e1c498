"""Coders' answers to the known-answer faces, compared with the true values."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Case, Count, Q, QuerySet, Value, When

from annotation.assignment import rules
from annotation.models import Coder, KnownFace, Label
from annotation.scheme import AGE, GENDER
from crowd.models import Person, Study
from foundation.tables.statuses import Status

REMOVED = Q(item__face__image__visibility__in=["removed", "left_out"]) | Q(
    item__face__discarded=True
)


@dataclass
class Share:
    hits: int = 0
    total: int = 0

    def add(self, hit: bool, times: int = 1) -> None:
        self.hits += hit * times
        self.total += times

    def __str__(self) -> str:
        return (
            f"{self.hits / self.total:.0%} ({self.hits:,} of {self.total:,})" if self.total else "–"
        )


@dataclass
class Accuracy:
    """Of single answers. One without a gender or an age, such as "not a face", is only counted."""

    faces: set[int] = field(default_factory=set)
    answers: int = 0
    gender: Share = field(default_factory=Share)
    age: Share = field(default_factory=Share)
    age_within_one: Share = field(default_factory=Share)
    age_error: int = 0

    def add(self, face: int, given: dict[str, str], gender: str, age: int | None, n: int) -> None:
        self.faces.add(face)
        self.answers += n
        if gender and GENDER in given:
            self.gender.add(given[GENDER] == gender, n)
        if age and AGE in given:
            error = int(given[AGE]) - age
            self.age.add(error == 0, n)
            self.age_within_one.add(abs(error) <= 1, n)
            self.age_error += error * n

    @property
    def age_bias(self) -> str:
        """Answer minus truth, in bins."""
        return (
            f"{self.age_error / self.age.total:+.2f}".replace("-", "−") if self.age.total else "–"
        )


def accuracies(labels: QuerySet[Label]) -> dict[str, Accuracy]:
    """For all faces, then by true gender. Empty if nobody has answered one."""
    groups: defaultdict[str, Accuracy] = defaultdict(Accuracy)
    fields = ("item", "answers", "item__known__gender", "item__known__age_bin")
    answered = labels.filter(status=rules.KNOWN, kind__in=rules.ANSWERS)
    for item, given, gender, age, n in answered.values_list(*fields).annotate(n=Count("pk")):
        for group in {"", gender}:
            groups[group].add(item, given or {}, gender, age, n)
    return {f"Known {key}" if key else "All": groups[key] for key in sorted(groups)}


def study_accuracy(study: Study) -> dict[str, Accuracy]:
    """Over the answers that `known_answers` counts, but filtering each coder and face once."""
    passed = Q(person__attention=Person.Attention.PASSED, person__excluded=False)
    coders = Coder.objects.filter(pool=study.pk).exclude(passed, person__returned="", idle=False)
    faces = KnownFace.objects.filter(study=study).exclude(REMOVED)
    labels = Label.objects.filter(item__in=faces.values("item")).exclude(coder__in=coders)
    return accuracies(labels.exclude(kind=rules.Kind.NO_FACE))


def known_answers(study: Study) -> QuerySet[Any]:
    """Each with the status that it would have on a face with a slot for every coder."""
    reasons = {
        Status.EXCLUDED: Q(coder__person__excluded=True),
        Status.FAILED_CHECK: Q(coder__person__attention=Person.Attention.FAILED),
        Status.RETURNED: ~Q(coder__person__returned=""),
        Status.ABANDONED: Q(coder__idle=True),
        Status.REMOVED: REMOVED,
        Status.PENDING: Q(coder__person__attention=Person.Attention.PENDING),
        Status.NO_FACE: Q(kind=rules.Kind.NO_FACE),
    }
    outcome = Case(
        *(When(applies, then=Value(str(status))) for status, applies in reasons.items()),
        default=Value(str(Status.COUNTED)),
    )
    labels = Label.objects.filter(item__known__study=study, kind__in=rules.ANSWERS)
    return labels.annotate(outcome=outcome)


def describe_sample(study: Study) -> str:
    simulated = study.people.filter(simulated=True).exists()
    return "Single answers of the coders whose work counts" + (
        ", simulated ones included." if simulated else "."
    )
