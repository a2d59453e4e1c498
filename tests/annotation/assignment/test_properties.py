"""Random histories of a small study, through the real verbs and database."""

import contextlib
import random
from datetime import timedelta
from unittest import mock

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from annotation import image_reports
from annotation.assignment import slots
from annotation.assignment.conflicts import bar
from annotation.assignment.tasks import AlreadyFinishedError
from annotation.models import Item, Label, Revision
from corpus.models import Face, Report
from corpus.moderation import reports
from corpus.moderation.erasure import erase_images
from crowd.participants import exclusions, flow, submissions, withdrawal
from crowd.studies.designs import NextPage
from tests.support.invariants import assert_rules_hold
from tests.support.known import study_with_known
from tests.support.labelling import MAN, NO_FACE, NON_BINARY, WOMAN, Coder, make_study

EVENTS = {
    **{"arrive": 14, "carry_on": 50, "reload": 4, "correct": 5, "skip": 2, "wait": 8},
    **{"change_exclusion": 8, "report": 4, "review": 3, "bar": 2, "erase": 0.4, "visit": 10},
    **{"withdraw": 3, "dismiss": 1, "change_return": 5},
}
STEPS = 70
PHASES = [Phase.explicit, Phase.generate]
"""A smaller seed makes no simpler history, so there is nothing to shrink."""
STATUSES_TO_MEET = {
    *("held", "expired", "counted", "pending", "surplus", "non_binary", "no_face", "outvoted"),
    *("abandoned", "failed_check", "excluded", "barred"),
    *("skipped", "reported", "returned", "offered", "known"),
    *("face:non_binary", "face:no_face", "face:resolved", "face:withheld"),
}


class History:
    def __init__(self, study, seed, answers):
        self.study, self.random, self.answers = study, random.Random(seed), answers
        self.coders = [Coder(study)]
        self.acknowledged = []
        self.now = timezone.now()

    def send(self, coder, task, **content):
        with contextlib.suppress(AlreadyFinishedError):
            coder.send(task, **content)
            self.acknowledged.append((task, content.get("answers")))

    def arrive(self, coder):
        self.coders.append(Coder(self.study))

    def carry_on(self, coder):
        """From what is on their screen, which may be out of date."""
        if coder.desk.tasks:
            self.send(coder, coder.desk.tasks[0], answers=self.random.choice(self.answers))
        elif coder.desk.step == NextPage.CHECK:
            coder.check(passes=self.random.random() < 0.85)
        elif self.random.random() < 0.3:
            flow.finish(coder.person)
        else:
            coder.reload()

    def visit(self, coder):
        """Someone does all that they can at one go, so that faces also reach their ends."""
        self.arrive(coder)
        while (visitor := self.coders[-1]).desk.step in (NextPage.WORK, NextPage.CHECK):
            self.carry_on(visitor)

    def reload(self, coder):
        coder.reload()

    def correct(self, coder):
        if task := coder.desk.last_task:
            change = {"answers": self.random.choice(self.answers)}
            change = self.random.choice([change, change, {"action": "skip"}])
            self.send(coder, task, correcting=True, **change)

    def skip(self, coder, action="skip"):
        if coder.desk.tasks:
            self.send(coder, coder.desk.tasks[0], action=action)

    def report(self, coder):
        self.skip(coder, "report")

    def review(self, coder):
        if report := Report.objects.last():
            reports.decide(report, restore=self.random.random() < 0.7, by="researcher")

    def dismiss(self, coder):
        image_reports.dismiss(coder.person, by="researcher")

    def wait(self, coder):
        self.now += timedelta(seconds=self.random.choice([300, 700, 700, 2000]))
        if self.random.random() < 0.5:
            slots.release_everywhere()

    def change_exclusion(self, coder):
        person = self.random.choice([*self.study.people.filter(excluded=True), coder.person])
        person.refresh_from_db()
        change = exclusions.restore if person.excluded else exclusions.exclude
        change(person, by="researcher", reason="a test")

    def change_return(self, coder):
        if person := self.study.people.exclude(returned="").first():
            submissions.mark_reinstated(person)
        else:
            submissions.mark_returned(coder.person, timed_out=self.random.random() < 0.5)

    def withdraw(self, coder):
        if len(self.coders) > 1:
            withdrawal.withdraw(coder.person)
            self.coders.remove(coder)
            assert not Label.objects.filter(coder=coder.person.pk).exists()

    def bar(self, coder):
        """From the first face that they met, if any."""
        met = Face.objects.filter(item__label__coder=coder.person.pk).order_by("item__label")
        bar(coder.person, (met or Face.objects.all()).values_list("pk", flat=True)[:1])

    def erase(self, coder):
        erase_images(Face.objects.values_list("image", flat=True)[:1])

    def step(self):
        [event] = self.random.choices(list(EVENTS), list(EVENTS.values()))
        self.now += timedelta(seconds=1)
        # Recent arrivals act most, as in life; the others come back late.
        coder = self.random.choice(self.coders[-3:] * 3 + self.coders)
        before = {label.pk: label for label in Label.objects.all()}
        with mock.patch.object(timezone, "now", lambda: self.now):
            getattr(self, event)(coder)
        after = list(Label.objects.all())
        assert_surplus_moves_up_in_order(before, after)
        assert_rules_hold(self.study)
        states = Item.objects.values_list("state", flat=True)
        return {label.status for label in after} | {f"face:{state}" for state in states}

    def assert_nothing_lost_or_doubled(self):
        kept = set(Label.objects.values_list("pk", flat=True))
        stored = list(Revision.objects.order_by("pk").values_list("label", "answers"))
        assert stored == [sent for sent in self.acknowledged if sent[0] in kept]


def assert_surplus_moves_up_in_order(before, after):
    """And a place, once an answer has it, is never handed to another answer instead."""
    unchanged = [
        (before[label.pk].status, label)
        for label in after
        if label.pk in before and label.revision == before[label.pk].revision
    ]
    waiting = [label for status, label in unchanged if status == label.status == "surplus"]
    # A pending answer may move up, and lose its place again as the next one closes the face.
    waiting = [
        label
        for label in waiting
        if label.item.state == "open" or label.coder.person.attention != "pending"
    ]
    for status, label in unchanged:
        if status == "surplus" and label.status in ("counted", "pending", "no_face", "non_binary"):
            assert not [
                other
                for other in waiting
                if other.item_id == label.item_id and other.answered_at < label.answered_at
            ]
        assert (status, label.status) != ("counted", "surplus")


@pytest.mark.django_db
def test_the_rules_hold_after_every_event():
    met = set()
    usual = {"faces": 3, "check_at": 1, "count_non_binary": False}

    @example(seed=0, labels_per_face=2, answers=[WOMAN, *[NON_BINARY] * 4], **usual)
    @example(seed=1, labels_per_face=3, answers=[WOMAN, NO_FACE], **usual)
    @example(seed=2, labels_per_face=2, answers=[WOMAN, MAN], **usual)
    @example(seed=4, labels_per_face=3, answers=[WOMAN, NO_FACE], **usual)
    @example(seed=6, labels_per_face=2, answers=[WOMAN, *[NON_BINARY] * 4], **usual)
    @settings(max_examples=12, derandomize=True, deadline=None, database=None, phases=PHASES)
    @given(
        seed=st.integers(0, 2**32),
        faces=st.integers(1, 3),
        labels_per_face=st.sampled_from([3, 2, 1]),
        count_non_binary=st.sampled_from([False, False, True]),
        check_at=st.integers(1, 2),
        answers=st.sampled_from(
            [[WOMAN, MAN, NO_FACE, NON_BINARY], [WOMAN, NO_FACE], [WOMAN, *[NON_BINARY] * 4]]
        ),
    )
    def run(seed, faces, check_at, answers, **labelling):
        with transaction.atomic():
            attention = {"earliest": check_at, "latest": check_at}
            options = {"labelling": {**labelling, "known_every": 2}, "attention": attention}
            study = (study_with_known if seed % 3 == 2 else make_study)(faces, **options)
            history = History(study, seed, answers)
            for _ in range(STEPS):
                met.update(history.step())
            history.assert_nothing_lost_or_doubled()
            transaction.set_rollback(True)

    run()
    assert STATUSES_TO_MEET - met == set(), "the histories are too tame"
