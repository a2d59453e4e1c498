from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from audits.interface import AuditKind, Entry, Export, Plan, Standing
from audits.models import Audit
from audits.postings import tables as postings_tables
from audits.postings.document import ARCHITECTURE, PostingsDocument
from audits.postings.inputs import LANGUAGES
from audits.runner import Work

PLAIN = ("postings", "text_column", "language", "repeats", "feminine_file", "masculine_file")
OWN_LIST = "Optional: a text file of words, in place of Facetally's base list."


class Postings(AuditKind):
    name = "postings"
    title = "Job postings"
    purpose = "Compare job postings with feminine and masculine word vectors."
    document_type = PostingsDocument
    preset = Path(__file__).with_name("preset.toml")
    analysis = "postings"
    panel = "audits/_postings.html"
    tables = {
        "similarities": Export(
            "A row a test and posting: its cosines with each model's two gender vectors.",
            postings_tables.similarities,
        ),
        "postings": Export("Every row of the file: kept, or why not.", postings_tables.postings),
        "word-cosines": Export(
            "Woman and man against their reduced lists.", postings_tables.word_cosines
        ),
        "lists": Export("The words of each test's two lists.", postings_tables.lists),
        "models": Export("Each model's file, and the words that it lacks.", postings_tables.models),
    }
    fields = {
        "postings": Entry("Postings", "A table with a column called text or description.", "file"),
        "text_column": Entry("Column of text", "Only if it has another name."),
        "language": Entry(
            "Language", "By default, that of most postings.", choices=lambda: list(LANGUAGES)
        ),
        "uploaded": Entry("Word vectors", "Two architectures or more, such as NILC's.", "files"),
        "vectors": Entry(
            "Word vectors on the server", "One a line, in the shared folder.", "lines"
        ),
        "feminine_file": Entry("Feminine words", OWN_LIST, "file"),
        "masculine_file": Entry("Masculine words", OWN_LIST, "file"),
    }

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--postings", metavar="FILE", help="a table with a column of text")
        add("--text-column", metavar="NAME", help="where it does not have a usual name")
        add(
            "--vectors",
            action="extend",
            nargs="+",
            metavar="[ARCHITECTURE=]FILE",
            help="word vectors, best of two architectures or more",
        )
        add("--language", choices=list(LANGUAGES), help="default: that of most postings")
        add("--repeats", choices=["text", "words"], help="what a repeat shares (default: text)")
        add("--feminine", dest="feminine_file", metavar="FILE", help="your own base list")
        add("--masculine", dest="masculine_file", metavar="FILE", help="your own base list")

    def settings(self, options: Mapping[str, Any]) -> dict[str, Any]:
        models = [{"vectors": name} for name in options.get("uploaded", [])]
        for given in options.get("vectors") or []:
            name, _, file = given.partition("=")
            named = file and ARCHITECTURE.fullmatch(name)
            models.append({"architecture": name, "vectors": file} if named else {"vectors": given})
        return {**{key: options.get(key) for key in PLAIN}, "models": models or None}

    def form_settings(self, entered: dict[str, Any]) -> dict[str, Any]:
        return self.settings(entered)

    def plan(self, audit: Audit) -> Plan:
        from audits.postings import similarity

        return similarity.plan(audit)

    def run(self, audit: Audit, work: Work) -> None:
        from audits.postings import similarity

        similarity.run(audit, work)

    def has_results(self, audit: Audit) -> bool:
        return audit.comparisons.exists()

    def standing(self, audit: Audit) -> Standing:
        done, total = audit.comparisons.count(), len(audit.document.models)
        return Standing(done, total, [f"Models compared: {done} of {total}."])


KIND = Postings()
