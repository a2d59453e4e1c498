"""One arrival cannot halt a study by reporting its faces."""

from collections import Counter

import pytest

from annotation import image_reports
from annotation.quality import practice
from corpus.models import Image, Report
from corpus.moderation import reports
from crowd.models import Study
from crowd.participants import browsers, exclusions, withdrawal
from crowd.studies.designs import NextPage
from tests.support import known
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import NO_CHECK, Coder, face_states, make_study


@pytest.fixture(autouse=True)
def rules_hold_at_the_end(db):
    yield
    for study in Study.objects.all():
        assert_rules_hold(study)


def report_all(coder):
    while coder.desk.step == NextPage.WORK:
        coder.report()
    return coder


def hidden():
    return dict(Counter(Image.objects.exclude(visibility="visible").values_list("visibility")))


def withheld():
    return Image.objects.filter(visibility="withheld").count()


def exclude(coder):
    exclusions.exclude(coder.person, by="researcher", reason="reported everything")


def test_the_first_few_withhold_and_the_rest_queue_for_everyone_but_their_reporter(client):
    study = make_study(8, attention=NO_CHECK, files=True)
    coder = Coder(study)
    tasks = [coder.report() for _ in range(8)]

    assert (withheld(), Report.objects.filter(decision="").count()) == (3, 8)
    assert coder.reload().step == NextPage.NO_WORK
    assert client.get(f"{coder.person.get_absolute_url()}faces/{tasks[-1]}.jpg").status_code == 404
    other = Coder(study)
    other.report()
    assert (withheld(), other.work().desk.answered) == (4, 4)


@pytest.mark.parametrize("action", ["report", "skip"])
def test_passing_faces_over_does_not_put_off_the_check(action):
    coder = Coder(make_study(12, attention={"earliest": 5, "latest": 5}))
    for _ in range(5):
        coder.send(action=action)
    assert (coder.desk.step, coder.desk.tasks) == (NextPage.CHECK, [])

    coder.check()

    assert coder.desk.step == NextPage.WORK


def test_one_browser_gets_no_fresh_allowance_by_arriving_as_someone_new():
    study = make_study(30, attention={"earliest": 5, "latest": 5})
    for _ in range(4):
        coder = Coder(study)
        browsers.record_browser(coder.person, "one cookie")
        report_all(coder)
    assert withheld() == 6

    Coder(study).report()

    assert withheld() == 7


def test_a_stream_of_new_arrivals_leaves_half_of_the_faces():
    study = make_study(30, attention={"earliest": 3, "latest": 3})
    for _ in range(8):
        report_all(Coder(study))
    assert Counter(face_states(study)) == {"withheld": 15, "open": 15}


def test_reporting_the_same_face_again_does_not_undo_a_decision():
    coder = Coder(make_study(attention=NO_CHECK))
    task = coder.report()
    reports.decide(Report.objects.get(), restore=True, by="researcher")

    coder.answer(task=task)
    coder.report(task=task)

    assert (withheld(), Report.objects.count()) == (0, 1)


def test_an_excluded_coders_report_only_queues():
    coder = Coder(make_study())
    exclude(coder)
    coder.report()
    assert (withheld(), Report.objects.count()) == (0, 1)


def test_a_report_that_led_to_a_removal_is_given_back():
    coder = Coder(make_study(attention=NO_CHECK))
    for _ in range(3):
        coder.report()
    reports.decide(Report.objects.earliest("pk"), restore=False, by="researcher")
    coder.report()
    assert withheld() == 3


def test_practice_reports_keep_their_reason_and_share_the_limit(monkeypatch):
    monkeypatch.setattr(image_reports, "MAX_PER_PERSON", 1)
    coder = Coder(known.study_with_known(rows=known.PRACTICE, attention=NO_CHECK))
    for face in practice.remaining_faces(coder.person):
        practice.store_answer(coder.person, face, "report", {"_reason": " upsetting "})
    coder.report()

    assert withheld() == 1 and not practice.visible_faces(coder.person)
    reasons = list(Report.objects.order_by("pk").values_list("reason", flat=True))
    assert reasons == ["upsetting", "upsetting", ""]


@pytest.mark.parametrize(
    "page", ["/reports/", "/studies/faces/people/", "/studies/faces/people/2/"]
)
def test_an_excluded_coders_reports_are_dismissed_in_one_action(researcher, page):
    study = make_study(5, attention=NO_CHECK)
    other, coder = Coder(study), Coder(study)
    report_all(coder)
    first, second, *_ = Report.objects.order_by("pk")
    image_reports.report(other.person, first.face_id, "")
    reports.decide(second, restore=False, by="researcher")
    action = "/studies/faces/people/2/dismiss-reports/"
    assert action not in researcher.get(page).text
    exclude(coder)
    assert action in researcher.get(page).text

    after = researcher.post(action, {"next": page}, follow=True)

    assert "Dismissed 4 reports by p0002. Still withheld" in after.text
    assert action not in after.text
    assert hidden() == {("withheld",): 1, ("removed",): 1}
    assert Report.objects.get(decision="").reporter == "p0001 in faces"
    assert "No report by p0002" in researcher.post(action, follow=True).text


def test_the_command_line_offers_the_dismissal_too(command):
    report_all(Coder(make_study(attention=NO_CHECK)))
    printed = command("study", "exclude", "faces", "p0001", "--reason", "flood")
    assert "facetally study dismiss-reports faces p0001" in printed

    assert "Dismissed 6 reports" in command("study", "dismiss-reports", "faces", "p0001")
    assert withheld() == 0


def test_reports_are_decided_in_bulk_and_never_unseen(researcher, outsider):
    study = make_study(8, attention=NO_CHECK)
    coder = Coder(study)
    for _ in range(5):
        coder.report()
    ids = list(Report.objects.order_by("pk").values_list("pk", flat=True))
    everything = {"decision": "restored", "up_to": researcher.get("/reports/").context["newest"]}
    image_reports.report(Coder(study).person, Report.objects.get(pk=ids[-1]).face_id, "")
    outsider.post("/reports/decide/", everything)
    assert (
        "Select the"
        in researcher.post("/reports/decide/", {"decision": "removed"}, follow=True).text
    )
    assert withheld() == 4

    researcher.post("/reports/decide/", {"decision": "removed", "report": ids[:2]})
    researcher.post("/reports/decide/?reporter=p0002 in faces", everything)
    assert hidden() == {("withheld",): 2, ("removed",): 2}
    researcher.post("/reports/decide/", everything)

    assert hidden() == {("withheld",): 1, ("removed",): 2}
    latest = Report.objects.latest("pk")
    theirs = {**everything, "up_to": latest.pk}
    researcher.post("/reports/decide/?reporter=p0001 in faces", theirs)
    assert Report.objects.get(pk=latest.pk).decision == ""


def test_a_withdrawal_takes_the_name_from_every_report():
    coder = report_all(Coder(make_study(attention=NO_CHECK)))
    withdrawal.withdraw(coder.person)
    assert set(Report.objects.values_list("reporter", flat=True)) == {"a coder who withdrew"}
