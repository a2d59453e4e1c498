"""Real threads, each with its own connection to the database."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from annotation.models import Label, Revision
from crowd.participants import exclusions
from crowd.studies.designs import NextPage
from foundation.db import transactions as foundation_db
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import NO_CHECK, WOMAN, Coder, face_states, make_study
from tests.support.servers import ON_POSTGRES

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True, params=["several processes"] + ["one process"] * (not ON_POSTGRES))
def locking(request, monkeypatch):
    """Processes share no lock but the database's own."""
    if request.param == "several processes" and not ON_POSTGRES:
        monkeypatch.setattr(foundation_db, "_write_lock", contextlib.nullcontext())
        monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 300)


def race(*actions):
    start = threading.Barrier(len(actions))

    def run(action):
        start.wait()
        with contextlib.closing(connection):
            return action()

    with ThreadPoolExecutor(len(actions)) as threads:
        return list(threads.map(run, actions))


def test_32_coders_race_down_to_the_last_face():
    study = make_study(40, labelling={"quota": 10})

    coders = race(*[lambda n=n: Coder(study).work(passes=n % 5 > 0) for n in range(32)])

    assert_rules_hold(study)
    assert Revision.objects.count() == sum(coder.desk.answered for coder in coders)
    assert sorted(coder.person.number for coder in coders) == list(range(1, 33))
    # A coder who was left waiting is handed a face that reopened, at their next request.
    for coder in coders:
        coder.reload()
        coder.work()
    while study.design.vacancy(study) == NextPage.WORK:
        Coder(study).work()
    assert face_states(study) == ["resolved"] * 40
    assert Label.objects.filter(status="counted").count() == 120
    assert_rules_hold(study)


def test_of_many_arrivals_only_three_get_the_last_face():
    study = make_study(1)

    steps = race(*[lambda: Coder(study).desk.step] * 12)

    assert sorted(steps) == [NextPage.WAIT] * 9 + [NextPage.WORK] * 3


def test_late_answers_and_an_exclusion_at_once_leave_three_counted(wait):
    study = make_study(1, attention=NO_CHECK)
    first = Coder(study).work()
    late = []
    for _ in range(8):
        late.append(Coder(study))
        wait(601)

    race(
        lambda: exclusions.exclude(first.person, by="researcher", reason="careless"),
        *(coder.answer for coder in late),
    )

    statuses = sorted(Label.objects.values_list("status", flat=True))
    assert statuses == ["counted"] * 3 + ["excluded"] + ["surplus"] * 5
    assert_rules_hold(study)


def test_one_request_sent_many_times_at_once_is_stored_once():
    coder = Coder(make_study(attention=NO_CHECK))
    task = coder.desk.tasks[0]

    race(*[lambda: coder.send(task, request="same", answers=WOMAN)] * 8)

    assert (Revision.objects.count(), coder.reload().answered) == (1, 1)
    assert Label.objects.filter(status="held").count() == 2


def test_one_id_arriving_in_many_tabs_is_one_coder():
    study = make_study(attention=NO_CHECK)

    tabs = race(*[lambda: Coder(study, "same-id")] * 8)

    assert {tuple(tab.desk.tasks) for tab in tabs} == {tuple(tabs[0].reload().tasks)}
    assert (study.people.count(), Label.objects.count()) == (1, 2)
