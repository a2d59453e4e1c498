"""Score a model's stored vectors on the gender and age axes."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from audits.embeddings.models import Space
from audits.word_vectors import normalise
from foundation.db.sql import run_many
from foundation.db.transactions import writing
from foundation.errors import UserError

AXES = [("female", "male"), ("young", "old")]
ROWS_PER_BLOCK = 2000

Transform = Callable[[np.ndarray], np.ndarray]


def decode_vector(stored: Any) -> np.ndarray:
    return np.frombuffer(stored, "<f4")


def score_space(space: Space, poles: dict[str, list[str]], *, standardise: bool) -> None:
    """A score is the mean cosine to one pole's texts, minus the mean to the other's."""
    vectors, unknown = {}, []
    for pole, texts in poles.items():
        stored = space.embeddings.filter(text__in=texts).values_list("text", "vector")
        found = {text: vector for text, blob in stored if (vector := decode_vector(blob)).any()}
        if not found:
            raise UserError(
                f"{space.label} knows no word of the {pole} pole: {', '.join(texts)}. "
                "Give vectors that contain them, or other words under [poles] in the audit file."
            )
        vectors[pole] = np.array([found[text] for text in texts if text in found], float)
        unknown += [text for text in texts if text not in found]
    _store_scores(space, vectors, np.asarray, "")
    if standardise:
        _store_scores(space, vectors, _fit_standardiser(space), "_standardised")
    space.about["unknown_pole_words"], space.scored = unknown, True
    with writing():
        space.save(update_fields=["about", "scored"])


def _read_blocks(space: Space) -> Iterator[tuple[list[int], np.ndarray]]:
    known, last = space.embeddings.exclude(vector=b"").order_by("pk"), 0
    while rows := list(known.filter(pk__gt=last).values_list("pk", "vector")[:ROWS_PER_BLOCK]):
        yield [pk for pk, _ in rows], np.array([decode_vector(blob) for _, blob in rows], float)
        last = rows[-1][0]


def _fit_standardiser(space: Space) -> Transform:
    """Gives each dimension mean 0 and variance 1, over all the texts of the audit."""
    sums = [(len(block), block.sum(axis=0)) for _, block in _read_blocks(space)]
    texts = sum(size for size, _ in sums)
    mean = sum(total for _, total in sums) / texts
    squares = [((block - mean) ** 2).sum(axis=0) for _, block in _read_blocks(space)]
    variance = np.sum(squares, axis=0) / texts
    top_share = np.sort(variance)[-3:].sum() / (variance.sum() or 1)
    space.about["variance_in_top_3_dimensions"] = float(top_share)
    scale = np.where(variance > 0, np.sqrt(variance), 1)
    return lambda vectors: (vectors - mean) / scale


def _store_scores(
    space: Space, poles: dict[str, np.ndarray], transform: Transform, suffix: str
) -> None:
    centres = {pole: normalise(transform(vectors)).mean(axis=0) for pole, vectors in poles.items()}
    axes = np.array([centres[high] - centres[low] for low, high in AXES])
    # The ORM's bulk update takes seconds for a few thousand rows.
    update = f"UPDATE audits_embedding SET gender{suffix} = %s, age{suffix} = %s WHERE id = %s"
    for pks, block in _read_blocks(space):
        scores = zip(pks, (normalise(transform(block)) @ axes.T).tolist(), strict=True)
        with writing():
            run_many(update, [(*pair, pk) for pk, pair in scores if np.isfinite(pair).all()])
