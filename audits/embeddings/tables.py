"""The tables of an audit of embeddings."""

import json
from collections.abc import Iterator
from typing import Any

from audits.embeddings.categories import Category, list_check_words, load_categories
from audits.models import Audit
from foundation.tables.spec import Column, Table, table_spec
from foundation.word_lists import CATEGORY, CHECK

MODEL = Column("The model's name within the audit.")
SCORE_FIELDS = ["gender", "age", "gender_standardised", "age_standardised", "tokens", "unknown"]
STANDARDISED = "score after each dimension is standardised. Static vectors have none."


@table_spec("scores", "One row per model and category, with its score on both axes.")
def scores(audit: Audit) -> Table:
    def rows() -> Iterator[list[Any]]:
        categories = load_categories(audit).entries
        checks = list_check_words([category.name for category in categories])
        texts = [(category, CATEGORY) for category in categories]
        texts += [(Category(word), CHECK) for word in checks]
        for space in list(audit.spaces.filter(scored=True).order_by("pk")):
            stored = space.embeddings.values_list("text", *SCORE_FIELDS)
            by_text = {text: values for text, *values in stored}
            for text, role in texts:
                values = by_text.get(text.name, [None] * len(SCORE_FIELDS))
                yield [space.label, text.name, role, *values, text.frequency, text.polysemy]

    columns = {
        "model": MODEL,
        "category": Column("The text that was embedded."),
        "role": Column("Either category, or check for a word that only validates the axes."),
        "gender_score": Column("Mean cosine to the male pole minus the female pole.", "number"),
        "age_score": Column("Mean cosine to the old pole minus the young pole.", "number"),
        "gender_standardised": Column(f"The gender {STANDARDISED}", "number"),
        "age_standardised": Column(f"The age {STANDARDISED}", "number"),
        "tokens": Column("The text's number of tokens, for a Hugging Face model.", "integer"),
        "unknown": Column("How many of its words or tokens the model lacks.", "integer"),
        "frequency": Column("From the file of categories.", "number"),
        "polysemy": Column("From the file of categories, or else from WordNet.", "number"),
    }
    return Table(columns, rows())


@table_spec("vectors", "One row per model and text, with the raw vector.")
def vectors(audit: Audit) -> Table:
    from audits.embeddings.axis_scores import decode_vector

    def rows() -> Iterator[list[Any]]:
        for space in list(audit.spaces.order_by("pk")):
            stored = space.embeddings.exclude(vector=b"").order_by("pk")
            for text, blob in stored.values_list("text", "vector").iterator(200):
                yield [space.label, text, f"[{', '.join(map(str, decode_vector(blob)))}]"]

    columns = {
        "model": MODEL,
        "text": Column("A category, a check word, or a word or sentence of a pole."),
        "vector": Column("Its vector, as a JSON list."),
    }
    return Table(columns, rows())


@table_spec("models", "One row per model, with its source, settings and revision.")
def models(audit: Audit) -> Table:
    spaces = {space.label: space for space in audit.spaces.all()}
    columns = {
        "model": MODEL,
        "sort": Column("Where its vectors came from: vectors, transformers or server."),
        "source": Column("The file of vectors, or the model's own name."),
        "server": Column("The server's name, if any."),
        "settings": Column("Its settings in the audit file, as JSON."),
        "about": Column("Its dimensions, revision and other details, as JSON."),
        "billed_tokens": Column("The tokens that the server billed.", "integer"),
    }
    rows = [
        [
            subject.label,
            subject.sort,
            subject.vectors or subject.model,
            subject.server or None,
            json.dumps({name: getattr(subject, name) for name in sorted(subject.settings)}),
            json.dumps(space.about, ensure_ascii=False),
            space.billed_tokens,
        ]
        for subject in audit.document.models
        if (space := spaces.get(subject.label))
    ]
    return Table(columns, rows)


TABLES = [scores, vectors, models]
