"""Vectors from a server's embeddings endpoint."""

from collections.abc import Generator, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from audits.providers.calls import likely_tokens, most_tokens
from audits.providers.client import Connection, Stop, patiently
from audits.providers.servers import Server
from foundation.errors import UserError

# The API takes 2,048 texts, but so many wide vectors make an answer of over 100 MB.
MAX_TEXTS, MOST_TOKENS = 256, 300_000


def estimate(texts: Sequence[str]) -> tuple[int, int]:
    """The number of calls, and about how many tokens."""
    return len(list(_parts(texts))), sum(map(likely_tokens, texts))


def embed(
    server: Server, model: str, texts: Sequence[str], dimensions: int | None = None
) -> Generator[tuple[int, np.ndarray, int], None, None]:
    """A call at a time: the place of its first text, its vectors in order, and the tokens billed.

    The next call is made only when it is asked for, so the caller can store each, or stop.
    """
    if not all(text.strip() for text in texts):
        raise UserError("An empty text has no embedding.")
    with Connection(server) as connection:
        for start, end in _parts(texts):
            body: dict[str, Any] = {"model": model, "input": list(texts[start:end])}
            if dimensions:
                body["dimensions"] = dimensions
            content = patiently(partial(connection.send, "POST", "/embeddings", json=body))
            billed = (content.get("usage") or {}).get("prompt_tokens")
            vectors = _vectors(server, content, end - start)
            yield start, vectors, billed or sum(map(likely_tokens, body["input"]))


def _parts(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    start = tokens = 0
    for at, text in enumerate(texts):
        if at > start and (at - start == MAX_TEXTS or tokens + most_tokens(text) > MOST_TOKENS):
            yield start, at
            start, tokens = at, 0
        tokens += most_tokens(text)
    if texts:
        yield start, len(texts)


def _vectors(server: Server, content: dict[str, Any], expected: int) -> np.ndarray:
    try:
        by_place = {row["index"]: row["embedding"] for row in content["data"]}
        vectors = np.array([by_place[at] for at in range(expected)], dtype=np.float32)
    except (KeyError, TypeError, ValueError):
        vectors = np.empty(0, np.float32)
    if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
        raise Stop(f"The server '{server.name}' did not give one vector for each text.")
    return vectors
