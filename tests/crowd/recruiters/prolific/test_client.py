import socket

import pytest

from crowd.payments.money import parse_amount
from crowd.recruiters.prolific import client
from foundation.errors import UserError
from tests.support.prolific import TOKEN


@pytest.mark.parametrize("fault", [429, 500, 502, "drop"])
def test_a_harmless_call_is_tried_again(prolific, fault):
    prolific.fail("/filters/", fault, times=2)
    assert client.call("GET", "/filters/")["results"][0]["title"] == "Age"
    assert prolific.count("/filters/") == 3


def test_it_gives_up_in_the_end(prolific):
    prolific.fail("/filters/", 429, times=9)
    with pytest.raises(UserError, match="busy"):
        client.call("GET", "/filters/")
    assert prolific.count("/filters/") == 3


def test_a_refusal_gives_its_cause_and_is_not_repeated(prolific):
    with pytest.raises(client.RefusedError, match="reward: This field is required"):
        client.call("POST", "/studies/", {"name": "x"})
    assert prolific.count("/studies/") == 1


def test_the_token_is_in_no_message(prolific, monkeypatch, caplog):
    caplog.set_level("DEBUG")
    prolific.fail("/filters/", 403)
    with pytest.raises(UserError, match=r"Planned, for Token \[token\]$"):
        client.call("GET", "/filters/")
    assert TOKEN not in caplog.text
    for token, message in [("wrong", "does not accept"), ("a\nb", "Copy it again"), ("", "^Set ")]:
        monkeypatch.setenv(client.TOKEN_VARIABLE, token)
        with pytest.raises(UserError, match=message):
            client.call("GET", "/filters/")


@pytest.mark.parametrize(
    ("offline", "address", "message"),
    [
        (True, "https://api.example.invalid/v1", "FACETALLY_OFFLINE"),
        (True, "http://127.0.0.1.example.invalid/v1", "FACETALLY_OFFLINE"),
        (True, "http://127.0.0.1@example.invalid/v1", "FACETALLY_OFFLINE"),
        (False, "http://api.example.invalid/v1", "https://"),
    ],
)
def test_an_address_is_refused_before_any_connection(
    settings, monkeypatch, offline, address, message
):
    settings.OFFLINE, settings.PROLIFIC_API = offline, address
    monkeypatch.setenv(client.TOKEN_VARIABLE, TOKEN)
    monkeypatch.setattr(socket, "socket", lambda *_: pytest.fail("It connected"))
    monkeypatch.setattr(client, "_connections", lambda _: pytest.fail("It connected"))
    with pytest.raises(client.RefusedError, match=message):
        client.call("GET", "/filters/")


@pytest.mark.parametrize(("number", "pages"), [(0, 1), (200, 2), (201, 3)])
def test_paging_stops_at_the_last_page(prolific, number, pages):
    ids = [prolific.join("study")["id"] for _ in range(number)]
    found = [
        row["id"] for page in client.fetch_pages("/submissions/", study="study") for row in page
    ]
    assert (found, prolific.count("/submissions/")) == (ids, pages)


@pytest.mark.parametrize(
    ("text", "cents"),
    [("30", 3000), ("0.29", 29), ("£1.15", 115), ("1,50", 150), ("12,784.00 GBP", 1278400)],
)
def test_amounts_are_typed_in_pounds(text, cents):
    assert parse_amount(text, "GBP") == cents


@pytest.mark.parametrize("text", ["$1.50", "0.125", "-1", "0", "1,500", "50p", "nan", ""])
def test_a_doubtful_amount_is_refused(text):
    with pytest.raises(UserError):
        parse_amount(text, "GBP")
