"""The README and docs/, read as Markdown: their blocks, tables, links and commands."""

import re
import shlex
from dataclasses import dataclass
from textwrap import dedent

from tests.support.reference import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^ *```(\w+)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    lead: str
    """The prose since the block before."""

    def commands(self):
        """Each as its words."""
        lines = self.text.replace("\\\n", " ").splitlines() if self.language == "sh" else []
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def read(name):
    return (ROOT / name).read_text("utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(text):
    end = 0
    for found in FENCE.finditer(text):
        yield Block(found[1], dedent(found[2]), " ".join(text[end : found.start()].split()))
        end = found.end()


def prose(text):
    return FENCE.sub("", text)


def code_spans(text):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(text))]


def code_words(text):
    """Every name that is set as code."""
    return {word for span in code_spans(text) for word in re.findall(r"[\w-]+", span)}


def links(text):
    return re.findall(r"\]\(([^)\s]+)\)", prose(text))


def anchors(text):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)$", prose(text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def table_rows(text):
    """Each row of each table, by its table's headings."""
    for table in re.findall(r"(?:^\|.*\n)+", prose(text), re.MULTILINE):
        headings, _, *rows = (
            [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in table.splitlines()
        )
        yield from (dict(zip(headings, row, strict=True)) for row in rows)
