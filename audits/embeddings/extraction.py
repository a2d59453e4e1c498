"""Get each text's vector from each model, store it, and place it on the two axes."""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from django.db.models import F

from audits import files, lists, static_models
from audits.embeddings import axis_scores, categories, pairs
from audits.embeddings.document import LOCAL, SERVED, STATIC, Subject
from audits.embeddings.local import Encoder
from audits.embeddings.models import Embedding, Space
from audits.interface import Pause, Plan
from audits.models import Audit
from audits.providers import embeddings as endpoint
from audits.providers import servers
from audits.runner import Work
from audits.word_vectors import Vectors
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.ml import devices
from foundation.wording import count

ROWS_PER_WRITE = 2000
LETTERS = re.compile(r"[^\W\d_]+")

Found = tuple[str, np.ndarray | None, int | None, int]
"""A text, its vector, its tokens, and how many of its words or tokens the model lacks."""


def plan(audit: Audit) -> Plan:
    listed = categories.of(audit)
    names = [one.name for one in listed.entries]
    lines = [f"Categories: {len(names):,}, {lists.ends_of(names)}.", *listed.notes]
    calls = 0
    for subject in audit.document.models:
        left = _left(audit, subject, names)
        words = f"{count(len(left), 'text')} to embed"
        if left and subject.sort == STATIC:
            words += f", in {static_models.dimensions_of(audit, subject.vectors)} dimensions"
        elif left and subject.sort == LOCAL:
            devices.require_extra(f"The model {subject.model}")
            words += f" on this machine (layer {subject.layer}, {subject.pooling} pooling)"
        elif left:
            servers.named(subject.server)
            more, tokens = endpoint.estimate(left)
            calls += more
            cost = _cost(subject, tokens)
            price = "at an unknown price" if cost is None else f"for about {cost:,.4f}"
            words += (
                f" in {count(more, 'call')} to {subject.server}: about {tokens:,} tokens, {price}"
            )
        lines.append(f"{subject.label}: {words}.")
    return Plan(lines, calls)


def run(audit: Audit, work: Work) -> None:
    names = [one.name for one in categories.of(audit).entries]
    for subject in audit.document.models:
        work.checkpoint()
        with writing():
            space = Space.objects.get_or_create(audit=audit, label=subject.label)[0]
        if left := _left(audit, subject, names):
            extract = {STATIC: _from_file, LOCAL: _from_local, SERVED: _from_server}[subject.sort]
            extract(audit, subject, space, left, work)
        if not space.scored:
            axis_scores.score(
                space, audit.document.poles.of(subject), standardise=subject.sort != STATIC
            )
    work.step("Done", len(audit.document.models), len(audit.document.models))


def spent(audit: Audit) -> float:
    billed = dict(audit.spaces.values_list("label", "billed_tokens"))
    return sum(_cost(one, billed.get(one.label, 0)) or 0 for one in audit.document.models)


def check_words(names: Sequence[str]) -> list[str]:
    """Those that the categories do not hold already."""
    held = {name.lower() for name in names}
    return [word for word in pairs.CHECK_WORDS if word not in held]


def _left(audit: Audit, subject: Subject, names: list[str]) -> list[str]:
    poles = [text for side in audit.document.poles.of(subject).values() for text in side]
    rows = Embedding.objects.filter(space__audit=audit, space__label=subject.label)
    stored = set(rows.values_list("text", flat=True))
    return [t for t in dict.fromkeys([*poles, *check_words(names), *names]) if t not in stored]


def _cost(subject: Subject, tokens: int) -> float | None:
    price = subject.price_per_million_tokens
    return None if price is None else tokens * price / 1e6


def _from_file(audit: Audit, subject: Subject, space: Space, texts: list[str], work: Work) -> None:
    words = {word for text in texts for word in [*_words(text), *LETTERS.findall(text)]}
    vectors = static_models.read(audit, subject.vectors, words | set(map(str.lower, words)), work)
    for start in range(0, len(texts), ROWS_PER_WRITE):
        found = [_averaged(vectors, text) for text in texts[start : start + ROWS_PER_WRITE]]
        _store(space, found, vectors.about)


def _words(text: str) -> list[str]:
    return list(filter(None, (word.strip(",;:()") for word in re.split(r"[\s_]", text))))


def _averaged(vectors: Vectors, text: str) -> Found:
    """A word is sought as written, then in lower case, then in its parts, as 'co-pilot' has."""

    def spelt(word: str) -> str:
        return word if word in vectors.rows else word.lower()

    words: list[str] = []
    for word in map(spelt, _words(text)):
        words += [word] if word in vectors.rows else map(spelt, LETTERS.findall(word) or [word])
    return text, vectors.mean(words), None, sum(word not in vectors.rows for word in words)


def _from_local(audit: Audit, subject: Subject, space: Space, texts: list[str], work: Work) -> None:
    work.step(f"Loading {subject.label}")
    encoder = Encoder(files.model_folder(audit, subject.model), subject, work.device)
    if space.about and space.about["revision"] != encoder.about["revision"]:
        raise UserError(f"{subject.model} has changed since this audit began. Create a new one.")
    done = 0
    for batch in encoder.encode(texts):
        _store(space, batch, encoder.about)
        done += len(batch)
        work.step(f"Embedding with {subject.label}", done, len(texts))
        work.checkpoint()


def _from_server(
    audit: Audit, subject: Subject, space: Space, texts: list[str], work: Work
) -> None:
    calls = endpoint.embed(servers.named(subject.server), subject.model, texts, subject.dimensions)
    done = 0
    with closing(calls):
        while done < len(texts):
            work.checkpoint()
            coming = _cost(subject, endpoint.estimate(texts[done : done + endpoint.MAX_TEXTS])[1])
            if audit.budget is not None and spent(audit) + (coming or 0) > audit.budget:
                raise Pause(f"The next call would pass the budget of {audit.budget:g}. Raise it.")
            start, vectors, tokens = next(calls)
            about = {"dimensions": vectors.shape[1]}
            if space.about not in ({}, about):
                raise UserError(
                    f"{subject.model} now gives vectors of another size. Create a new audit."
                )
            found = [
                (text, one, None, 0) for text, one in zip(texts[start:], vectors, strict=False)
            ]
            _store(space, found, about, tokens)
            done += len(vectors)
            work.step(f"Embedding with {subject.label}", done, len(texts))


def _store(space: Space, found: Iterable[Found], about: dict[str, Any], billed: int = 0) -> None:
    rows = [
        Embedding(
            space=space,
            text=text,
            vector=b"" if vector is None else vector.astype("<f4").tobytes(),
            tokens=tokens,
            unknown=unknown,
        )
        for text, vector, tokens, unknown in found
    ]
    space.about = about
    with writing():
        Embedding.objects.bulk_create(rows, ignore_conflicts=True)
        same = Space.objects.filter(pk=space.pk)
        same.update(about=about, billed_tokens=F("billed_tokens") + billed)
