"""One coder's record. It reads their labels and the others on the same faces, never the pool."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, groupby
from statistics import median, quantiles
from typing import NamedTuple

from annotation.assignment import rules
from annotation.models import Label, PracticeAnswer, Revision
from annotation.progress import LABEL_WORDS
from annotation.quality import bot_signals, validation
from annotation.quality.validation import Share
from annotation.scheme import AGE, Scheme, scheme_of
from crowd.models import Person
from foundation.tables.statuses import Status

PEERS = (Status.COUNTED, Status.NO_FACE, Status.NON_BINARY, Status.OUTVOTED)
"""Answers that got a slot, by coders who passed and were not excluded."""

Answers = Mapping[str, str]


@dataclass
class Agreement:
    """Of pairs of answers to the same face."""

    question: str
    with_others: Share = field(default_factory=Share)
    among_others: Share = field(default_factory=Share)


class Run(NamedTuple):
    question: str
    answer: str
    length: int
    share: float
    """Of all their answers to the question, those that were this one."""


class CoderRecord:
    def __init__(self, person: Person) -> None:
        scheme = scheme_of(person.study)
        labels = Label.objects.filter(coder=person.pk, revision__gt=0)
        # A correction is given knowing the face, so speed and runs go by first answers.
        first = Revision.objects.filter(label__coder=person.pk, number=1, kind__in=rules.ANSWERS)
        given = list(first.order_by("pk").values_list("answers", "milliseconds"))
        times = [milliseconds for _, milliseconds in given]
        self.speed = _speed([time / 1000 for time in times if time is not None])
        self.runs = _runs(scheme, [answers or {} for answers, _ in given])
        # Imported labels never came through our page.
        self.signs_apply = bool(person.started_at) and len(times) >= bot_signals.MIN_ANSWERS
        self.signs = bot_signals.find_signs(times) if self.signs_apply else []
        self.agreement = _agreement(scheme, person)
        self.accuracy = validation.accuracies(labels)
        statuses = Counter(labels.values_list("status", flat=True))
        words: dict[str, str] = {str(status): text for status, text in LABEL_WORDS.items()}
        words |= {rules.KNOWN: "On known-answer faces"}
        self.statuses = [(text, statuses[key]) for key, text in words.items() if statuses[key]]
        if practised := PracticeAnswer.objects.filter(coder=person.pk).count():
            self.statuses.append(("Practice", practised))


def _speed(seconds: list[float]) -> list[tuple[str, str]]:
    if not seconds:
        return []
    low, _, high = quantiles(seconds, method="inclusive") if seconds[1:] else seconds * 3
    return [
        ("Median time per answer", f"{median(seconds):.1f} s"),
        ("The middle half", f"{low:.1f} to {high:.1f} s"),
        ("Quickest", f"{min(seconds):.2f} s"),
        ("All answers together", f"{sum(seconds) / 60:,.1f} min"),
    ]


def _runs(scheme: Scheme, given: Sequence[Answers]) -> list[Run]:
    """The longest run of identical answers to each question."""
    runs = []
    for question in scheme.questions:
        words = {option.value: option.label for option in question.options}
        if values := [answers[question.key] for answers in given if question.key in answers]:
            lengths = ((value, len(list(run))) for value, run in groupby(values))
            value, length = max(lengths, key=lambda run: run[1])
            share = values.count(value) / len(values)
            runs.append(Run(question.prompt, words[value], length, share))
    return runs


def _agreement(scheme: Scheme, person: Person) -> list[Agreement]:
    own = Label.objects.filter(coder=person.pk, kind__in=rules.ANSWERS).exclude(status=rules.KNOWN)
    theirs = Label.objects.filter(item__in=own.values("item"), status__in=PEERS)
    others = defaultdict(list)
    for item, answers in theirs.exclude(coder=person.pk).values_list("item", "answers"):
        others[item].append(answers or {})
    faces = [(answers or {}, others[item]) for item, answers in own.values_list("item", "answers")]
    rows = []
    for question in scheme.questions:
        rows.append(_count_agreement(question.prompt, question.key, faces))
        if question.key == AGE:
            rows.append(
                _count_agreement(f"{question.prompt}, within one bin", AGE, faces, near=True)
            )
    return [row for row in rows if row.with_others.total]


def _count_agreement(
    title: str, key: str, faces: Sequence[tuple[Answers, list[Answers]]], near: bool = False
) -> Agreement:
    def is_same(first: str, second: str) -> bool:
        return abs(int(first) - int(second)) <= 1 if near else first == second

    row = Agreement(title)
    for own, others in faces:
        if key in own:
            values = [answers[key] for answers in others if key in answers]
            for value in values:
                row.with_others.add(is_same(own[key], value))
            for pair in combinations(values, 2):
                row.among_others.add(is_same(*pair))
    return row
