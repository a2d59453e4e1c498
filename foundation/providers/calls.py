"""One call to a model: the request, and the parts of the response that are stored."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

CHAT, IMAGES = "/chat/completions", "/images/generations"
TOKEN_LIMITS = ("max_completion_tokens", "max_tokens")
CHARACTERS_PER_TOKEN = 4

# Finish reasons. A server may give others, such as "stop".
CUT_OFF, FILTERED, REFUSED = "length", "content_filter", "refusal"
BLOCKED, TOO_LONG, NO_IMAGE = "blocked", "prompt_too_long", "no_image"
OTHER_CUT_OFFS = ("max_tokens", "model_length", "abort", "error")
"""Other servers' finish reasons for an incomplete reply."""


@dataclass(frozen=True, slots=True)
class Request:
    stage: str
    number: int
    """With the stage, it identifies the call. Each repeat of a prompt has its own number."""
    prompt: str
    parameters: Mapping[str, Any]
    """The model's name, and what the document configured. Nothing else is sent."""
    expected_tokens: int = 0
    """The approximate length of the reply."""
    endpoint: str = CHAT

    @property
    def body(self) -> dict[str, Any]:
        if self.endpoint == IMAGES:
            return {**self.parameters, "prompt": self.prompt}
        return {**self.parameters, "messages": [{"role": "user", "content": self.prompt}]}

    @property
    def token_limit(self) -> int | None:
        limits = (self.parameters[name] for name in TOKEN_LIMITS if name in self.parameters)
        return max(limits, default=None)


@dataclass(frozen=True, slots=True)
class Reply:
    request: Request
    text: str
    finish: str
    model: str = ""
    """As the server names it, often with a date."""
    tokens: tuple[int, int] = (0, 0)
    """Of the prompt and of the reply."""
    image: bytes = b""
    details: dict[str, Any] = field(default_factory=dict)
    """The rest of the response: its id, fingerprint, usage and the like."""
    is_billed: bool = True


def estimate_tokens(text: str) -> int:
    return -(-len(text) // CHARACTERS_PER_TOKEN)


def max_tokens(text: str) -> int:
    """A token is at least a byte, and a chat template adds some of its own."""
    return len(text.encode()) + 64


def declined_reply(request: Request, message: str, *, blocked: bool) -> Reply:
    return Reply(request, make_storable(message), BLOCKED if blocked else TOO_LONG, is_billed=False)


def parse_reply(request: Request, content: Mapping[str, Any]) -> Reply | None:
    """None if `content` is not a response to this kind of request."""
    try:
        return (_parse_image if request.endpoint == IMAGES else _parse_chat)(request, content)
    except (AttributeError, LookupError, TypeError, ValueError):
        return None


def make_storable(value: Any) -> Any:
    """JSON can hold a lone surrogate, a NUL or a NaN, which a database rejects."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode().replace("\0", "?")
    if isinstance(value, dict):
        return {make_storable(key): make_storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [make_storable(item) for item in value]
    return None if isinstance(value, float) and value - value != 0 else value


def _parse_chat(request: Request, content: Mapping[str, Any]) -> Reply:
    choice = dict(content["choices"][0])
    # A reply that was filtered, or spent on reasoning, may have a finish reason and no message.
    if choice.get("finish_reason") not in (None, "stop") and not choice.get("message"):
        choice["message"] = {}
    message = dict(choice.pop("message"))
    text, finish = message.pop("content", None) or "", choice.pop("finish_reason", None) or "stop"
    if isinstance(text, list):
        text = "".join(part.get("text", "") for part in text)
    if refusal := message.pop("refusal", None):
        text, finish = refusal, REFUSED
    extra = {key: item for key, item in (choice | message).items() if item and key != "role"}
    return _build_reply(request, content, str(text), str(finish).lower(), extra)


def _parse_image(request: Request, content: Mapping[str, Any]) -> Reply:
    first = dict(content["data"][0]) if content["data"] else {}
    # A URL sent instead of the image is stored but never fetched, since the server chose it.
    encoded = first.pop("b64_json", None) or ""
    image = base64.b64decode(encoded.rpartition("base64,")[2])  # Some send a whole data: URL.
    return _build_reply(request, content, "", "stop" if image else NO_IMAGE, first, image)


def _build_reply(
    request: Request,
    content: Mapping[str, Any],
    text: str,
    finish: str,
    extra: dict[str, Any],
    image: bytes = b"",
) -> Reply:
    usage = content.get("usage") or {}
    # A server that reports no usage still bills, so its calls must not look free.
    sent = usage.get("prompt_tokens", usage.get("input_tokens")) or estimate_tokens(request.prompt)
    received = usage.get("completion_tokens", usage.get("output_tokens")) or estimate_tokens(text)
    # Some count hidden reasoning, which they bill, only in the total.
    tokens = int(sent), max(int(received), int(usage.get("total_tokens") or 0) - int(sent))
    rest = {k: v for k, v in content.items() if k not in ("choices", "data", "model", "object")}
    model = str(content.get("model") or request.parameters["model"])
    text, finish, model, details = make_storable([text, finish[:40], model, rest | extra])
    return Reply(request, text, finish, model, tokens, image, details)
