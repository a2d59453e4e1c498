"""The pages that every study shares, from arrival to the code, through a labelling study."""

import pytest
from django.db import IntegrityError
from django.utils import timezone

from annotation.models import Label
from crowd.models import Person
from crowd.participants import exclusions
from crowd.questions import attention_checks
from crowd.studies import lifecycle
from tests.support.labelling import Coder, labelled_study, make_study
from tests.support.visitors import Visitor

pytestmark = pytest.mark.django_db


def at_the_check(study):
    visitor = Visitor(study, "?id=someone")
    Coder(study, "someone").answer()
    assert visitor.open() == "check"
    return visitor


def test_the_pages_come_in_order_and_nothing_is_reserved_before_the_start():
    visitor = Visitor(make_study())
    assert visitor.page == "consent" and "Content warning" in visitor.text
    for early in ("demographics", "start", "finish"):
        assert visitor.post(early) == "consent"

    assert visitor.post("consent") == "demographics"
    assert visitor.text.count("<fieldset") == 6
    assert visitor.post("demographics", gender="Female", age="") == "instructions"
    assert "Examples" in visitor.text and not Label.objects.exists()
    assert visitor.post("start") == "work"
    assert (visitor.person.demographics, Label.objects.count()) == ({"gender": "Female"}, 1)


def test_an_old_form_sent_again_changes_nothing():
    visitor = Visitor(make_study())
    visitor.start()
    before = Person.objects.values().get()

    for action in ("consent", "decline", "demographics", "start", "finish"):
        assert visitor.post(action, gender="Male") == "work"
    assert visitor.post("check", index=0, answer="up") == "work"

    assert Person.objects.values().get() == before


def test_a_demographic_answer_that_was_not_offered_is_refused():
    visitor = Visitor(make_study())
    visitor.post("consent")

    assert visitor.post("demographics", gender="Male", age="999") == "demographics"
    assert (visitor.status, visitor.person.demographics) == (400, None)


def test_a_study_can_ask_no_demographics():
    assert Visitor(make_study(demographics={"questions": []})).post("consent") == "instructions"


def test_someone_who_declines_has_no_number_and_can_think_again():
    study = make_study()
    visitor = Visitor(study)

    assert (visitor.post("decline"), visitor.person.number) == ("declined", None)
    assert visitor.open(study.arrival_path) == "consent"
    assert (visitor.start(), study.people.get().number) == ("work", 1)


@pytest.mark.parametrize("parameter", ["id", "PROLIFIC_PID", "participantId"])
def test_a_returning_id_resumes_the_same_record_in_its_browser(parameter):
    study = make_study()
    first = Visitor(study, "?id=abc123")
    first.start()

    page = first.open(f"{study.arrival_path}?{parameter}=abc123")

    assert (page, first.person) == ("work", study.people.get())


def test_the_cookie_resumes_and_an_id_outranks_it():
    study = make_study()
    visitor = Visitor(study)
    visitor.start()

    assert (visitor.open(study.arrival_path), visitor.carry_on()) == ("already_used", "work")
    assert visitor.open(f"{study.arrival_path}?id=flatmate") == "consent"


def test_a_cookie_lost_on_arrival_strands_nobody():
    visitor = Visitor(make_study())
    visitor.client.cookies.clear()
    assert visitor.start() == "work"


@pytest.mark.parametrize("query", ["?id={{%PROLIFIC_PID%}}", f"?id={'x' * 101}", "?simulated=1"])
def test_an_unusable_link_is_explained_and_makes_no_record(query):
    visitor = Visitor(make_study(), query)
    assert (visitor.page, visitor.status, Person.objects.count()) == ("refused", 400, 0)


def test_an_unknown_address_is_not_found(client):
    assert [client.get(f"/{part}/{'0' * 32}/").status_code for part in ("join", "p")] == [404, 404]


def test_a_draft_admits_nobody():
    assert (Visitor(make_study(draft=True)).page, Person.objects.count()) == ("not_open", 0)


@pytest.mark.parametrize(
    ("change", "page"), [(lifecycle.pause, "work"), (lifecycle.close, "no_work")]
)
def test_a_paused_or_closed_study_admits_nobody_new(change, page):
    study = make_study()
    working, reading = Visitor(study), Visitor(study)
    working.start()

    change(study)

    assert (Visitor(study).page, reading.post("consent")) == ("not_open", "not_open")
    assert working.open() == page


def test_an_arrival_waits_while_the_last_places_are_held_and_gets_one_that_comes_back():
    study = make_study(1, labelling={"labels_per_face": 1})
    holder = Coder(study)
    visitor = Visitor(study)
    assert visitor.page == "wait"

    holder.work(passes=False)

    assert (visitor.open(), visitor.start()) == ("consent", "work")


def test_with_no_work_left_there_is_no_success_code():
    visitor = Visitor(labelled_study(1, completion={"success_code": "PAY-ME"}))
    assert visitor.page == "no_work"

    assert (visitor.start(), visitor.post("finish")) == ("no_work", "no_work")
    assert "PAY-ME" not in visitor.text
    assert (visitor.person.status, visitor.person.completion_code) == ("no_work", "")


def test_the_code_and_the_debrief_can_be_seen_again_even_after_closing():
    study = make_study(1)
    visitor = at_the_check(study)
    visitor.post("check", index=0, answer="up")
    assert visitor.post("finish") == "finished"
    code = visitor.person.completion_code
    lifecycle.close(study)

    visitor.open()

    assert len(code) == 8 and code in visitor.text and "What this study is about" in visitor.text


def test_a_failed_check_has_one_try_and_gives_its_own_code():
    visitor = at_the_check(make_study(completion={"success_code": "GOOD", "failed_code": "FISHY"}))

    visitor.post("check", index=0, answer="fish")
    visitor.post("check", index=0, answer="up")

    assert (visitor.post("finish"), visitor.person.status) == ("finished", "failed_check")
    assert "FISHY" in visitor.text and "GOOD" not in visitor.text


@pytest.mark.parametrize("answer", ["", "sideways"])
def test_a_check_without_an_answer_is_asked_again(answer):
    visitor = at_the_check(make_study())
    assert (visitor.post("check", index=0, answer=answer), visitor.status) == ("check", 400)
    assert not visitor.person.check_answers.exists()


@pytest.mark.parametrize(
    ("answers", "outcome"),
    [("yy", "passed"), ("ynn", "failed"), ("nyy", "passed"), ("nn", "failed"), ("yn", "pending")],
)
def test_with_two_failures_allowed_checks_stop_once_the_outcome_is_known(answers, outcome):
    check = {"prompt": "Say y.", "options": ["y", "n"], "correct": "y"}
    visitor = at_the_check(make_study(attention={"checks": [check] * 3, "fail_after": 2}))

    for index, answer in enumerate(answers):
        assert visitor.page == "check"
        visitor.post("check", index=index, answer=answer)

    assert visitor.person.attention == outcome
    assert (visitor.page == "check") == (outcome == "pending")


def test_the_checks_place_is_seeded_early_and_differs_between_people():
    def places(name, seed):
        study = make_study(1, name, draft=True, seed=seed, attention={"earliest": 3, "latest": 12})
        return [
            attention_checks.draw_positions(study.document, number)[0] for number in range(1, 201)
        ]

    first = places("first", 1)
    assert first == places("same", 1) != places("other", 2)
    assert set(first) == set(range(3, 13))


def test_an_excluded_person_is_stopped_and_carries_on_if_restored():
    visitor = Visitor(make_study())
    visitor.start()

    exclusions.exclude(visitor.person, by="researcher", reason="returned the study")
    assert visitor.open() == "ended"
    assert not Label.objects.filter(status="held").exists()

    exclusions.restore(visitor.person, by="researcher")
    assert visitor.open() == "work"


def test_a_pilot_says_so_and_the_researchers_text_stays_text():
    visitor = Visitor(make_study(pilot=True, title="<b>Faces</b>"))
    assert "Pilot study" in visitor.text and "&lt;b&gt;Faces" in visitor.text
    assert "<b>" not in visitor.text


@pytest.mark.parametrize(
    ("change", "constraint"),
    [
        ({"started_at": timezone.now()}, "consent_before_work"),
        ({"completion_code": "EARLY"}, "code_only_when_finished"),
    ],
)
def test_the_database_keeps_the_order_too(change, constraint):
    Visitor(make_study())
    with pytest.raises(IntegrityError, match=constraint):
        Person.objects.update(**change)
