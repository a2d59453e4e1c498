"""Who waits for whom on PostgreSQL. A transaction is held open while another runs."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from annotation.assignment import conflicts, slots, tasks
from annotation.assignment.tasks import AlreadyFinishedError, NotAssignedError
from annotation.models import Coder as CoderRow
from annotation.models import Item, Label, Revision, Slot
from corpus.models import Face, Image, Report
from corpus.moderation import erasure, reports
from crowd.models import Person
from crowd.participants import exclusions, withdrawal
from crowd.studies.designs import NextPage
from foundation import jobs
from foundation.db import transactions
from foundation.db.sql import run_sql
from foundation.models import Job
from tests.annotation.test_races import race
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import NO_CHECK, NO_FACE, WOMAN, Coder, make_study
from tests.support.processes import wait_until

pytestmark = [pytest.mark.postgres, pytest.mark.django_db(transaction=True)]


def in_thread(threads, action):
    def run():
        with closing(connection):
            return action()

    return threads.submit(run)


@contextmanager
def uncommitted(action, *, has_write_lock=False):
    """Another connection does this, and commits when the block ends."""
    done, may_commit = threading.Event(), threading.Event()

    def work():
        action()
        done.set()
        assert may_commit.wait(60)

    def transact():
        if not has_write_lock:
            return transactions.row_locking_transaction(work)
        with transactions.writing():
            return work()

    with ThreadPoolExecutor() as threads:
        other = in_thread(threads, transact)
        wait_until(lambda: done.is_set() or other.done())
        try:
            yield threads
        finally:
            may_commit.set()
        other.result()


def answering(coder):
    submission = tasks.Submission(task=coder.desk.tasks[0], request="held", answers=WOMAN)
    return lambda: tasks._submit(coder.person.token, submission)


def someone_waits():
    return run_sql("SELECT 1 FROM pg_locks WHERE NOT granted")


def test_an_answer_waits_for_no_other_write():
    coder = Coder(make_study(attention=NO_CHECK))
    with uncommitted(lambda: None, has_write_lock=True) as threads:
        in_thread(threads, coder.answer).result(30)
        assert Revision.objects.count() == 1


def test_two_answers_in_one_study_are_saved_side_by_side():
    study = make_study(60, attention=NO_CHECK, labelling={"labels_per_face": 1})
    first, second = Coder(study), Coder(study)
    with uncommitted(answering(first)) as threads:
        in_thread(threads, second.answer).result(30)
    assert study.design.progress(study).resolved == 2
    assert_rules_hold(study)


def test_a_claim_skips_a_face_that_is_locked():
    study = make_study(attention=NO_CHECK)
    head = Slot.objects.order_by("turn").first().item_id
    with uncommitted(lambda: transactions.lock(Item.objects.filter(pk=head))):
        coder = Coder(study)
    assert len(coder.desk.tasks) == 2 and not Label.objects.filter(item=head).exists()


def test_nobody_is_sent_away_because_the_last_face_is_locked():
    study = make_study(1, attention=NO_CHECK)
    with uncommitted(lambda: transactions.lock(Item.objects.all())) as threads:
        coder = in_thread(threads, lambda: Coder(study))
        wait_until(lambda: someone_waits() or coder.done())
    assert coder.result().desk.step == NextPage.WORK


def erase_its_image(coder):
    erasure.erase_images([Face.objects.get(pk=coder.face).image_id])


CHANGES = {
    "exclusion": lambda coder: exclusions.exclude(coder.person, by="r", reason="careless"),
    "withdrawal": lambda coder: withdrawal.withdraw(coder.person),
    "bar": lambda coder: conflicts.bar(coder.person, Face.objects.values_list("pk", flat=True)),
    "report": lambda coder: reports.report_face(coder.face, reporter="r", reason=""),
    "erasure": erase_its_image,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_waits_for_an_answer_in_flight_and_then_covers_it(change):
    study = make_study(attention=NO_CHECK)
    coder = Coder(study)
    with uncommitted(answering(coder)) as threads:
        changing = in_thread(threads, lambda: CHANGES[change](coder))
        wait_until(lambda: someone_waits() or changing.done())
        assert not changing.done()
    changing.result()
    assert_rules_hold(study)
    assert Label.objects.filter(status="counted").count() == (change == "report")


def test_expiry_passes_over_a_coder_who_is_answering():
    study = make_study(attention=NO_CHECK)
    coder = Coder(study)
    CoderRow.objects.update(holds_until=timezone.now())
    with uncommitted(answering(coder)) as threads:
        expiry = in_thread(threads, slots.release_everywhere)
        wait_until(lambda: someone_waits() or expiry.done())
    expiry.result()
    assert Label.objects.filter(status="held").count() == 2
    assert_rules_hold(study)


def test_answers_race_with_every_change_and_nothing_deadlocks(postgres):
    study = make_study(30, attention=NO_CHECK, labelling={"quota": 12})
    coders = [Coder(study) for _ in range(12)]
    acknowledged = []

    def work(coder, chance):
        while coder.desk.tasks:
            try:
                task = coder.answer(NO_FACE if chance.random() < 0.2 else WOMAN)
            except (NotAssignedError, AlreadyFinishedError):
                return
            acknowledged.append(task)

    def meddle(chance):
        for coder in chance.sample(coders, 3):
            person = Person.objects.get(pk=coder.person.pk)
            face = chance.choice(Face.objects.all())
            with transactions.writing():  # Faces and then people, and the other way round.
                if not Face.objects.filter(pk=face.pk).exists():
                    continue
                reports.report_face(face.pk, reporter="r", reason="")
                reports.decide(Report.objects.latest("pk"), restore=True, by="r")
                person.refresh_from_db()
                if not person.withdrawn and not person.excluded:
                    exclusions.exclude(person, by="r", reason="careless")
                erasure.erase_images([chance.choice(Image.objects.all()).pk])
            past = timezone.now() - timedelta(seconds=1)
            CoderRow.objects.filter(pk=chance.choice(coders).person.pk).update(holds_until=past)
            slots.release_everywhere()
        withdrawal.withdraw(person)

    race(
        *(lambda n=n: work(coders[n], random.Random(n)) for n in range(12)),
        *(lambda n=n: meddle(random.Random(n)) for n in range(2)),
    )

    assert_rules_hold(study)
    kept = Label.objects.filter(pk__in=acknowledged)
    assert len(kept) > 30 and {label.revision for label in kept} == {1}
    assert "deadlock" not in postgres.log


def test_a_claim_skips_a_job_that_is_being_claimed(task):
    task.enqueue_all({"a": {}, "b": {}})
    with uncommitted(lambda: transactions.lock(Job.objects.filter(key="a")), has_write_lock=True):
        assert (jobs.claim().key, jobs.claim()) == ("b", None)


def test_a_job_does_not_start_before_the_write_that_asks_for_it_again(task):
    task.enqueue("a")
    with uncommitted(lambda: task.enqueue("a"), has_write_lock=True):
        assert jobs.claim() is None
    assert jobs.claim().key == "a"


def test_a_snapshot_does_not_see_later_commits(task):
    with transactions.read_snapshot(), ThreadPoolExecutor() as threads:
        assert not Job.objects.exists()
        in_thread(threads, lambda: task.enqueue("a")).result()
        assert not Job.objects.exists()
    assert Job.objects.exists()
