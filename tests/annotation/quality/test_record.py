import random

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import KnownFace
from annotation.quality import bot_signals
from annotation.quality.record import CoderRecord
from crowd.participants import withdrawal
from tests.annotation.test_query_plans import WHOLE_POOL, plans, scans
from tests.support.known import HEADER, HIDDEN, draft_with_known_collection, study_with_known, truly
from tests.support.labelling import MAN, NO_CHECK, WOMAN, Coder, make_study, rows_of

pytestmark = pytest.mark.django_db
PAGE = "/studies/faces/people/1/"


def times(median, spread, seed):
    draw = random.Random(seed)
    return [round(median * draw.lognormvariate(0, spread)) for _ in range(20 + seed)]


@pytest.mark.parametrize(
    ("median", "spread"),
    [
        pytest.param(450, 0.2, id="quick on the shortcuts"),
        pytest.param(250, 0.2, id="one key for not a face"),
        pytest.param(5_000, 0.06, id="a steady switch scanner"),
        pytest.param(25_000, 0.5, id="a screen reader"),
    ],
)
def test_a_persons_pace_raises_no_sign(median, spread):
    assert [bot_signals.find_signs(times(median, spread, seed)) for seed in range(100)] == [
        []
    ] * 100


@pytest.mark.parametrize(
    ("milliseconds", "words"),
    [
        ([None] * 20, "20 of 20 answers came without a time"),
        (times(40, 0.3, 0), "20 of 20 answers came within 150 ms"),
        (times(2000, 0.003, 0), "took the same time, 2.00 s"),
    ],
)
def test_a_programs_pace_raises_one(milliseconds, words):
    [sign] = bot_signals.find_signs(milliseconds)
    assert words in sign
    assert bot_signals.find_signs(milliseconds[:19]) == []


def test_a_sign_is_shown_and_acts_on_nobody(researcher):
    study = make_study(20, attention=NO_CHECK)
    coder = Coder(study).work()

    page = researcher.get(PAGE).text
    assert "20 of 20 answers took the same time" in page and "Pay them: they finished" in page
    assert {row["status"] for row in rows_of(study, "labels")} == {"counted"}
    assert study.people.get().status == coder.person.status == "finished"


def test_speed_agreement_and_runs_by_hand():
    study = make_study(4, attention=NO_CHECK)
    coder = Coder(study)
    for answers, milliseconds in [(WOMAN, 1000), (MAN, 2000), (MAN, 3000), (MAN, 10_000)]:
        coder.send(answers=answers, milliseconds=milliseconds)
    Coder(study).work(WOMAN)
    Coder(study).work({**WOMAN, "age_bin": "3"})

    record = CoderRecord(coder.person)
    assert [value for _, value in record.speed] == ["2.5 s", "1.8 to 4.8 s", "1.00 s", "0.3 min"]
    assert [(str(row.with_others), str(row.among_others)) for row in record.agreement[2:]] == [
        ("25% (2 of 8)", "100% (4 of 4)"),
        ("12% (1 of 8)", "0% (0 of 4)"),
        ("62% (5 of 8)", "100% (4 of 4)"),
    ]
    assert record.runs[2] == ("Perceived gender", "Male", 3, 0.75)


@pytest.mark.sqlite
def test_the_page_reads_only_this_coders_faces(researcher):
    study = study_with_known(16)
    with plans() as working:
        Coder(study).work(truly)
    Coder(study).work(MAN)
    with plans() as found:
        assert "100% (4 of 4)" in researcher.get(PAGE).text

    assert len(found) >= 4 and any("annotation_knownface" in sql for sql, _ in working)
    for sql, plan in working + found:
        assert not [step for step in plan if scans(step) or WHOLE_POOL.search(step)], sql


def test_excluding_from_the_page_leaves_pay_alone_and_is_for_editors(researcher, viewer):
    Coder(make_study()).work()
    form = {"reason": "a private remark", "next": PAGE}
    page = researcher.post(f"{PAGE}exclude/", form, follow=True).text

    assert "a private remark" in page and f"{PAGE}restore/" in page
    assert "leaving out their data is not grounds" in page
    seen = viewer.get(PAGE).text
    assert "Excluded by researcher" in seen
    assert "a private remark" not in seen and "restore/" not in seen


def test_the_page_of_someone_with_no_answers_or_no_data(researcher, outsider):
    coder = Coder(make_study())
    assert "At least 20 answers" in researcher.get(PAGE).text
    withdrawal.withdraw(coder.person)
    assert "Their data has been erased" in researcher.get(PAGE).text
    assert outsider.get(PAGE).status_code == 404


def test_known_faces_are_uploaded_and_removed_in_the_console(researcher, viewer):
    draft_with_known_collection()
    address = "/studies/faces/quality/known-faces/"

    def upload(client, rows):
        table = SimpleUploadedFile("known.csv", "\n".join([HEADER, *rows]).encode())
        return client.post(address, {"table": table, "collection": "faces-known"}, follow=True)

    assert upload(viewer, HIDDEN).status_code == 403
    assert "known.csv, row 2: the age 300" in upload(researcher, ["0.jpg,male,300"]).text
    assert "0 practice faces and 4 known-answer faces" in upload(researcher, HIDDEN).text
    researcher.post(address, {"clear": ""})
    assert not KnownFace.objects.exists()


def test_the_list_of_coders_leads_to_each_page_and_to_erasure(researcher, viewer):
    Coder(make_study())
    page = 'href="/studies/faces/people/1/'
    for_editors, for_viewers = (
        one.get("/studies/faces/people/").text for one in (researcher, viewer)
    )
    assert f'{page}"' in for_editors and f'{page}erase/"' in for_editors
    assert f'{page}"' in for_viewers and "erase/" not in for_viewers
