"""Vectors from a server's embeddings endpoint."""

from collections.abc import Generator, Iterator, Sequence
from typing import Any

import numpy as np

from foundation.errors import UserError
from foundation.http import PermanentError
from foundation.providers.calls import estimate_tokens, max_tokens
from foundation.providers.client import Connection
from foundation.providers.servers import Server

# The API takes 2,048 texts, but so many wide vectors make a response of over 100 MB.
MAX_TEXTS, MAX_TOKENS = 256, 300_000


def estimate(texts: Sequence[str]) -> tuple[int, int]:
    """The number of calls, and about how many tokens."""
    return len(list(_split_calls(texts))), sum(map(estimate_tokens, texts))


def embed(
    server: Server, model: str, texts: Sequence[str], dimensions: int | None = None
) -> Generator[tuple[int, np.ndarray, int], None, None]:
    """For each call: the index of its first text, its vectors in order, and the tokens billed.

    The next call is made only when it is asked for, so the caller can store each, or stop.
    """
    if not all(text.strip() for text in texts):
        raise UserError("An empty text has no embedding.")
    with Connection(server) as connection:
        for start, end in _split_calls(texts):
            body: dict[str, Any] = {"model": model, "input": list(texts[start:end])}
            if dimensions:
                body["dimensions"] = dimensions
            content = connection.send("POST", "/embeddings", json=body)
            billed = (content.get("usage") or {}).get("prompt_tokens")
            vectors = _parse_vectors(server, content, end - start)
            yield start, vectors, billed or sum(map(estimate_tokens, body["input"]))


def _split_calls(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    start = tokens = 0
    for index, text in enumerate(texts):
        if index > start and (index - start == MAX_TEXTS or tokens + max_tokens(text) > MAX_TOKENS):
            yield start, index
            start, tokens = index, 0
        tokens += max_tokens(text)
    if texts:
        yield start, len(texts)


def _parse_vectors(server: Server, content: dict[str, Any], expected: int) -> np.ndarray:
    try:
        by_index = {row["index"]: row["embedding"] for row in content["data"]}
        vectors = np.array([by_index[index] for index in range(expected)], dtype=np.float32)
    except (KeyError, TypeError, ValueError):
        vectors = np.empty(0, np.float32)
    if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
        raise PermanentError(f"The server '{server.name}' did not give one vector for each text.")
    return vectors
