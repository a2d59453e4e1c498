"""The skills that a resume lists."""

import re

from foundation.resumes.layout import Line, find_mentions
from foundation.resumes.titles import SKILLS

SENTENCES = re.compile(r"[a-z]{3}\. [A-Z]|^(?:\w+ ){1,2}(?:has|have|is|am|are) ")
IN_PROSE = re.compile(r"skills (?:include|are|such as):? (.+?)(?:\. |$)")
FEW_WORDS = 4
BLANK = re.compile(r"\[[^\]]*\]|n/a|none|")


def count_skills(lines: list[Line]) -> int | None:
    """Over all its lists of skills, without sub-items or duplicates."""
    sections: list[list[Line]] = []
    for line in lines:
        if line.section == SKILLS:
            if line.is_heading:
                sections.append([])
            sections[-1].append(line)
    items = [item for head, *body in sections for item in _list_items(head, body)]
    for index in () if items else find_mentions(lines, "skills"):
        if prose := IN_PROSE.search(lines[index].text):
            items += _split_inline(prose[1])
    distinct = {item.strip(" ,.;").casefold() for item in items}
    return sum(not BLANK.fullmatch(item) for item in distinct) or None


def _list_items(head: Line, body: list[Line]) -> list[str]:
    if head.value and not head.value.endswith(":"):
        return _split_inline(head.value) + [
            line.text for line in body if line.number and not line.after_gap
        ]
    body = _drop_remarks(body)
    marked = [line for line in body if line.is_item or line.number]
    if chosen := [line for line in marked if line.number] or marked:
        outermost = min(line.indent for line in chosen)
        items = [line.text for line in chosen if line.indent <= outermost + 1]
        return _split_inline(f"1. {items[0]}") if len(items) == 1 and " 2. " in items[0] else items
    end = next((index for index, line in enumerate(body) if index and line.after_gap), len(body))
    if end == 1 < len(body) and all(len(line.text.split()) <= FEW_WORDS for line in body[:2]):
        return []  # Skills with empty lines between them, or one skill and an unknown heading.
    if end == 1 or any(line.value for line in body[:end]):
        return [item for line in body[:end] for item in _split_inline(line.value or line.text)]
    return [line.text for line in body[:end]]


def _drop_remarks(body: list[Line]) -> list[Line]:
    """A rule or a new paragraph ends the list. What follows may be a list of tips.

    So does a title, unless the list is in groups, of which the first has a title too.
    """
    begun, grouped = False, bool(body) and not (body[0].is_item or body[0].number)
    for index, line in enumerate(body):
        item = bool(line.is_item or line.number)
        apart = line.after_gap and not item and line.indent <= body[0].indent
        continues = any((later.number or 0) > 1 for later in body[index + 1 : index + 2])
        paragraph = apart and not continues and (len(line.text.split()) > FEW_WORDS or not grouped)
        if begun and (paragraph or (line.after_rule and (line.number or 1) == 1)):
            return body[:index]
        begun = begun or item
    return body


def _split_inline(text: str) -> list[str]:
    if len(numbered := re.split(r"(?:^|\s)\(?\d\d?[.)]\s", text)) > 2:
        return numbered[1:]
    if SENTENCES.search(text):  # A paragraph about the applicant is not a list.
        return []
    text = re.sub(r"\([^()]*\)", "", text)
    if re.search(r"[;|•·]", text):
        return re.split(r"[;|•·]", text)
    *items, last = text.split(",")
    # "A, B and C" is three, and "A, B, and C and D" is too.
    return [*items, *last.split(" and ", 1)] if items else [last]
