"""Which requests count as repeats, and which form gets back what was typed."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client

from crowd.models import Study
from crowd.studies import lifecycle
from facetally.middleware import form_receipts, html_forms
from facetally.models import FormReceipt
from foundation.models import Invitation, Project
from tests.support.console import fields_of
from tests.support.labelling import make_study

PAGE, CLONE, STATE = (f"/studies/faces/{part}" for part in ("", "clone/", "state/"))


@pytest.fixture
def token(researcher):
    """Of a new showing of the study's page."""
    make_study()
    return lambda: {"csrfmiddlewaretoken": fields_of(researcher.get(PAGE))["csrfmiddlewaretoken"]}


def test_only_the_same_fields_from_the_same_page_are_a_repeat(researcher, token):
    def state_after(change, page):
        researcher.post(STATE, {"change": change, **page})
        return Study.objects.get().state

    first = token()
    assert state_after("pause", first) == "paused"
    assert state_after("open", first) == "open"
    assert state_after("pause", first) == "open"
    assert "already been sent" in researcher.get(PAGE).text
    assert state_after("pause", token()) == "paused"

    # After Back the token is new, and the script's name for the page is not.
    assert state_after("open", token() | {"_page": "1"}) == "open"
    lifecycle.pause(Study.objects.get(), by="a colleague")
    assert state_after("open", token() | {"_page": "1"}) == "paused"


def test_a_refused_form_can_be_sent_again_as_it_was(researcher, token):
    taken = lifecycle.clone(Study.objects.get(), "second", pilot=False, by="a colleague")
    form = token() | {"name": "second", "pilot": "on"}
    page = researcher.post(CLONE, form, follow=True)
    assert (fields_of(page)["name"], fields_of(page)["pilot"]) == ("second", ["on"])
    assert fields_of(researcher.get(PAGE))["name"] == ""
    Study.objects.filter(pk=taken.pk).update(name="third")
    assert researcher.post(CLONE, form).url == "/studies/second/"


def test_a_secret_is_neither_made_twice_nor_stored(researcher, token):
    form, address = token() | {"role": "viewer"}, f"/projects/{Project.objects.get().pk}/"
    assert "/invitation/" in researcher.post(f"{address}invitations/", form).text
    assert "shown only once" in researcher.post(f"{address}invitations/", form, follow=True).text
    assert Invitation.objects.count() == 1
    assert FormReceipt.objects.get().location == address


@pytest.mark.django_db(transaction=True)
def test_of_two_requests_at_once_one_acts_and_both_get_its_outcome(researcher, token, monkeypatch):
    waiting, clone, calls = threading.Event(), lifecycle.clone, []

    def slow_clone(*arguments, **options):
        calls.append(waiting.wait(10))
        return clone(*arguments, **options)

    def send(form):
        client = Client()
        client.cookies.update(researcher.cookies)
        try:
            return client.post(CLONE, form).url
        finally:
            connection.close()

    def claim(key, claim=form_receipts._claim):
        if earlier := claim(key):
            waiting.set()
        return earlier

    monkeypatch.setattr(lifecycle, "clone", slow_clone)
    monkeypatch.setattr(form_receipts, "_claim", claim)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(send, [token() | {"name": "b"}] * 2)) == ["/studies/b/"] * 2
    assert calls == [True]


def test_typed_text_goes_back_to_its_own_row_and_stays_text():
    row = """<details><form method="post" action="/refuse/">
    <input type="hidden" name="who" value="{}">
    <textarea name="why">old</textarea><input type="password" name="key">
    <select name="how"><option selected>ask<option>reject</select></form></details>"""
    html = row.format("a") + row.format("b")
    sent = {"who": ["b"], "why": ["</textarea><b>"], "key": ["secret"], "how": ["reject"]}
    forms = html_forms.parse_forms(html, "/")
    filled = html_forms.fill(html, html_forms.find_submitted_form(forms, "/refuse/", sent), sent)
    assert filled.startswith(row.format("a") + "<details open>") and "secret" not in filled
    assert '"why">\n&lt;/textarea&gt;&lt;b&gt;</textarea>' in filled
    assert '<option value="reject" selected>' in filled
    assert html_forms.find_submitted_form(forms, "/refuse/", sent | {"who": ["gone"]}) is None
