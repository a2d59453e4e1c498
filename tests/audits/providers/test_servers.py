import time
from email.utils import formatdate

import numpy as np
import pytest

from audits.providers import calls, client, embeddings, servers
from audits.providers.calls import Request
from foundation.errors import UserError
from tests.support.calling import resume_audit

ELSEWHERE = "models.example.invalid"
"""Only ever checked as text: no test here makes a call to it."""


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"server": f"https://{ELSEWHERE}/v1"}, "A server is given by its name"),
        ({"server": "tset"}, "Set FACETALLY_SERVER_TSET to its address.*Did you mean 'test'"),
        ({"server": ""}, "Name a server and a model.*are: test, transformers"),
        ({"name": " "}, "Name a server and a model"),
        ({"address": "x"}, "'address' is not a setting"),
        ({"parameters": {"base_url": "x"}}, "come from the environment"),
        ({"parameters": {"seed": 1}}, "every repeat of a prompt would be the same"),
        ({"parameters": {"max_tokens": "many"}}, "whole number above 0"),
        ({"parameters": {"temperature": 1}}, "give --temperatures"),
    ],
)
def test_a_document_can_name_only_what_the_operator_configured(db, server, model, message):
    with pytest.raises(UserError, match=message):
        resume_audit("cv", {"model": model})
    assert server.received == []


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
        servers.named("my-lab")
    assert "secret" not in str(error.value)


def test_one_servers_key_never_goes_to_another(server, monkeypatch):
    monkeypatch.setenv("FACETALLY_SERVER_OTHER", server.address)
    with pytest.raises(client.Stop, match="Put it in FACETALLY_KEY_OTHER"):
        list(embeddings.embed(servers.named("other"), "m", ["a"]))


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
    assert client.failure_of(servers.Server("s", ""), status, None, headers).wait == wait


def test_a_wait_may_be_a_date_and_a_server_may_forbid_another_try():
    server, later = servers.Server("s", ""), formatdate(time.time() + 100, usegmt=True)
    assert 50 < client.failure_of(server, 429, {}, {"retry-after": later}).wait <= 100
    assert isinstance(client.failure_of(server, 500, {}, {"x-should-retry": "false"}), client.Stop)


def test_a_reply_without_usage_is_not_free_and_odd_characters_can_be_stored():
    content = {"choices": [{"message": {"content": "half \ud83d a \0 face"}}], "x": float("nan")}
    reply = calls.read(Request("resume", 0, "12345678", {"model": "m"}), content)
    assert (reply.text, reply.tokens, reply.details) == ("half ? a ? face", (2, 4), {"x": None})
    assert calls.read(reply.request, {"choices": []}) is None


def test_embeddings_come_in_order_in_parts_and_despite_faults(server, monkeypatch):
    monkeypatch.setattr(embeddings, "MAX_TEXTS", 2)
    server.embed, texts = lambda text: [len(text), 1, 2], ["a", "bb", "ccc", "dddd", "eeeee"]
    server.faults += [None, "rate_limit", "overloaded"]
    parts = list(embeddings.embed(servers.named("test"), "m", texts, dimensions=2))
    assert [start for start, _, _ in parts] == [0, 2, 4]
    assert np.vstack([part for _, part, _ in parts]).tolist() == [[n, 1] for n in range(1, 6)]
    assert sum(tokens for *_, tokens in parts) == server.tokens[0]
    assert embeddings.estimate(texts)[0] == server.billed == 3
    server.embed = lambda text: [0.5] * len(text)
    with pytest.raises(client.Stop, match="one vector for each text"):
        list(embeddings.embed(servers.named("test"), "m", texts))
