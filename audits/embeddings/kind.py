from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.db.models import Q

from audits.embeddings import tables as embeddings_tables
from audits.embeddings.document import POOLINGS, SERVED, STATIC, EmbeddingsDocument
from audits.interface import AuditKind, Entry, Export, Plan, Standing
from audits.models import Audit
from audits.runner import Work
from foundation.errors import UserError

# The longer lists of Guilbeault, Delecourt and Desikan (2025).
LONGER_AGE_WORDS = {
    "young": "young youth childhood child baby infant teen teenager adolescent",
    "old": "old elder elderly adulthood adult senior parent retired aged",
}
LOCAL_FLAGS = ("layer", "pooling", "bare")


class Embeddings(AuditKind):
    name = "embeddings"
    title = "Age and gender in embeddings"
    purpose = "Place categories on a model's gender and age axes, and correlate the two."
    document_type = EmbeddingsDocument
    preset = Path(__file__).with_name("preset.toml")
    analysis = "dimensions"
    spends = uses_gpu = True
    tables = {
        "scores": Export(
            "A row a model and category: its place on both axes.", embeddings_tables.scores
        ),
        "vectors": Export("Every text's vector, as the model gave it.", embeddings_tables.vectors),
        "models": Export("Each model's source, settings and revision.", embeddings_tables.models),
    }
    fields = {
        "categories": Entry(
            "Categories",
            "A table with a column called category, or a text file with one a line.",
            "file",
        ),
        "wordnet": Entry("WordNet's index.noun", "Optional: controls for polysemy.", "file"),
        "uploaded": Entry("Word vectors", "In word2vec, GloVe or fastText .vec form.", "files"),
        "vectors": Entry(
            "Word vectors on the server", "One a line, in the shared folder.", "lines"
        ),
        "model": Entry("Hugging Face models", "One a line: openai-community/gpt2.", "lines"),
        "endpoint": Entry("Models at a server", "One a line, as SERVER:MODEL.", "lines"),
        "layer": Entry(
            "Layer", "Of a Hugging Face model. 0 is its input; empty, its last.", "integer"
        ),
        "pooling": Entry("Pooling", "Of a text's tokens.", choices=lambda: POOLINGS),
        "price": Entry("Price of a million tokens", "At the server.", "number"),
    }

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--categories", metavar="FILE", help="a table, or a category a line")
        add("--category-column", metavar="NAME", help="where it does not have a usual name")
        add("--wordnet", metavar="FILE", help="WordNet's index.noun, to control for polysemy")
        add("--vectors", action="extend", nargs="+", metavar="FILE", help="word vectors")
        add(
            "--model", action="append", metavar="NAME", help="a Hugging Face model; may be repeated"
        )
        add("--endpoint", action="append", metavar="SERVER:MODEL", help="a model at a server")
        add("--layer", type=int, metavar="N", help="0 is the input (default: -1, the last)")
        add("--pooling", choices=POOLINGS, help="of a text's tokens (default: mean)")
        add("--bare", action="store_const", const=True, help="add no start token or space")
        add("--price", type=float, metavar="X", help="of a million tokens at the server")
        add("--longer-age-words", action="store_true", help="the paper's nine words a pole")

    def settings(self, options: Mapping[str, Any]) -> dict[str, Any]:
        local = {key: options[key] for key in LOCAL_FLAGS if options.get(key) is not None}
        if local and not options.get("model"):
            raise UserError(
                "A layer, pooling and bare go with a Hugging Face model. Name one (--model)."
            )
        price = (
            {} if options.get("price") is None else {"price_per_million_tokens": options["price"]}
        )
        if price and not options.get("endpoint"):
            raise UserError("A price goes with a model at a server. Name one (--endpoint).")
        files = [*options.get("uploaded", []), *(options.get("vectors") or [])]
        models = [
            *({"vectors": file} for file in files),
            *({"model": name, **local} for name in options.get("model") or []),
            *({**_served(name), **price} for name in options.get("endpoint") or []),
        ]
        longer = LONGER_AGE_WORDS if options.get("longer_age_words") else {}
        return {
            **{key: options.get(key) for key in ("categories", "category_column", "wordnet")},
            "models": models or None,
            "poles": {pole: words.split() for pole, words in longer.items()},
        }

    def form_settings(self, entered: dict[str, Any]) -> dict[str, Any]:
        return self.settings(entered)

    def plan(self, audit: Audit) -> Plan:
        from audits.embeddings import extraction

        return extraction.plan(audit)

    def run(self, audit: Audit, work: Work) -> None:
        from audits.embeddings import extraction

        extraction.run(audit, work)

    def calls_server(self, audit: Audit) -> bool:
        return any(one.sort == SERVED for one in audit.document.models)

    def spent(self, audit: Audit) -> float:
        from audits.embeddings import extraction

        return extraction.spent(audit)

    def check_budget(self, audit: Audit) -> None:
        for one in audit.document.models:
            if one.sort == SERVED and one.price_per_million_tokens is None:
                raise UserError(
                    f"A budget needs the price of {one.label}. Create the audit with --price, or "
                    "price_per_million_tokens in its document; or give no budget."
                )

    def has_results(self, audit: Audit) -> bool:
        # Vectors from a file cost nothing, and may be stored before it proves to be the wrong one.
        costly = [one.label for one in audit.document.models if one.sort != STATIC]
        kept = Q(scored=True) | Q(label__in=costly, embeddings__isnull=False)
        return audit.spaces.filter(kept).exists()

    def standing(self, audit: Audit) -> Standing:
        spaces = list(audit.spaces.all())
        done, total = sum(space.scored for space in spaces), len(audit.document.models)
        lines = [f"Models scored: {done} of {total}."]
        if billed := sum(space.billed_tokens for space in spaces):
            lines.append(f"Tokens billed: {billed:,}.")
        return Standing(done, total, lines)


def _served(name: str) -> dict[str, str]:
    server, _, model = name.partition(":")
    if not (server and model):
        raise UserError(
            f"'{name}' must be a server's name, a colon and a model's name, as in lab:MODEL."
        )
    return {"server": server, "model": model}


KIND = Embeddings()
