"""Each recruiter's way in and ways out, through the worker's pages."""

import pytest

from crowd import recruiters, signals
from crowd.models import Person
from crowd.participants import exclusions, submissions
from crowd.studies import documents, launch_checks, lifecycle
from foundation.errors import UserError
from tests.support.labelling import NO_CHECK, Coder, labelled_study, make_study
from tests.support.visitors import CONTACT, PROLIFIC, Visitor, from_prolific

pytestmark = pytest.mark.django_db

BACK = "https://app.prolific.com/submissions/complete?cc="
SONA = "https://school.example.org/webstudy_credit.aspx?experiment_id=12&credit_token=ab"


@pytest.fixture(autouse=True)
def nobody_verifies(monkeypatch):
    monkeypatch.setattr(signals.verifying, "receivers", [])


def recruiting(recruiter, *, draft=False, **settings):
    return make_study(draft=draft, recruiting={"recruiter": recruiter, **settings}, consent=CONTACT)


def at_the_end(study, query, *, passes=True):
    visitor = Visitor(study, query)
    Coder(study, visitor.person.recruiter_id).work(passes=passes)
    assert visitor.open() == "finished"
    return visitor


def test_prolific_gets_its_placeholders_and_four_codes_of_the_studys_own():
    study, twin = make_study(**PROLIFIC), make_study(name="twin", **PROLIFIC)
    assert recruiters.arrival_url(study).endswith(
        f"{study.arrival_path}?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}"
        "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    assert len({*recruiters.get_codes(study), *recruiters.get_codes(twin)} - {""}) == 8
    assert recruiters.get_codes(lifecycle.find(study.name)) == recruiters.get_codes(study)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        (from_prolific("{{%PROLIFIC_PID%}}", "s1"), "PROLIFIC_PID in this link was not filled in"),
        (from_prolific("pid1", "{{%SESSION_ID%}}"), "SESSION_ID in this link was not filled in"),
        ("?PROLIFIC_PID=pid1&SESSION_ID=s1", "STUDY_ID in this link was not filled in"),
        (from_prolific("imported:7"), "is not an id"),
        ("?id=pid1", "needs the link that holds your participant id"),
        ("?simulated=1", "only a pilot"),
    ],
)
def test_an_unfilled_link_is_refused_with_a_message_and_no_record(query, words):
    visitor = Visitor(make_study(**PROLIFIC), query)
    assert (visitor.page, visitor.status, visitor.code) == ("refused", 400, "")
    assert words in visitor.text and not Person.objects.exists()


def test_each_way_of_leaving_has_its_own_code_and_shows_no_other():
    study = make_study(1, labelling={"labels_per_face": 1}, **PROLIFIC)
    declined = Visitor(study, from_prolific("declines"))
    declined.post("decline")
    failed = at_the_end(study, from_prolific("fails"), passes=False)
    finished = at_the_end(study, from_prolific("finishes"))
    late = Visitor(study, from_prolific("late"))

    codes = recruiters.get_codes(study)
    for visitor, code in zip([finished, declined, failed, late], codes, strict=True):
        assert (visitor.code, visitor.exit) == (code, BACK + code)
        assert [one for one in codes if one in visitor.text] == [code]


def test_whoever_did_no_work_never_gets_the_success_code():
    study = make_study(1, labelling={"labels_per_face": 1}, **PROLIFIC)
    skipper, idler = (Visitor(study, from_prolific(name)) for name in ("skips", "idles"))
    Coder(study, "skips").skip()
    Coder(study, "idles")
    waiting = Visitor(study, from_prolific("waits"))
    exclusions.exclude(idler.person, by="researcher", reason="idle")
    lifecycle.pause(study)
    shut_out = Visitor(study, from_prolific("too-late"))

    pages = [skipper.post("finish"), idler.post("finish"), waiting.page, shut_out.page]
    assert pages == ["no_work", "ended", "wait", "not_open"]
    codes = recruiters.get_codes(study)
    for visitor in (skipper, idler, waiting, shut_out):
        assert visitor.exit == BACK + codes.no_work and codes.finished not in visitor.text


def test_someone_excluded_in_the_middle_of_their_work_can_still_claim_their_pay():
    study = make_study(attention=NO_CHECK, **PROLIFIC)
    visitor = Visitor(study, from_prolific())
    Coder(study, "pid1").answer()
    exclusions.exclude(visitor.person, by="researcher", reason="one answer throughout")
    assert (visitor.open(), visitor.code) == ("ended", recruiters.get_codes(study).finished)


def test_a_returning_id_resumes_and_is_verified_only_once():
    study, seen = make_study(**PROLIFIC), []
    signals.verifying.connect(lambda arrival, **signal: seen.append(arrival), weak=False)
    first = Visitor(study, from_prolific())
    first.start()

    again = Visitor(study, from_prolific())

    assert (again.page, again.path, again.person.submission_id) == ("work", first.path, "of-pid1")
    assert seen == [("pid1", "of-pid1", "study1")]


def test_an_arrival_that_the_recruiter_does_not_know_is_refused():
    def refuse(**signal):
        raise UserError("No such submission.")

    signals.verifying.connect(refuse)
    visitor = Visitor(make_study(**PROLIFIC), from_prolific())
    assert "No such submission." in visitor.text and not Person.objects.exists()


def test_a_submission_belongs_to_one_person():
    study = make_study(**PROLIFIC)
    pages = [Visitor(study, from_prolific(*ids)).page for ids in ("a1", "b1", "b2", "b1")]
    assert pages == ["consent", "refused", "consent", "refused"]


def test_someone_who_declined_can_think_again_without_their_link():
    visitor = Visitor(make_study(**PROLIFIC), from_prolific())
    visitor.post("decline")
    assert (visitor.open(f"{visitor.path}?again=1"), visitor.start()) == ("consent", "work")


def test_a_second_submission_is_not_paid_for_the_first_ones_work():
    study = make_study(**PROLIFIC)
    first = at_the_end(study, from_prolific())

    again = Visitor(study, from_prolific("pid1", "top-up"))

    assert (again.page, again.code) == ("taken_part", recruiters.get_codes(study).no_work)
    assert first.person.submission_id == "of-pid1"


def test_someone_who_timed_out_carries_on_under_a_new_submission():
    study = make_study(**PROLIFIC)
    visitor = Visitor(study, from_prolific())
    visitor.start()
    submissions.mark_returned(visitor.person, timed_out=True)
    assert (visitor.open(study.arrival_path + from_prolific()), visitor.code) == ("returned", "")

    again = Visitor(study, from_prolific("pid1", "top-up"))

    assert (again.page, again.person.submission_id, again.person.returned) == ("work", "top-up", "")


def test_an_old_link_from_the_history_leaves_their_work_under_the_new_submission():
    study = make_study(**PROLIFIC)
    (visitor := Visitor(study, from_prolific("pid1", "first"))).start()
    visitor.open(study.arrival_path + from_prolific("pid1", "top-up"))

    back = Visitor(study, from_prolific("pid1", "first"))

    assert (back.page, back.person.submission_id) == ("work", "top-up")


@pytest.mark.parametrize(("check", "paid"), [("opposite", True), ("pick-a-word", False)])
def test_whoever_fails_a_check_that_is_no_ground_is_told_that_they_are_paid(check, paid):
    short = {**PROLIFIC["recruiting"], "minutes": 3}
    study = make_study(attention={"checks": [check]}, recruiting=short, consent=CONTACT)
    assert ("You are still paid" in at_the_end(study, from_prolific(), passes=False).text) == paid


def test_connect_never_sends_a_failed_check_to_the_address_for_those_who_finish():
    way_back = {"recruiter": "connect", "finished_url": "https://connect.example.org/complete"}
    study = make_study(recruiting=way_back, consent=CONTACT, completion={"failed_code": "PART"})
    failed = at_the_end(study, "?participantId=P1", passes=False)
    assert (failed.exit, failed.code) == ("", "PART")


def test_simulated_people_need_no_recruiter_and_get_nothing_of_it():
    study = make_study(pilot=True, **PROLIFIC)
    simulated = at_the_end(study, "?simulated=1&id=made-up")
    assert simulated.exit == "" and simulated.code not in ("", *recruiters.get_codes(study))

    Visitor(study, from_prolific())
    assert Visitor(study, "?simulated=1&id=pid1").page == "refused"


def test_a_general_recruiter_gets_the_id_and_the_code_in_its_own_addresses():
    study = recruiting(
        "general",
        id_parameter="rid",
        id_placeholder="[%RID%]",
        finished_url="https://panel.example.org/done?rid={id}&c={code}",
        no_consent_url="https://panel.example.org/out?rid={id}",
    )
    assert recruiters.arrival_url(study).endswith("/?rid=[%RID%]")
    assert Visitor(study, "?rid=[%RID%]").page == "refused"
    done, declined = at_the_end(study, "?rid=a%2Bb"), Visitor(study, "?rid=c")
    failed = at_the_end(study, "?rid=d", passes=False)
    declined.post("decline")

    assert done.exit == f"https://panel.example.org/done?rid=a%2Bb&c={done.person.completion_code}"
    assert declined.exit == "https://panel.example.org/out?rid=c"
    assert failed.exit == f"https://panel.example.org/done?rid=d&c={failed.code}"


def test_connect_keeps_the_assignment_and_sends_failed_checks_elsewhere():
    back = "https://connect.example.org/participant/project/{}/complete"
    study = recruiting("connect", finished_url=back.format("A"), failed_check_url=back.format("B"))
    done = at_the_end(study, "?participantId=P1&assignmentId=S1&projectId=J")
    failed = at_the_end(study, "?participantId=P2&assignmentId=S2&projectId=J", passes=False)

    assert (done.exit, failed.exit) == (back.format("A"), back.format("B"))
    assert (done.person.submission_id, recruiters.arrival_url(study)[-1]) == ("S1", "/")


@pytest.mark.parametrize("ending", ["", "&survey_code=XXXX", "&survey_code="])
def test_sona_credits_those_who_worked_whatever_the_pasted_address_ends_in(ending):
    study = recruiting("sona", finished_url=f" {SONA}{ending}\n")
    assert recruiters.arrival_url(study).endswith("/?id=%SURVEY_CODE%")
    assert Visitor(study, "?id=%SURVEY_CODE%").page == "refused"
    declined = Visitor(study, "?id=3")
    declined.post("decline")

    assert at_the_end(study, "?id=1").exit == f"{SONA}&survey_code=1"
    assert at_the_end(study, "?id=2", passes=False).exit == f"{SONA}&survey_code=2"
    assert "credit_token" not in declined.text


def test_an_open_link_shows_the_fixed_codes_and_links_nowhere():
    visitor = Visitor(labelled_study(1, completion={"no_work_code": "FULL"}))
    assert (visitor.code, visitor.exit) == ("FULL", "")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"recruiter": "mturk"}, "'prolific'"),
        ({"finished_url": "javascript:alert(1)"}, "not a URL"),
        ({"finished_url": SONA, "no_work_url": SONA}, "they would be paid"),
        ({"id_parameter": "a b"}, "cannot name a parameter"),
        ({"reward": 1.5}, "is in cents"),
        ({"currency": "$"}, "not a currency"),
    ],
)
def test_a_mistake_in_the_section_is_explained(settings, words):
    with pytest.raises(UserError, match=words):
        documents.compose({"design": "face-labelling", "recruiting": settings})


FORM = "You will label faces for research. We keep your answers, and you may stop at any time. "


@pytest.mark.parametrize(
    ("consent", "words"),
    [
        ({"contact": ""}, "no ethics contact"),
        ({"contact": "The ethics board"}, "no ethics contact"),
        ({"contact": "[Name], ethics@example.org"}, "placeholder, “[Name]”"),
        ({**CONTACT, "text": FORM + "Approved under number XXXX."}, "placeholder, “XXXX”"),
        ({**CONTACT, "text": FORM + "TODO: risks"}, "placeholder, “TODO”"),
        ({**CONTACT, "text": "Consent goes here."}, "too short"),
        ({"contact": "Board <ethics@example.org>", "text": FORM + "See [1]; n < 5, p > 1."}, ""),
        ({"contact": "Call +44 (0)20 7946 0000"}, ""),
    ],
)
def test_a_study_that_recruits_needs_real_consent_and_a_contact(consent, words):
    found = launch_checks.find_problems(
        make_study(1, draft=True, **{**PROLIFIC, "consent": consent})
    )
    assert [words in one for one in found] == [True] * bool(words)


@pytest.mark.parametrize(
    ("recruiter", "needs"),
    [
        ("open", []),
        ("links", []),
        ("prolific", ["recruiting.reward"]),
        ("sona", ["credit_token"]),
        ("connect", ["finished_url", "failed_check_url"]),
    ],
)
def test_each_recruiter_says_what_it_lacks(recruiter, needs):
    found = launch_checks.find_problems(recruiting(recruiter, draft=True))
    assert all(word in problem for word, problem in zip(needs, found, strict=True))
