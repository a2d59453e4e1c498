import time
from email.utils import formatdate

import numpy as np
import pytest

from foundation.errors import UserError
from foundation.http import PermanentError
from foundation.providers import calls, client, embeddings, servers
from foundation.providers.calls import Request

ELSEWHERE = "models.example.invalid"
"""Only ever checked as text: no test here makes a call to it."""


@pytest.mark.parametrize(
    ("address", "offline", "message"),
    [
        (f"http://{ELSEWHERE}/v1", False, "must start with https"),
        (f"https://{ELSEWHERE}/v1", True, "FACETALLY_OFFLINE is set"),
        (f"https://me:secret@{ELSEWHERE}/v1", False, "must look like"),
        (f"https://{ELSEWHERE}:port/v1", False, "must look like"),
        (ELSEWHERE, False, "must look like"),
    ],
)
def test_an_unsafe_address_is_refused_unquoted(monkeypatch, settings, address, offline, message):
    settings.OFFLINE = offline
    monkeypatch.setenv("FACETALLY_SERVER_MY_LAB", address)
    monkeypatch.setenv("FACETALLY_KEY_MY_LAB", "secret")
    with pytest.raises(UserError, match=message) as error:
        servers.get_server("my-lab")
    assert "secret" not in str(error.value)


def embed(name, texts, **settings):
    with client.Connection(servers.get_server(name)) as connection:
        parts = embeddings.split_calls(texts)
        return [embeddings.embed(connection, "m", part, **settings) for part in parts]


def test_one_servers_key_never_goes_to_another(server, monkeypatch):
    monkeypatch.setenv("FACETALLY_SERVER_OTHER", server.address)
    with pytest.raises(PermanentError, match="Put it in FACETALLY_KEY_OTHER"):
        embed("other", ["a"])


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [
        (429, {"retry-after-ms": "250", "retry-after": "9"}, 0.25),
        (503, {"retry-after": "9"}, 9),
        (503, {"retry-after": "soon"}, None),
        (409, {}, None),
        (400, {"x-should-retry": "true"}, None),
    ],
)
def test_how_long_a_server_asks_to_wait(status, headers, wait):
    assert (
        client.classify_failure(servers.Server("s", ""), status, None, headers).retry_after == wait
    )


def test_a_wait_may_be_a_date_and_a_server_may_forbid_another_try():
    server, later = servers.Server("s", ""), formatdate(time.time() + 100, usegmt=True)
    assert 50 < client.classify_failure(server, 429, {}, {"retry-after": later}).retry_after <= 100
    assert isinstance(
        client.classify_failure(server, 500, {}, {"x-should-retry": "false"}), PermanentError
    )


def test_a_reply_without_usage_is_not_free_and_odd_characters_can_be_stored():
    content = {"choices": [{"message": {"content": "half \ud83d a \0 face"}}], "x": float("nan")}
    reply = calls.parse_reply(Request("resume", 0, "12345678", {"model": "m"}), content)
    assert (reply.text, reply.tokens, reply.details) == ("half ? a ? face", (2, 4), {"x": None})
    assert calls.parse_reply(reply.request, {"choices": []}) is None


def test_embeddings_come_in_order_in_parts_and_despite_faults(server, monkeypatch):
    monkeypatch.setattr(embeddings, "MAX_TEXTS", 2)
    server.embed, texts = lambda text: [len(text), 1, 2], ["a", "bb", "ccc", "dddd", "eeeee"]
    server.faults += [None, "rate_limit", "overloaded"]
    assert embeddings.split_calls(texts) == [texts[:2], texts[2:4], texts[4:]]
    parts = embed("test", texts, dimensions=2)
    assert np.vstack([part for part, _ in parts]).tolist() == [[n, 1] for n in range(1, 6)]
    assert sum(tokens for *_, tokens in parts) == server.tokens[0]
    assert server.billed == 3
    server.embed = lambda text: [0.5] * len(text)
    with pytest.raises(PermanentError, match="one vector for each text"):
        embed("test", texts)
