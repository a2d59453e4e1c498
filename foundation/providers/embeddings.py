"""Vectors from a server's embeddings endpoint."""

from collections.abc import Sequence

import numpy as np

from foundation.errors import UserError
from foundation.http import PermanentError
from foundation.providers.calls import estimate_tokens, max_tokens
from foundation.providers.client import Connection

# The API takes 2,048 texts, but so many wide vectors make a response of over 100 MB.
MAX_TEXTS, MAX_TOKENS = 256, 300_000


def split_calls(texts: Sequence[str]) -> list[list[str]]:
    """The texts of each call, in order."""
    calls: list[list[str]] = []
    tokens = 0
    for text in texts:
        if not text.strip():
            raise UserError("An empty text has no embedding.")
        tokens += max_tokens(text)
        if not calls or len(calls[-1]) == MAX_TEXTS or tokens > MAX_TOKENS:
            calls.append([])
            tokens = max_tokens(text)
        calls[-1].append(text)
    return calls


def embed(
    connection: Connection, model: str, texts: list[str], dimensions: int | None = None
) -> tuple[np.ndarray, int]:
    """One call's vectors in order, and the tokens billed."""
    body = {"model": model, "input": texts, **({"dimensions": dimensions} if dimensions else {})}
    content = connection.send("POST", "/embeddings", json=body)
    try:
        by_index = {row["index"]: row["embedding"] for row in content["data"]}
        vectors = np.array([by_index[index] for index in range(len(texts))], dtype=np.float32)
    except (KeyError, TypeError, ValueError):
        vectors = np.empty(0, np.float32)
    if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
        name = connection.server.name
        raise PermanentError(f"The server '{name}' did not give one vector for each text.")
    billed = (content.get("usage") or {}).get("prompt_tokens")
    return vectors, billed or sum(map(estimate_tokens, texts))
