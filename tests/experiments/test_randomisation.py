import hashlib
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, connection
from django.utils import timezone
from scipy import stats

from crowd.models import Person
from crowd.participants import exclusions, flow, withdrawal
from crowd.studies import lifecycle
from crowd.studies.designs import NextPage
from experiments import randomisation, seats
from experiments.models import Group, Participant, Trial
from tests.support.experiments import Volunteer, fall_silent, make_experiment, rows

pytestmark = pytest.mark.django_db


def small(design="job-advert", **experiment):
    return make_experiment(design, experiment={"stimuli_per_person": 1, **experiment})


def assert_counts_match_the_people(study):
    for group in Group.objects.filter(experiment=study.pk):
        own = Trial.objects.filter(participant__experiment=study.pk, participant__arm=group.arm)
        seated = Counter(own.exclude(participant__seat="released").values_list("stimulus"))
        assert group.loads == [seated[(index,)] for index in range(len(group.loads))]
        states = Participant.objects.filter(experiment=study.pk, arm=group.arm)
        by_seat = Counter(states.values_list("seat", flat=True))
        assert (group.active, group.finished) == (by_seat["active"], by_seat["finished"])


def test_every_block_holds_each_arm_by_its_weight_in_an_order_that_is_uniform():
    weights = {"a": 2, "b": 1}
    arms = [randomisation.arm_from_blocks(7, n, weights, 6) for n in range(1, 6 * 1500 + 1)]
    orders = Counter("".join(arms[start : start + 6]) for start in range(0, len(arms), 6))
    assert {"".join(sorted(order)) for order in orders} == {"aaaabb"}
    assert len(orders) == 15
    assert stats.chisquare(list(orders.values())).pvalue > 0.01
    assert arms[:30] != [randomisation.arm_from_blocks(8, n, weights, 6) for n in range(1, 31)]


def test_the_record_can_be_audited_by_the_recipe_in_the_docs():
    study = small("image-search")
    for _ in range(8):
        Volunteer(study)
    expected = []
    for block in (1, 2):
        places = enumerate(["image", "image", "control", "control"], 1)
        lots = [(hashlib.sha256(f"1:block:{block}:{n}".encode()).hexdigest(), a) for n, a in places]
        expected += [(block, arm, arm) for _, arm in sorted(lots)]
    record = rows(study, "randomisation")
    assert [(row["block"], row["arm"], row["arm_from_seed"]) for row in record] == expected

    other = {"image": "control", "control": "image"}[record[0]["arm"]]
    Participant.objects.filter(sequence=1).update(arm=other)
    assert rows(study, "randomisation")[0]["arm_from_seed"] != other


def test_nobody_is_randomised_before_consent(client):
    study = small()
    client.get(study.arrival_path)
    person = Person.objects.get()
    client.post(person.get_absolute_url(), {"_action": "start"})
    client.post(f"{person.get_absolute_url()}step", {"position": 0})
    assert seats.admit(person) == NextPage.NO_WORK
    assert not Participant.objects.exists()


def test_the_database_gives_a_person_one_arm():
    volunteer = Volunteer(study := small())
    with pytest.raises(IntegrityError):
        Participant.objects.create(person_id=volunteer.pk, experiment_id=study.pk, sequence=9)


def test_no_way_back_in_draws_again(client):
    study = small()
    client.get(f"{study.arrival_path}?id=someone")
    volunteer = Volunteer(study, "someone")
    drawn = rows(study, "randomisation")

    def come_back():
        return client.get(f"{study.arrival_path}?PROLIFIC_PID=SOMEONE", follow=True)

    assert b'data-page="work"' in come_back().content
    fall_silent(volunteer)
    seats.release_all_overdue()
    assert b'data-page="work"' in come_back().content
    withdrawal.withdraw(volunteer.person)
    assert b'data-page="already_used"' in come_back().content
    for action in ("consent", "skip-demographics", "start", "finish"):
        response = client.post(volunteer.path, {"_action": action}, follow=True)
        assert b'data-page="withdrawn"' in response.content
    assert rows(study, "randomisation") == drawn
    assert Person.objects.count() == 1


def test_a_study_can_refuse_a_link_with_the_id_taken_out(client):
    study = make_experiment(require_id=True)
    assert (
        b"needs the link that holds your participant id" in client.get(study.arrival_path).content
    )
    assert not Person.objects.exists()


def test_the_study_stops_at_its_target_and_a_drop_outs_place_comes_back():
    study = small(target=2)
    first, second, third = (Volunteer(study) for _ in range(3))
    assert (third.first_step, seats.vacancy(study)) == (NextPage.WAIT, NextPage.WAIT)
    first.work()
    fall_silent(second)
    assert third.step == NextPage.WORK
    third.work()
    assert Volunteer(study).first_step == NextPage.NO_WORK
    statuses = [(bool(row["arm"]), row["status"]) for row in rows(study, "participants")]
    assert statuses[:3] == [(True, "finished"), (True, "dropped_out"), (True, "finished")]

    second.work()  # Their work is not thrown away because they were slow.
    assert study.design.progress(study).finished == 3
    assert_counts_match_the_people(study)


def test_an_exclusion_reopens_a_place_and_undoing_it_takes_it_back():
    study = small(target=1)
    volunteer = Volunteer(study).work()
    exclusions.exclude(volunteer.person, by="researcher", reason="a test")
    assert seats.vacancy(study) == NextPage.WORK
    assert [row["status"] for row in rows(study, "trials")] == ["excluded"]
    exclusions.restore(volunteer.person, by="researcher")
    assert seats.vacancy(study) == NextPage.NO_WORK
    assert [row["status"] for row in rows(study, "trials")] == ["counted"]


def test_a_closed_study_lets_the_randomised_finish_and_nobody_else_start():
    study = small()
    volunteer, late = Volunteer(study), flow.arrive(study)
    flow.consent(late)
    flow.save_demographics(late, {})
    flow.start(late)
    lifecycle.close(study)
    assert seats.admit(late) == NextPage.NO_WORK
    assert volunteer.work().person.completion_code


def test_arms_balance_on_the_finished_and_the_active_and_never_on_previews(researcher):
    study = small("image-search", randomisation="refill")
    first = Volunteer(study).work()
    other = ({"image", "control"} - {first.arm}).pop()
    for _ in range(3):
        assert researcher.get(f"/studies/{study.name}/preview/{other}/").status_code == 200
    assert Volunteer(study).arm == other
    Volunteer(study)
    assert rows(study, "randomisation")[-1]["counts_before"] == "image=1 control=1"


def test_refilling_sends_the_next_person_to_the_arm_that_lost_one():
    study = small("image-search", randomisation="refill")
    volunteers = [Volunteer(study) for _ in range(6)]
    assert Counter(one.arm for one in volunteers) == {"image": 3, "control": 3}
    for volunteer in (one for one in volunteers if one.arm == "control"):
        fall_silent(volunteer)
    assert [Volunteer(study).arm for _ in range(3)] == ["control"] * 3
    last = rows(study, "randomisation")[-1]
    assert (last["rule"], last["counts_before"]) == ("refill", "image=3 control=2")
    assert "by refilling" in study.design.methods(study)


def test_the_survey_fills_until_every_occupation_has_its_raters():
    settings = {"stimuli": list("abcdefg"), "stimuli_per_person": 3, "raters_per_stimulus": 4}
    study = make_experiment("occupation-status", experiment=settings)
    fall_silent(Volunteer(study).answer())
    while (volunteer := Volunteer(study)).first_step == NextPage.WORK:
        volunteer.work()
    assert volunteer.first_step == NextPage.NO_WORK
    raters = Counter(row["stimulus"] for row in rows(study, "trials") if row["status"] == "counted")
    assert sorted(raters.values()) == [4] * 5 + [5] * 2
    assert "7 of 7 stimuli have 4 raters" in study.design.progress(study).summary


def test_a_stimulus_is_as_likely_at_any_place_in_the_order():
    loads = [0, 0, 0, 1, 1]
    orders = Counter(
        tuple(stimulus for stimulus, _ in randomisation.draw_trials(1, n, loads, 4, []))
        for n in range(4800)
    )
    assert len(orders) == 48
    assert all({0, 1, 2} < set(order) for order in orders)
    assert stats.chisquare(list(orders.values())).pvalue > 0.01


@pytest.mark.parametrize("rule", ["blocks", "refill"])
def test_five_hundred_people_with_drop_outs_leave_arms_and_occupations_even(rule):
    """32 are at work at a time. Their pages are skipped; the simulation's test takes those."""
    study = make_experiment(experiment={"randomisation": rule})
    chance, working, now = random.Random(0), [], timezone.now()
    ready = {"study": study, "consented_at": now, "started_at": now, "demographics": {}}
    waiting = Person.objects.bulk_create(Person(number=n + 1, **ready) for n in range(500))
    for number in range(500 + 32):
        if number < 500:
            assert seats.admit(waiting[number]) == NextPage.WORK
            working.append(waiting[number])
        if number >= 32:
            person = working.pop(chance.randrange(len(working)))
            if chance.random() < 0.1:
                fall_silent(person)
            else:
                Participant.objects.filter(pk=person.pk).update(position=44)
                flow.finish(person)
    image, control = study.design.progress(study).arms
    assert image.randomised + control.randomised == 500
    assert 35 < image.lost + control.lost < 65
    if rule == "blocks":
        assert image.randomised == control.randomised
    else:
        assert abs(image.finished - control.finished) <= 6
    for arm in (image, control):
        finished = Trial.objects.filter(participant__arm=arm.name, participant__seat="finished")
        counts = Counter(finished.values_list("stimulus", flat=True))
        mean = arm.finished * 22 / 54
        assert (len(counts), counts.total()) == (54, arm.finished * 22)
        assert all(abs(count - mean) <= 0.1 * mean for count in counts.values())
    assert_counts_match_the_people(study)


@pytest.mark.django_db(transaction=True)
def test_people_who_start_at_once_fill_the_target_and_no_more():
    study = small("image-search", target=12)

    def join(number):
        try:
            return Volunteer(lifecycle.find(study.name), f"id{number // 2}").first_step
        finally:
            connection.close()

    with ThreadPoolExecutor(16) as threads:
        steps = Counter(threads.map(join, range(32)))
    assert steps == {NextPage.WORK: 24, NextPage.WAIT: 8}
    record = rows(study, "randomisation")
    assert [row["sequence"] for row in record] == list(range(1, 13))
    assert Counter(row["arm"] for row in record) == {"image": 6, "control": 6}
    assert_counts_match_the_people(study)
