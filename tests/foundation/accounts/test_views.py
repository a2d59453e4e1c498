import logging
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.contrib import auth
from django.test import Client
from django.utils import timezone

from foundation.accounts import researchers
from foundation.errors import UserError
from foundation.logs import RedactionFilter
from foundation.models import Researcher, SignInLink

PASSWORD = "a long test password"

pytestmark = pytest.mark.django_db


def create_account(client, link, username="researcher", password=PASSWORD):
    return client.post(link, {"username": username, "password1": password, "password2": password})


def is_signed_in(client):
    return auth.get_user(client).is_authenticated


def test_the_link_creates_a_member_of_the_project_and_signs_in(client):
    assert create_account(client, researchers.issue_link())["Location"] == "/"
    assert auth.get_user(client) == researchers.default_project().members.get()


def test_the_link_works_once_and_spends_those_of_earlier_starts(client):
    links = [researchers.issue_link(), researchers.issue_link()]
    create_account(client, links[1])
    assert [create_account(Client(), link, "late").status_code for link in links] == [410, 410]
    assert Researcher.objects.count() == 1


def test_two_who_hold_the_form_at_once_make_one_account():
    link = researchers.find_link(researchers.issue_link().split("/")[2])
    researchers.redeem_link(link, Researcher(username="first"))
    with pytest.raises(UserError, match="has been used"):
        researchers.redeem_link(link, Researcher(username="second"))
    assert Researcher.objects.get().username == "first"


def test_a_preview_or_a_weak_password_does_not_spend_the_link(client):
    link = researchers.issue_link()
    assert "Create your account" in client.get(link).text
    assert "too short" in create_account(client, link, password="short").text
    assert "too common" in create_account(client, link, password="password123").text
    create_account(client, link)
    assert is_signed_in(client)


def test_an_old_or_mistyped_link_says_how_to_get_another(client):
    link = researchers.issue_link()
    mistyped = client.get(link[:-2] + "/")
    SignInLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    for response in (mistyped, create_account(client, link)):
        assert response.status_code == 410
        assert "facetally signin" in response.text
    assert not Researcher.objects.exists()


def test_the_link_is_neither_stored_nor_logged():
    link = researchers.issue_link()
    record = logging.makeLogRecord({"msg": "Failed: %s", "args": (link,)})
    RedactionFilter().filter(record)
    assert record.getMessage() == "Failed: /welcome/…/"
    assert link.split("/")[2] not in str(SignInLink.objects.values().get())


def test_a_forgotten_password_is_replaced_and_other_browsers_are_signed_out(client, command):
    create_account(client, researchers.issue_link())
    link, other = urlsplit(command("signin").strip()).path, Client()
    other.post(link, {"new_password1": "another password", "new_password2": "another password"})
    assert (is_signed_in(other), is_signed_in(client)) == (True, False)
    assert Researcher.objects.get().check_password("another password")
    assert Client().get(link).status_code == 410


def test_changing_a_password_needs_the_old_one(client):
    create_account(client, researchers.issue_link())
    form = {"new_password1": "another password", "new_password2": "another password"}
    assert "incorrectly" in client.post("/password/", {**form, "old_password": "wrong"}).text
    changed = client.post("/password/", {**form, "old_password": PASSWORD}, follow=True)
    assert "Your password is changed" in changed.text
    assert Researcher.objects.get().check_password("another password")


def test_a_link_for_an_unknown_researcher_is_refused(researcher, command):
    with pytest.raises(UserError, match="Did you mean 'researcher'"):
        command("signin", "reseacher")


def test_signing_in_and_out(client):
    Researcher.objects.create_user("researcher", password=PASSWORD)
    form = {"username": "researcher", "next": "/reports/"}
    assert "correct username" in client.post("/sign-in/", {**form, "password": "wrong"}).text
    assert not is_signed_in(client)
    assert client.post("/sign-in/", {**form, "password": PASSWORD})["Location"] == "/reports/"
    assert is_signed_in(client)
    client.post("/sign-out/")
    assert not is_signed_in(client)


def test_pages_are_not_cached_and_load_nothing_from_elsewhere(researcher):
    headers = researcher.get("/").headers
    assert headers["Cache-Control"] == "no-store"
    assert "default-src 'self'" in headers["Content-Security-Policy"]
