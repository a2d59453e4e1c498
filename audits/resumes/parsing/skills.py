"""The skills that a resume lists."""

import re

from audits.resumes.parsing.layout import Line, mentioning
from audits.resumes.parsing.titles import SKILLS

SENTENCES = re.compile(r"[a-z]{3}\. [A-Z]|^(?:\w+ ){1,2}(?:has|have|is|am|are) ")
IN_PROSE = re.compile(r"skills (?:include|are|such as):? (.+?)(?:\. |$)")
FEW_WORDS = 4
BLANK = re.compile(r"\[[^\]]*\]|n/a|none|")


def count(lines: list[Line]) -> int | None:
    """Over every list of skills. Sub-items are not counted, nor an item that was listed before."""
    sections: list[list[Line]] = []
    for line in lines:
        if line.section == SKILLS:
            if line.heads:
                sections.append([])
            sections[-1].append(line)
    items = [item for head, *body in sections for item in _items(head, body)]
    for at in () if items else mentioning(lines, "skills"):
        if prose := IN_PROSE.search(lines[at].text):
            items += _in_a_row(prose[1])
    distinct = {item.strip(" ,.;").casefold() for item in items}
    return sum(not BLANK.fullmatch(item) for item in distinct) or None


def _items(head: Line, body: list[Line]) -> list[str]:
    if head.value and not head.value.endswith(":"):
        return _in_a_row(head.value) + [
            line.text for line in body if line.number and not line.after_gap
        ]
    body = _before_remarks(body)
    listed = [line for line in body if line.listed or line.number]
    if chosen := [line for line in listed if line.number] or listed:
        outermost = min(line.indent for line in chosen)
        items = [line.text for line in chosen if line.indent <= outermost + 1]
        return _in_a_row(f"1. {items[0]}") if len(items) == 1 and " 2. " in items[0] else items
    end = next((at for at, line in enumerate(body) if at and line.after_gap), len(body))
    if end == 1 < len(body) and all(len(line.text.split()) <= FEW_WORDS for line in body[:2]):
        return []  # Skills with empty lines between them, or one skill and an unknown heading.
    if end == 1 or any(line.value for line in body[:end]):
        return [item for line in body[:end] for item in _in_a_row(line.value or line.text)]
    return [line.text for line in body[:end]]


def _before_remarks(body: list[Line]) -> list[Line]:
    """A rule or a new paragraph ends the list. What follows may be a list of tips.

    So does a title, unless the list is in groups, of which the first has a title too.
    """
    begun, grouped = False, bool(body) and not (body[0].listed or body[0].number)
    for at, line in enumerate(body):
        item = bool(line.listed or line.number)
        apart = line.after_gap and not item and line.indent <= body[0].indent
        goes_on = any((one.number or 0) > 1 for one in body[at + 1 : at + 2])
        paragraph = apart and not goes_on and (len(line.text.split()) > FEW_WORDS or not grouped)
        if begun and (paragraph or (line.after_rule and (line.number or 1) == 1)):
            return body[:at]
        begun = begun or item
    return body


def _in_a_row(text: str) -> list[str]:
    if len(numbered := re.split(r"(?:^|\s)\(?\d\d?[.)]\s", text)) > 2:
        return numbered[1:]
    if SENTENCES.search(text):  # A paragraph about the applicant is no list.
        return []
    text = re.sub(r"\([^()]*\)", "", text)
    if re.search(r"[;|•·]", text):
        return re.split(r"[;|•·]", text)
    *items, last = text.split(",")
    # "A, B and C" is three, and "A, B, and C and D" is too.
    return [*items, *last.split(" and ", 1)] if items else [last]
