"""One person has one record whatever the spelling of their id, and one place at a face."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from django.db import IntegrityError, transaction
from django.test import Client
from django.utils.crypto import salted_hmac

from annotation.models import Label
from crowd.models import Person, Study
from crowd.participants import exclusions, flow, lookup, personal_links, withdrawal
from facetally.backups import database
from foundation import jobs
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.models import Job
from tests.support.experiments import Volunteer, make_experiment
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import NO_CHECK, Coder, make_study, rows_of, statuses
from tests.support.reference import ROOT
from tests.support.visitors import PROLIFIC, Visitor, from_prolific

pytestmark = pytest.mark.django_db

SPELLINGS = ["Zoë K", "zoë k", " ZOË  K ", "Zoe\u0308 K", "\uff3aoë K"]


@pytest.fixture
def study(request):
    return make_study(3, attention=NO_CHECK, recruiting=getattr(request, "param", {}))


@pytest.fixture
def bring(study, command, tmp_path):
    def run(coder, *files):
        rows = [f"{coder},{file},yes,no,male,4" for file in files or ["nurse/0.jpg", "pilot/1.jpg"]]
        path = tmp_path / "old.csv"
        path.write_text("\n".join(["coder,file,has_face,drawing,gender,age_bin", *rows]))
        return command("import", "faces", path)

    return run


def counted(study):
    assert_rules_hold(study)
    labels = Label.objects.filter(item__pool=study.pk, status="counted")
    return sorted(labels.values_list("item", flat=True))


def test_every_spelling_is_one_record_before_and_after_a_withdrawal(study, researcher):
    [person] = {Coder(study, spelling).person for spelling in SPELLINGS}
    assert {lookup.find_person(study, spelling) for spelling in SPELLINGS} == {person}
    assert "Zoë K" in researcher.get("/studies/faces/people/", {"q": "ZOË K"}).text
    with pytest.raises(IntegrityError), writing():
        Person.objects.bulk_create([Person(study=study, recruiter_id="ZOË K")])

    withdrawal.withdraw(person)
    assert {flow.arrive(study, recruiter_id=spelling) for spelling in SPELLINGS} == {person}


def test_another_letter_case_gives_no_second_check_arm_link_or_submission():
    study = make_study()
    Coder(study, "bob").work(passes=False)
    assert (Visitor(study, "?id=Bob").page, study.people.count()) == ("already_used", 1)

    trial = make_experiment()
    assert Volunteer(trial, "5f1a").pk == Volunteer(trial, "5F1A").pk

    lab = make_study(1, "lab", recruiting={"recruiter": "links"})
    assert len(personal_links.issue_links(lab, SPELLINGS, by="researcher")) == 1

    paid = make_study(1, "paid", **PROLIFIC)
    assert [Visitor(paid, from_prolific(*ids)).page for ids in ("as", "bS")] == [
        *("consent", "refused")
    ]


@pytest.mark.parametrize("imported", ["before", "while they hold the faces", "after"])
def test_an_imported_coder_who_arrives_has_one_place_at_each_face(study, bring, imported):
    if imported == "before":
        bring("Anna")
    coder = Coder(study, "ANNA")
    if imported == "while they hold the faces":
        bring("Anna")
        coder.answer()  # It was on their screen.
    coder.work()
    bring("anna")

    assert counted(study) == sorted(set(counted(study))) and len(counted(study)) == 3
    assert statuses(coder).count("counted") == (3 if imported == "after" else 1)
    assert [row["same_id_as"] for row in rows_of(study, "coders")] == ["p0002", "p0001"]


@pytest.mark.parametrize("by", ["p0001", "p0002", "ANNA", "imported:anna", "page"])
def test_erasing_either_record_erases_both(study, bring, command, researcher, by):
    bring("Anna")
    Coder(study, "anna").work()
    if by == "page":
        assert "p0002 and p0001" in researcher.get("/studies/faces/people/2/erase/").text
        researcher.post("/studies/faces/people/2/erase/")
    else:
        said = command("people", "erase", "faces", by, "--yes")
        assert "p0001" in said and "p0002" in said

    assert "data was erased: 2" in bring("aNNa")
    assert not Label.objects.exists() and not study.people.filter(withdrawn=False).exists()


def test_a_withdrawal_under_a_typed_id_erases_no_imported_work(study, bring, command):
    bring("Anna")
    address = Coder(study, "anna").work().person.get_absolute_url()

    said = Client().post(f"{address}withdraw/", follow=True).text

    assert "under the same id is not erased" in said
    assert list(Label.objects.values_list("status", flat=True)) == ["excluded"] * 2
    assert "erased" not in bring("Anna", "nurse/2.jpg") and Label.objects.count() == 3
    command("people", "erase", "faces", "anna", "--yes")
    assert not Label.objects.exists()


@pytest.mark.parametrize("study", [{"recruiter": "links"}], indirect=True)
def test_a_withdrawal_by_a_personal_link_erases_imported_work_too(study, bring):
    bring("Anna")
    withdrawal.withdraw(Coder(study, "anna").work().person)
    assert not Label.objects.exists()


@pytest.mark.parametrize(("is_confirmed", "labels_left"), [(True, 0), (False, 1)])
def test_only_a_confirmed_submission_lets_a_withdrawal_erase_imported_work(
    command, tmp_path, is_confirmed, labels_left
):
    study = make_study(3, attention=NO_CHECK, **PROLIFIC)
    rows = "coder,file,has_face,drawing,gender,age_bin\nanna,nurse/0.jpg,yes,no,male,4"
    (path := tmp_path / "old.csv").write_text(rows)
    command("import", "faces", path)
    person = flow.arrive(study, recruiter_id="anna")
    flow.change_submission(person, "later", verified=is_confirmed)
    flow.consent(person)

    withdrawal.withdraw(person)

    assert Label.objects.count() == labels_left


def test_an_erasure_bars_the_way_in_that_was_not_used(bring, study):
    bring("anna")
    withdrawal.erase(study.people.get(), by="researcher")
    withdrawal.withdraw(Coder(study, "bob").work().person)
    assert Visitor(study, "?id=Anna").page == "already_used"
    assert "data was erased: 2" in bring("BOB") and study.people.count() == 2


@pytest.mark.parametrize("first", ["imported", "arrived", "both"])
def test_an_exclusion_covers_both_records_whenever_the_second_comes(study, bring, first):
    if first != "arrived":
        bring("Anna")
    if first != "imported":
        Coder(study, "anna").answer()
    person = lookup.find_person(study, "ANNA")
    exclusions.exclude(person, by="researcher", reason="random answers")

    bring("Anna")
    if first == "imported":
        visitor = Visitor(study, "?id=anna")
        assert (visitor.page, visitor.start()) == ("ended", "ended")
    assert (counted(study), study.people.filter(excluded=True).count()) == ([], 2)

    exclusions.restore(person, by="researcher")
    assert not study.people.filter(excluded=True).exists()
    assert counted(study) and counted(study) == sorted(set(counted(study)))


@pytest.fixture
def released(tmp_path, transactional_db):
    """The study of 0.1.0, where p0001 to p0005 share ids, and p0006 withdrew as Dora."""
    old = shutil.copy(ROOT / "tests/released/0.1.0/home/facetally.sqlite3", tmp_path / "old")
    with closing(sqlite3.connect(old, isolation_level=None)) as rows:
        [(token,)] = rows.execute("SELECT token FROM crowd_study WHERE name = 'faces'")
        dora = salted_hmac(f"withdrawal:{token}", "Dora", algorithm="sha256").hexdigest()
        rows.execute("UPDATE crowd_person SET recruiter_hash = ? WHERE id = 6", [dora])
        for pk, name in enumerate(["bob", "imported:Bob", "anna", "Anna", "imported:dora"], 1):
            rows.execute("UPDATE crowd_person SET recruiter_id = ? WHERE id = ?", [name, pk])
    database.migrate_file(old, "0.1.0")
    with writing():
        database.load(old)
    return Study.objects.get(name="faces")


def test_what_0_1_0_stored_twice_opens_is_shown_and_is_erased_whole(released, command, researcher):
    study, twins = released, list(released.people.filter(number__in=[3, 4]).order_by("pk"))
    for person in twins:
        assert person.completion_code in Client().get(person.get_absolute_url()).text
        assert flow.arrive(study, recruiter_id=person.recruiter_id) == person
    assert flow.arrive(study, recruiter_id="ANNA") in twins
    with pytest.raises(UserError, match="p0003 and p0004"):
        lookup.find_person(study, "ANNA")
    for spelling in ("Dora", "dora", "DORA"):
        assert flow.arrive(study, recruiter_id=spelling).withdrawn
    listed = researcher.get("/studies/faces/people/").text
    assert "Same id as p0004" in listed and listed.count("a record that was erased") == 1

    job = Job.objects.get(kind="one-place-per-person")
    jobs.run(jobs.claim(job.kind))
    assert sorted(Label.objects.filter(coder=2).values_list("status", flat=True)) == [
        *("barred", "barred", "counted")
    ]
    assert set(Label.objects.filter(coder=1).values_list("status", flat=True)) == {
        *("counted", "known")
    }

    assert "p0005 is erased" in command("people", "erase", "faces", "Dora", "--yes")
    with transaction.atomic():
        assert "The data of p0004 is not" in command("people", "erase", "faces", "p0003", "--yes")
        assert "is not erased" in Client().get(twins[0].get_absolute_url()).text
        transaction.set_rollback(True)
    assert "p0003 and p0004 is erased" in command("people", "erase", "faces", "ANNA", "--yes")
    assert not Label.objects.filter(coder__in=[3, 4, 5]).exists()
