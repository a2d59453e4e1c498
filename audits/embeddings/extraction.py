"""Get each text's vector from each model, store it, and score it on the two axes."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from django.db.models import F

from audits import files, lists, word_vectors
from audits.embeddings import axis_scores
from audits.embeddings.categories import list_check_words, load_categories
from audits.embeddings.document import LOCAL, SERVED, STATIC, Subject
from audits.embeddings.encoder import Encoder
from audits.embeddings.models import Embedding, Space
from audits.kinds import Plan
from audits.models import Audit
from audits.runner import PausedError, Turn
from audits.word_vectors import Vectors
from foundation.batches import batched
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.ml import devices
from foundation.providers import embeddings, servers
from foundation.providers.calls import estimate_tokens
from foundation.providers.client import Connection
from foundation.wording import count

ROWS_PER_WRITE = 2000
LETTERS = re.compile(r"[^\W\d_]+")

EmbeddedText = tuple[str, np.ndarray | None, int | None, int]
"""A text, its vector, its tokens, and how many of its words or tokens the model lacks."""


def plan(audit: Audit) -> Plan:
    listed = load_categories(audit)
    names = [category.name for category in listed.entries]
    lines = [f"Categories: {len(names):,}, {lists.describe_range(names)}.", *listed.notes]
    calls = 0
    for subject in audit.document.models:
        texts = _missing_texts(audit, subject, names)
        line = f"{count(len(texts), 'text')} to embed"
        if texts and subject.sort == STATIC:
            line += f", in {word_vectors.read_dimensions(audit, subject.vectors)} dimensions"
        elif texts and subject.sort == LOCAL:
            devices.require_extra(f"The model {subject.model}")
            line += f" on this machine (layer {subject.layer}, {subject.pooling} pooling)"
        elif texts:
            servers.get_server(subject.server)
            subject_calls = len(embeddings.split_calls(texts))
            tokens = sum(map(estimate_tokens, texts))
            calls += subject_calls
            has_price = subject.price_per_million_tokens is not None
            price = f"for about {subject.cost(tokens):,.4f}" if has_price else "at an unknown price"
            line += f" in {count(subject_calls, 'call')} to {subject.server}: "
            line += f"about {tokens:,} tokens, {price}"
        lines.append(f"{subject.label}: {line}.")
    return Plan(lines, calls)


def run(audit: Audit, turn: Turn) -> None:
    names = [category.name for category in load_categories(audit).entries]
    embed = {STATIC: _embed_static, LOCAL: _embed_local, SERVED: _embed_served}
    for subject in audit.document.models:
        turn.checkpoint()
        with writing():
            space = Space.objects.get_or_create(audit=audit, label=subject.label)[0]
        if texts := _missing_texts(audit, subject, names):
            embed[subject.sort](subject, space, texts, turn)
        if not space.scored:
            poles = audit.document.poles.texts_for(subject)
            axis_scores.score_space(space, poles, standardise=subject.sort != STATIC)
    turn.progress("Done", len(audit.document.models), len(audit.document.models))


def _missing_texts(audit: Audit, subject: Subject, names: list[str]) -> list[str]:
    poles = [text for side in audit.document.poles.texts_for(subject).values() for text in side]
    rows = Embedding.objects.filter(space__audit=audit, space__label=subject.label)
    stored = set(rows.values_list("text", flat=True))
    texts = dict.fromkeys([*poles, *list_check_words(names), *names])
    return [text for text in texts if text not in stored]


def _embed_static(subject: Subject, space: Space, texts: list[str], turn: Turn) -> None:
    words = {word for text in texts for word in [*_split_words(text), *LETTERS.findall(text)]}
    words |= set(map(str.lower, words))
    vectors = word_vectors.load_vectors(turn.audit, subject.vectors, words, turn.progress_or_stop)
    for batch in batched(texts, ROWS_PER_WRITE):
        _store(space, [_average_words(vectors, text) for text in batch], vectors.about)


def _split_words(text: str) -> list[str]:
    return list(filter(None, (word.strip(",;:()") for word in re.split(r"[\s_]", text))))


def _average_words(vectors: Vectors, text: str) -> EmbeddedText:
    """A word is looked up as written, then in lower case, then in its parts, as for 'co-pilot'."""

    def spell(word: str) -> str:
        return word if word in vectors.rows else word.lower()

    words: list[str] = []
    for word in map(spell, _split_words(text)):
        words += [word] if word in vectors.rows else map(spell, LETTERS.findall(word) or [word])
    return text, vectors.mean(words), None, sum(word not in vectors.rows for word in words)


def _embed_local(subject: Subject, space: Space, texts: list[str], turn: Turn) -> None:
    turn.progress(f"Loading {subject.label}")
    encoder = Encoder(files.model_folder(turn.audit, subject.model), subject, turn.device)
    if space.about and space.about["revision"] != encoder.about["revision"]:
        raise UserError(f"{subject.model} has changed since this audit began. Create a new one.")
    done = 0
    for batch in encoder.encode(texts):
        _store(space, batch, encoder.about)
        done += len(batch)
        turn.progress(f"Embedding with {subject.label}", done, len(texts))
        turn.checkpoint()


def _embed_served(subject: Subject, space: Space, texts: list[str], turn: Turn) -> None:
    audit, done = turn.audit, 0
    with Connection(servers.get_server(subject.server)) as connection:
        for batch in embeddings.split_calls(texts):
            turn.checkpoint()
            next_cost = subject.cost(sum(map(estimate_tokens, batch)))
            if audit.budget is not None and audit.kind.spent(audit) + next_cost > audit.budget:
                raise PausedError(
                    f"The next call would exceed the budget of {audit.budget:g}. Raise it."
                )
            vectors, tokens = embeddings.embed(connection, subject.model, batch, subject.dimensions)
            about = {"dimensions": vectors.shape[1]}
            if space.about not in ({}, about):
                raise UserError(
                    f"{subject.model} now gives vectors of another size. Create a new audit."
                )
            pairs = zip(batch, vectors, strict=True)
            _store(space, [(text, vector, None, 0) for text, vector in pairs], about, tokens)
            done += len(vectors)
            turn.progress(f"Embedding with {subject.label}", done, len(texts))


def _store(
    space: Space, embedded: Iterable[EmbeddedText], about: dict[str, Any], billed: int = 0
) -> None:
    rows = [
        Embedding(
            space=space,
            text=text,
            vector=b"" if vector is None else vector.astype("<f4").tobytes(),
            tokens=tokens,
            unknown=unknown,
        )
        for text, vector, tokens, unknown in embedded
    ]
    space.about = about
    with writing():
        Embedding.objects.bulk_create(rows, ignore_conflicts=True)
        same = Space.objects.filter(pk=space.pk)
        same.update(about=about, billed_tokens=F("billed_tokens") + billed)
