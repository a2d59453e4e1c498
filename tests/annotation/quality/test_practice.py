import random

import httpx
import pytest

from annotation.models import Label, PracticeAnswer
from corpus.models import Report
from crowd.participants import withdrawal
from facetally.simulation import coders, visit
from tests.support.known import HIDDEN, PRACTICE, study_with_known
from tests.support.labelling import MAN, NO_FACE, WOMAN, Coder, rows_of

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return study_with_known(rows=HIDDEN + PRACTICE, files=True, pilot=True)


@pytest.fixture
def base(study):
    return Coder(study).person.get_absolute_url()


def test_practice_comes_first_with_feedback_and_is_in_no_result(study, base, client):
    assert "Practice 1 of 2" in client.get(base).text
    assert client.get(f"{base}practice/0.jpg").getvalue().startswith(b"\xff\xd8")

    feedback = client.post(f"{base}practice/0/", MAN, follow=True).text
    for words in ("gender: different", "a little older", "25 to 34", "Look at the centre."):
        assert words in feedback
    assert "Practice 2 of 2" in client.get(base).text
    feedback = client.post(f"{base}practice/1/", NO_FACE, follow=True).text
    assert "Not a human face" in feedback and "Start the real work" in feedback

    assert '"answered": 0' in client.get(base).text
    assert rows_of(study, "labels") == rows_of(study, "known-answers") == []


def test_the_answer_is_not_shown_before_it_is_given_and_has_one_try(base, client):
    assert "Look at the centre" not in client.get(f"{base}practice/0/", follow=True).text
    refused = client.post(f"{base}practice/0/", {"has_face": "yes"})
    assert (refused.status_code, "needs an answer" in refused.text) == (400, True)

    for answers in (WOMAN, MAN):
        client.post(f"{base}practice/0/", answers)
    assert [one.answers for one in PracticeAnswer.objects.all()] == [WOMAN]
    for rank in (2, 10**30):
        assert client.get(f"{base}practice/{rank}.jpg").status_code == 404


def test_a_practice_face_can_be_skipped_or_reported(study, base, client):
    client.post(f"{base}practice/0/", {"_action": "report"})
    page = client.post(f"{base}practice/1/", {"_action": "skip"}, follow=True).text

    assert 'id="desk"' in page and Report.objects.count() == 1
    other = Coder(study).person.get_absolute_url()
    assert "Practice 1 of 1" in client.get(other).text
    assert client.get(f"{other}practice/0.jpg").status_code == 404


def test_a_withdrawal_erases_practice_answers(study, base, client):
    client.post(f"{base}practice/0/", WOMAN)
    assert PracticeAnswer.objects.exists()
    withdrawal.withdraw(study.people.get())
    client.post(f"{base}practice/1/", WOMAN)
    assert not PracticeAnswer.objects.exists()


def test_a_simulated_coder_gets_through_practice_and_known_faces(study, client):
    def forward(request):
        kind = request.headers.get("content-type", "")
        reply = client.generic(request.method, str(request.url), request.content, kind)
        return httpx.Response(reply.status_code, headers=reply.items(), content=reply.getvalue())

    transport = httpx.MockTransport(forward)
    with httpx.Client(transport=transport, base_url="http://testserver") as browser:
        browser.follow_redirects = True
        person = visit.Visit(browser, study.document, random.Random(1), False, False, 1)
        ending = visit.run(person, f"{study.arrival_path}?simulated", coders.label_faces)

    assert ending == "finished"
    assert PracticeAnswer.objects.exclude(answers=None).count() == 2
    assert Label.objects.filter(status="known").count() >= 2
