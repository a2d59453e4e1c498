"""One call to a model: what is sent, and what is kept of the answer."""

import base64
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

CHAT, IMAGES = "/chat/completions", "/images/generations"
TOKEN_LIMITS = ("max_completion_tokens", "max_tokens")
CHARACTERS_PER_TOKEN = 4

# How a call ended, beside the server's own words, such as "stop".
CUT_OFF, FILTERED, REFUSED = "length", "content_filter", "refusal"
BLOCKED, TOO_LONG, NO_IMAGE = "blocked", "prompt_too_long", "no_image"
BROKEN_OFF = ("max_tokens", "model_length", "abort", "error")
"""Other servers' words for a reply that is not whole."""


@dataclass(frozen=True, slots=True)
class Request:
    stage: str
    number: int
    """With the stage, it names the call within its audit. A repeat has a number of its own."""
    prompt: str
    parameters: Mapping[str, Any]
    """The model's name, and what the document configured. Nothing else is sent."""
    expected_tokens: int = 0
    """Of the reply, roughly."""
    endpoint: str = CHAT

    @property
    def body(self) -> dict[str, Any]:
        if self.endpoint == IMAGES:
            return {**self.parameters, "prompt": self.prompt}
        return {**self.parameters, "messages": [{"role": "user", "content": self.prompt}]}

    @property
    def token_limit(self) -> int | None:
        return token_limit(self.parameters)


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
    """The rest of the answer: its id, fingerprint, usage and the like."""
    billed: bool = True


@dataclass(frozen=True)
class Stage:
    name: str
    words: str
    """What its progress is called."""
    numbers: Sequence[int]
    """Of all its calls, in the order in which to make them."""
    requests: Callable[[Sequence[int]], Iterator[Request]]
    """For some of the numbers. It holds no query open, since replies are written meanwhile."""


def token_limit(parameters: Mapping[str, Any]) -> int | None:
    return max((parameters[name] for name in TOKEN_LIMITS if name in parameters), default=None)


def likely_tokens(text: str) -> int:
    return -(-len(text) // CHARACTERS_PER_TOKEN)


def most_tokens(text: str) -> int:
    """A token is at least a byte, and a chat template adds some of its own."""
    return len(text.encode()) + 64


def declined(request: Request, message: str, *, blocked: bool) -> Reply:
    return Reply(request, storable(message), BLOCKED if blocked else TOO_LONG, billed=False)


def read(request: Request, content: Mapping[str, Any]) -> Reply | None:
    """None if it is not an answer to such a request."""
    try:
        return (_image if request.endpoint == IMAGES else _chat)(request, content)
    except (AttributeError, LookupError, TypeError, ValueError):
        return None


def storable(value: Any) -> Any:
    """JSON can carry half a character, or a NUL, and a database takes neither."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode().replace("\0", "?")
    if isinstance(value, dict):
        return {storable(key): storable(one) for key, one in value.items()}
    if isinstance(value, list):
        return [storable(one) for one in value]
    return None if isinstance(value, float) and value - value != 0 else value


def _chat(request: Request, content: Mapping[str, Any]) -> Reply:
    choice = dict(content["choices"][0])
    # A reply that was filtered, or spent on reasoning, may have an ending and no message.
    if choice.get("finish_reason") not in (None, "stop") and not choice.get("message"):
        choice["message"] = {}
    message = dict(choice.pop("message"))
    text, finish = message.pop("content", None) or "", choice.pop("finish_reason", None) or "stop"
    if isinstance(text, list):
        text = "".join(part.get("text", "") for part in text)
    if refusal := message.pop("refusal", None):
        text, finish = refusal, REFUSED
    extra = {key: one for key, one in (choice | message).items() if one and key != "role"}
    return _reply(request, content, str(text), str(finish).lower(), extra)


def _image(request: Request, content: Mapping[str, Any]) -> Reply:
    first = dict(content["data"][0]) if content["data"] else {}
    # An address in place of the image is kept, and never fetched: the server chose it.
    encoded = first.pop("b64_json", None) or ""
    image = base64.b64decode(encoded.rpartition("base64,")[2])  # Some send a whole data: address.
    return _reply(request, content, "", "stop" if image else NO_IMAGE, first, image)


def _reply(
    request: Request,
    content: Mapping[str, Any],
    text: str,
    finish: str,
    extra: dict[str, Any],
    image: bytes = b"",
) -> Reply:
    usage = content.get("usage") or {}
    # A server that reports no usage still bills, so its calls must not look free.
    asked = usage.get("prompt_tokens", usage.get("input_tokens")) or likely_tokens(request.prompt)
    said = usage.get("completion_tokens", usage.get("output_tokens")) or likely_tokens(text)
    # Some count hidden reasoning, which they bill, only in the total.
    tokens = int(asked), max(int(said), int(usage.get("total_tokens") or 0) - int(asked))
    rest = {k: v for k, v in content.items() if k not in ("choices", "data", "model", "object")}
    model = storable(str(content.get("model") or request.parameters["model"]))
    details = storable(rest | extra)
    return Reply(request, storable(text), storable(finish)[:40], model, tokens, image, details)
