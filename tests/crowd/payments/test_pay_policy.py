"""The kinds of attention check, and what each means for pay."""

import pytest

from crowd.participants import exclusions, flow, submissions
from crowd.payments import pay_policy
from crowd.studies import documents
from foundation.errors import UserError
from tests.support.experiments import Volunteer, make_experiment
from tests.support.labelling import NO_CHECK, Coder, make_study

pytestmark = pytest.mark.django_db

SCALE = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]


def checked(*checks, fail_after=1, minutes=10):
    attention = {"checks": list(checks), "fail_after": fail_after}
    return make_study(2, attention=attention, recruiting={"minutes": minutes})


@pytest.mark.parametrize(("correct", "passing"), [(SCALE[0], SCALE[:2]), (SCALE[2], SCALE[2:])])
def test_any_answer_on_the_right_side_of_a_nonsense_statement_passes(correct, passing):
    study = checked({"kind": "nonsense", "prompt": "?", "options": SCALE, "correct": correct})
    for answer in SCALE:
        coder = Coder(study)
        coder.answer()
        flow.answer_check(coder.person, 0, answer)
        assert coder.person.attention == ("passed" if answer in passing else "failed")


def test_ready_made_checks_are_spelt_out_in_the_stored_document():
    ready = documents.ready_checks()
    study = checked(*ready)
    assert all(check["prompt"] in study.text for check in ready.values())
    for check in study.document.attention.checks:
        assert (check.correct in check.prompt) == (check.kind == "instruction")


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ({"kind": "nonsense", "prompt": "?", "options": SCALE[:3], "correct": "Agree"}, "midpoint"),
        ("pick-a-wrod", "pick-a-word"),
    ],
)
def test_a_check_that_cannot_be_used_is_explained(check, words):
    with pytest.raises(UserError, match=words):
        checked(check)


@pytest.mark.parametrize(
    ("checks", "minutes", "may_refuse", "words"),
    [
        (["opposite"], 2, False, "tests knowledge"),
        (["opposite", "opposite"], 10, False, "tests knowledge"),
        (["opposite", "pick-a-word"], 10, False, "needs 2 failures"),
        (["pick-a-word"], 5, False, "needs 2 failures"),
        (["pick-a-word"], 0, False, "needs 2 failures"),
        (["pick-a-word"], 4, True, "failed 1 attention check"),
        (["pick-a-word", "never-slept"], 5, True, "failed 2 attention checks"),
    ],
)
def test_only_enough_failures_of_accepted_checks_allow_refusing(checks, minutes, may_refuse, words):
    study = checked(*checks, fail_after=len(checks), minutes=minutes)
    person = Coder(study).work(passes=False).person
    verdict = pay_policy.get_verdict(person)

    assert person.status == "failed_check" and words in verdict.reason
    assert (verdict.may_refuse, verdict.may_ask_to_return) == (may_refuse, may_refuse)


def test_a_memory_question_among_an_experiments_own_is_no_ground():
    study = make_experiment("job-advert", recruiting={"minutes": 2})
    volunteer = Volunteer(study)
    while not (person := volunteer.person).finished_at:
        volunteer.answer(topic="poems")
    assert (person.status, pay_policy.get_verdict(person).may_refuse) == ("failed_check", False)


def test_nothing_else_is_a_ground(django_assert_max_num_queries):
    study = make_study(labelling={"labels_per_face": 5}, attention=NO_CHECK)
    finished, excluded, cut_off = Coder(study).work(), Coder(study).work(), Coder(study)
    exclusions.exclude(excluded.person, by="researcher", reason="one answer throughout")
    cut_off.answer()
    submissions.mark_returned(cut_off.person, timed_out=True)
    flow.decline(declined := flow.arrive(study))
    everyone = list(study.people.all())

    with django_assert_max_num_queries(2):
        found = pay_policy.get_verdicts(study, everyone)

    assert not any(verdict.may_refuse for verdict in found.values())
    assert [pk for pk, verdict in found.items() if verdict.may_ask_to_return] == [declined.pk]
    for coder, words in [(finished, "finished"), (excluded, "leaving out"), (cut_off, "outage")]:
        assert words in found[coder.person.pk].reason
