"""Consent, returned submissions, withdrawal and erasure, in both kinds of study."""

import json

import pytest
from django.apps import apps
from django.core.serializers import serialize

from crowd import recruiters, signals
from crowd.participants import personal_links, submissions, withdrawal
from crowd.payments import pay_policy
from crowd.studies import documents
from crowd.studies.designs import NextPage
from foundation.errors import UserError
from foundation.tables import catalog
from tests.support.experiments import Volunteer, make_experiment
from tests.support.invariants import assert_rules_hold
from tests.support.kept import is_kept, kept_result
from tests.support.labelling import NO_CHECK, Coder, face_states, make_study, rows_of, statuses
from tests.support.visitors import PROLIFIC, Visitor, from_prolific

pytestmark = pytest.mark.django_db

ONE_EACH = {"labels_per_face": 1}


def whole_database():
    return "".join(serialize("json", model._base_manager.all()) for model in apps.get_models())


@pytest.fixture
def paid(monkeypatch):
    monkeypatch.setattr(signals.verifying, "receivers", [])
    return make_study(2, labelling=ONE_EACH, attention=NO_CHECK, **PROLIFIC)


def test_consent_is_stored_with_the_version_of_its_words():
    versions = []
    for name, warning in [("first", "Faces."), ("same", "Faces."), ("other", "Faces!")]:
        study = make_study(1, name, consent={"content_warning": warning})
        Coder(study)
        [row] = rows_of(study, "coders")
        assert row["consent_version"] == study.document.consent.version
        versions.append(row["consent_version"])
    assert versions[0] == versions[1] != versions[2]


def test_no_address_is_stored_and_no_export_names_anyone_unless_asked(paid, client):
    client.get(paid.arrival_path + from_prolific("pid1", "sub1"), REMOTE_ADDR="203.0.113.9")
    code = Coder(paid, "pid1").work().person.completion_code

    assert "203.0.113.9" not in whole_database()
    everything = str([rows_of(paid, table) for table in catalog.list_tables(paid)])
    assert "p0001" in everything and "pid1" not in everything and "sub1" not in everything
    [row] = rows_of(paid, "coders", recruiter_ids=True)
    assert (row["recruiter_id"], row["submission_id"]) == ("pid1", "sub1")
    assert code in everything and code not in str(rows_of(paid, "coders", is_editor=False))


def test_a_document_can_be_shown_without_what_claims_pay():
    study = make_study(
        completion={"success_code": "PAY-ME"},
        recruiting={"finished_url": "https://example.org/?credit_token=hidden", "minutes": 7},
    )
    shown = documents.without_codes(study.text)
    assert "PAY-ME" not in shown and "hidden" not in shown
    assert documents.parse(shown).recruiting.minutes == 7
    assert documents.without_codes(shown) == shown


@pytest.mark.parametrize(("timed_out", "status"), [(False, "returned"), (True, "timed_out")])
def test_a_returned_coders_faces_are_free_at_once_and_count_again_if_they_are_back(
    paid, timed_out, status
):
    coder = Coder(paid, "pid1")
    coder.answer()
    assert paid.design.vacancy(paid) == NextPage.WAIT

    assert submissions.mark_returned(coder.person, timed_out=timed_out)
    assert not submissions.mark_returned(coder.person, timed_out=timed_out)

    assert (paid.design.vacancy(paid), face_states(paid)) == (NextPage.WORK, ["open", "open"])
    assert (statuses(coder), coder.reload().tasks) == (["returned"], [])
    assert rows_of(paid, "coders")[0]["status"] == status
    submissions.mark_reinstated(coder.person)
    assert statuses(coder) == ["counted"]
    assert_rules_hold(paid)


@pytest.mark.parametrize(("timed_out", "status"), [(False, "returned"), (True, "timed_out")])
def test_a_returned_participants_place_is_free_at_once(timed_out, status):
    study = make_experiment("occupation-status", experiment={"target": 1})
    volunteer = Volunteer(study).answer()
    assert study.design.vacancy(study) == NextPage.WAIT

    submissions.mark_returned(volunteer.person, timed_out=timed_out)

    assert study.design.vacancy(study) == NextPage.WORK
    with pytest.raises(UserError):
        volunteer.answer()
    assert {row["status"] for row in rows_of(study, "trials")} == {status}
    assert rows_of(study, "participants")[0]["status"] == status
    assert study.design.progress(study).arms[0].outcomes == {status: 1}
    submissions.mark_reinstated(volunteer.person)
    assert volunteer.work().person.status == "finished"


def test_an_analysis_leaves_returned_submissions_out_and_counts_them(command):
    study = make_experiment("occupation-status", experiment={"stimuli_per_person": 1})
    volunteers = [Volunteer(study).work() for _ in range(3)]
    submissions.mark_returned(volunteers[0].person, timed_out=False)
    submissions.mark_returned(volunteers[1].person, timed_out=True)

    dropped = json.loads(command("analyze", "status", study.name, "--json"))["dropped"]

    assert dropped == {"status returned": 1, "status timed_out": 1}


def test_no_answer_of_a_returned_participant_moves_an_experiments_result(command):
    study = make_experiment(experiment={"stimuli_per_person": 1, "block_size": 2})
    *_, leaver = [Volunteer(study).work(lambda *_, n=n: {"age": 20 + n * n}) for n in range(7)]
    submissions.mark_returned(leaver.person, timed_out=False)
    before = json.loads(command("analyze", "experiment", study.name, "--json"))

    [response] = (one for one in leaver.participant.responses.all() if "age" in one.answers)
    response.answers["age"] = 99
    response.save()

    assert json.loads(command("analyze", "experiment", study.name, "--json")) == before
    assert before["dropped"]["status returned"] == 1
    submissions.mark_reinstated(leaver.person)
    assert json.loads(command("analyze", "experiment", study.name, "--json")) != before


def test_a_coder_who_finished_and_withdraws_is_erased_and_can_still_be_paid(paid):
    visitor = Visitor(paid, from_prolific("leaver", "sub1"))
    Coder(paid, "leaver", demographics={"gender": "Female"}).work()

    visitor.read(visitor.client.post(f"{visitor.path}withdraw/", follow=True))

    assert (visitor.page, visitor.code) == ("withdrawn", recruiters.get_codes(paid).finished)
    assert (face_states(paid), rows_of(paid, "revisions")) == (["open", "open"], [])
    assert "leaver" not in whole_database() and visitor.person.demographics is None
    verdict = pay_policy.get_verdict(visitor.person)
    assert (visitor.person.submission_id, verdict.worked, verdict.may_refuse) == (
        "sub1",
        True,
        False,
    )
    assert Visitor(paid, from_prolific("leaver", "sub1")).page == "withdrawn"
    assert Visitor(paid, from_prolific("leaver", "sub2")).page == "taken_part"


@pytest.mark.parametrize(
    ("answers", "by_researcher", "outcome"),
    [(1, False, "no_consent"), (1, True, "finished"), (0, True, "no_work")],
)
def test_the_code_of_someone_erased_before_the_end(paid, answers, by_researcher, outcome):
    visitor, coder = Visitor(paid, from_prolific()), Coder(paid, "pid1")
    for _ in range(answers):
        coder.answer()
    if by_researcher:
        withdrawal.erase(coder.person, by="researcher")
    else:
        withdrawal.withdraw(coder.person)
    assert (visitor.open(), visitor.code) == (
        "withdrawn",
        recruiters.get_codes(paid).for_outcome(outcome),
    )


def test_the_console_erases_only_after_an_editor_confirms(paid, researcher, viewer, outsider):
    Coder(paid, "leaver").work()
    page = "/studies/faces/people/1/erase/"
    assert [one.post(page).status_code for one in (viewer, outsider)] == [403, 404]
    assert "cannot be undone" in researcher.get(page).text
    assert face_states(paid) == ["resolved"] * 2

    assert "p0001 is erased" in researcher.post(page, follow=True).text

    assert face_states(paid) == ["open"] * 2
    event = paid.project.audit_events.get(action="erased")
    assert (event.by, event.subject, event.detail) == ("researcher", "faces", "p0001")
    assert "already erased" in researcher.post(page, follow=True).text


def test_someone_who_never_consented_is_erased_by_their_id(paid, researcher):
    visitor = Visitor(paid, from_prolific("declines", "sub1"))
    visitor.post("decline")
    page = "/studies/faces/people/erase/"
    assert researcher.post(page, {"person": "nobody"}).status_code == 400
    assert "never consented" in researcher.post(page, {"person": " declines "}).text

    researcher.post(page, {"person": "declines", "confirmed": "1"})

    assert "declines" not in whole_database()
    assert (visitor.post("consent"), visitor.person.number) == ("withdrawn", None)


def test_the_command_erases_a_person_their_name_and_kept_results(command):
    study = make_study(2, labelling=ONE_EACH, recruiting={"recruiter": "links"})
    personal_links.issue_links(study, ["Coder A"], by="researcher")
    Coder(study, "Coder A").work()
    run = kept_result(study)
    with pytest.raises(UserError, match="Add --yes"):
        command("people", "erase", "faces", "Coder A")
    assert len(rows_of(study, "labels")) == 2

    assert (
        command("people", "erase", "faces", "Coder A", "--yes") == "The data of p0001 is erased.\n"
    )

    assert (rows_of(study, "labels"), is_kept(run)) == ([], False)
    assert "Coder A" not in whole_database()
    with pytest.raises(UserError, match="cannot start again"):
        personal_links.issue_links(study, ["Coder A"], by="researcher")


def test_a_name_that_fits_two_people_erases_neither(command):
    study = make_study()
    for name in ("p0002", "p0001"):
        Coder(study, name)
    with pytest.raises(UserError, match="one person's number and another's id"):
        command("people", "erase", "faces", "p0002", "--yes")
    assert not study.people.filter(withdrawn=True).exists()
