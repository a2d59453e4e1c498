from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from foundation.accounts import researchers, throttling
from foundation.models import Researcher, SignInAttempt

PASSWORD = "a long test password"
WRONG, SIGNED_IN, REFUSED = 200, 302, 429


@pytest.fixture(autouse=True)
def account(db):
    return Researcher.objects.create_user("researcher", password=PASSWORD)


def sign_in(password, username="researcher", client=None):
    return (client or Client()).post("/sign-in/", {"username": username, "password": password})


def guess(times, **who):
    return [sign_in("wrong", **who).status_code for _ in range(times)]


def wait(minutes):
    SignInAttempt.objects.update(expires_at=F("expires_at") - timedelta(minutes=minutes))


@pytest.mark.parametrize("username", ["researcher", "nobody"])
def test_the_sixth_try_is_refused_whether_or_not_the_account_exists(username):
    assert guess(5, username=username) == [WRONG] * 5
    answer = sign_in(PASSWORD, f" {username} ")
    assert (answer.status_code, "Too many attempts" in answer.text) == (REFUSED, True)


def test_refused_tries_do_not_lengthen_the_wait():
    guess(5)
    wait(3)
    assert guess(6) == [REFUSED] * 6
    wait(2)
    assert sign_in(PASSWORD).status_code == SIGNED_IN
    assert not SignInAttempt.objects.exists()


def test_right_passwords_are_not_counted():
    assert [sign_in(PASSWORD).status_code for _ in range(7)] == [SIGNED_IN] * 7


def test_a_stranger_cannot_lock_out_a_known_browser(client):
    sign_in(PASSWORD, client=client)
    client.post("/sign-out/")
    assert guess(6)[-1] == REFUSED
    assert sign_in(PASSWORD, client=client).status_code == SIGNED_IN
    assert guess(6, client=client) == [WRONG] * 5 + [REFUSED]


def test_the_cookie_of_one_account_gives_no_tries_at_another(client):
    Researcher.objects.create_user("other", password=PASSWORD)
    sign_in(PASSWORD, "other", client)
    guess(5)
    assert sign_in(PASSWORD, client=client).status_code == REFUSED


def test_a_link_works_during_a_lock_out_and_makes_the_browser_known(client, account):
    guess(5)
    client.post(researchers.issue_link(account), {f"new_password{n}": PASSWORD for n in (1, 2)})
    client.post("/sign-out/")
    assert sign_in(PASSWORD, client=client).status_code == SIGNED_IN


def test_one_password_cannot_be_tried_on_many_names(monkeypatch):
    monkeypatch.setattr(throttling, "FOR_UNKNOWN_BROWSERS", throttling.Limit(3, timedelta(hours=1)))
    statuses = [sign_in("wrong", f"name{number}").status_code for number in range(4)]
    assert statuses == [WRONG] * 3 + [REFUSED]


def test_neither_an_address_nor_what_was_typed_is_stored():
    sign_in("wrong", "mistyped-secret", Client(REMOTE_ADDR="192.0.2.7"))
    stored = str(list(SignInAttempt.objects.values()))
    assert [text in stored for text in ("expires_at", "secret", "192.0.2")] == [True, False, False]
