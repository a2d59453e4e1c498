import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crowd.recruiters.prolific import bonus_payments, client, submission_sync, urls
from crowd.studies import cost_estimates, pace
from tests.crowd.recruiters.prolific.conftest import take_part
from tests.support.prolific import TOKEN

TAB = "/studies/faces/prolific/"


def confirmation(response):
    """What the button of a confirmation page sends."""
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', response.text))


def test_only_editors_get_in(prolific, recruitment, viewer, outsider):
    calls = len(prolific.calls)
    for route in urls.urlpatterns:
        address = TAB + str(route.pattern).replace("<slug:ending>", "csv")
        assert (viewer.post(address).status_code, outsider.post(address).status_code) == (403, 404)
    assert viewer.get(TAB).status_code == 403
    assert TAB not in viewer.get("/studies/faces/").text
    assert len(prolific.calls) == calls


def test_without_a_token_the_tab_gives_the_link_and_codes(study, researcher):
    page = researcher.get(TAB).text
    assert client.TOKEN_VARIABLE in page
    assert "{{%PROLIFIC_PID%}}" in page


def test_a_refused_draft_keeps_what_was_typed(prolific, study, researcher):
    typed = {"places": 3, "devices": "desktop", "screeners": "Age: young"}
    page = researcher.post(TAB + "draft/", typed).text
    assert "takes a range" in page
    assert "Age: young</textarea>" in page


def test_a_double_click_pays_a_bonus_once(prolific, study, recruitment, researcher):
    _, submission = take_part(prolific, recruitment)
    submission["status"] = "TIMED-OUT"
    assert (
        "timed out on Prolific and not paid: 1" in researcher.post(TAB + "sync/", follow=True).text
    )
    asked = researcher.post(TAB + "bonus/", {"purpose": "time", "who": "unpaid", "amount": "1.50"})
    assert "Confirm and spend £2.00" in asked.text
    sent = {name: confirmation(asked)[name] for name in ("order", "total")}  # Not as one form.
    for answer in ("are confirmed, and will be sent", "confirmed already"):
        page = researcher.post(TAB + "bonus/", sent, follow=True).text
        bonus_payments.advance_all(study)
        assert answer in page
        assert TOKEN not in page
    assert submission["bonus_payments"] == [150]


def test_demographics_are_uploaded(prolific, recruitment, researcher):
    _, submission = take_part(prolific, recruitment)
    file = SimpleUploadedFile(
        "a.csv", f"Participant id,Age\n{submission['participant']},40".encode()
    )
    page = researcher.post(TAB + "demographics/", {"file": file}, follow=True).text
    assert "Imported the demographics of 1 person." in page


@pytest.mark.parametrize(
    ("action", "sent"),
    [
        ("change", {"change": "places", "places": "many"}),
        ("change", {"change": "places", "places": "9", "total": "-1"}),
        ("change", {"change": "delete"}),
        ("attach", {"address": "../users/me"}),
        ("refuse", {"submission": "nobody"}),
        ("bonus", {"who": "file"}),
        ("bonus", {"who": "anyone", "amount": "1"}),
        ("release", {"batch": ""}),
    ],
)
def test_bad_input_gets_a_message(recruitment, researcher, action, sent):
    assert "notice error" in researcher.post(f"{TAB}{action}/", sent, follow=True).text


def test_the_tab_costs_the_same_for_more_people(prolific, study, recruitment, researcher):
    def queries():
        submission_sync.sync_study(study)
        with CaptureQueriesContext(connection) as made:
            assert "Pay them: they finished" in researcher.get(TAB).text
        return len(made)

    take_part(prolific, recruitment)
    few = queries()
    for _ in range(2):
        take_part(prolific, recruitment)
    assert queries() == few


def test_a_top_up_is_measured_against_the_work_that_is_left(
    prolific, study, recruitment, researcher
):
    for _ in range(2):
        take_part(prolific, recruitment)
    needed = pace.Pace(study).workers_left
    assert 0 < needed < cost_estimates.Estimate(study).workers
    assert f'name="places" value="{needed}"' in researcher.get(TAB + "draft/").text
    asked = researcher.post(TAB + "change/", {"change": "places", "places": 9})
    assert f"work left for about {needed} pe" in asked.text


def test_a_bonus_error_names_the_fields_and_no_flag(researcher, recruitment):
    sent = {"purpose": "thanks", "who": "approved"}
    page = researcher.post(TAB + "bonus/", sent, follow=True).text
    assert "a group in “Recipients” with “Amount per person”" in page
    assert "--amount" not in page and "--to" not in page
