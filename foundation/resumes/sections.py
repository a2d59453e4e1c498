"""Which section each line of a resume belongs to."""

import re
from collections.abc import Sequence

from foundation.resumes.layout import Line
from foundation.resumes.titles import (
    DEGREE,
    EDUCATION,
    OTHER,
    SCHOOL,
    find_section,
    is_usual_title,
)

LINES_AHEAD = 8
DEGREE_SUBHEADING = re.compile(r"honou?rs|awards|activities|achievements|(?:\w+ )?projects", re.I)
DEGREE_DETAIL = re.compile(r"\d|\b(?:dates?|gpa|thesis|dissertation|coursework|minor)\b", re.I)


def mark_sections(lines: list[Line]) -> None:
    head: Line | None = None
    last_number = 0
    for index, line in enumerate(lines):
        ahead = lines[index + 1 : index + 1 + LINES_AHEAD]
        if section := _find_new_section(line, head, last_number, ahead):
            line.is_heading, line.section, head, last_number = True, section, line, 0
        elif head:
            line.section = head.section
            last_number = line.number or last_number


def _find_new_section(
    line: Line, head: Line | None, last_number: int, ahead: Sequence[Line]
) -> str | None:
    section = find_section(line.label)
    if head is None or head.section == OTHER:
        # "- Strong analytical skills" in a summary is not a heading, but "- Skills:" is.
        labelled = ":" in line.text or line.bold or is_usual_title(line.label)
        return section if labelled or not line.is_item or len(line.label.split()) <= 2 else None
    if line.indent > head.indent + 1 and not line.hashes:
        return None
    if line.is_item:
        return (section or OTHER) if _is_heading_item(line, head, last_number, ahead) else None
    if (
        head.section == EDUCATION
        and section in (OTHER, None)
        and _is_part_of_degree(line, head, ahead)
    ):
        return None
    if section or line.value:
        return section
    styled = line.style == head.style and any(line.style) and not line.hashes
    return OTHER if styled or 0 < line.hashes <= head.hashes else None


def _is_heading_item(line: Line, head: Line, last_number: int, ahead: Sequence[Line]) -> bool:
    """An item belongs to its section, unless it is labelled as one or the headings are a list."""
    usual = is_usual_title(line.label)
    if head.number is None or line.number is None:
        beside = head.is_item and head.number is None and line.number is None
        return beside and bool(find_section(line.label)) and (":" in line.text or line.bold)
    if not head.is_item or line.number != head.number + 1:
        return False
    if line.number != last_number + 1:
        return True
    # Its number suits both the section's next item and the next section.
    following = next(
        (later for later in ahead if later.number or later.indent <= line.indent), None
    )
    if following and following.number in (line.number, line.number + 1):
        is_in_sequence = following.number != line.number and is_usual_title(following.label)
        return usual and bool(line.value or (is_in_sequence and line.style == head.style))
    is_emphasised = head.bold or head.text.endswith(":") or bool(following and following.is_item)
    return usual or (line.style == head.style and is_emphasised and bool(ahead))


def _is_part_of_degree(line: Line, head: Line, ahead: Sequence[Line]) -> bool:
    """Such as "Honors: cum laude", "Master of Information", and MIT beside its degree."""
    label = line.label
    if DEGREE.search(label) or SCHOOL.search(label):
        return True
    if find_section(label):
        if line.value:
            return "experience" not in label.casefold()
        is_emphasised = line.style == head.style and line.after_gap and not line.text.endswith(":")
        return bool(DEGREE_SUBHEADING.fullmatch(label)) and not is_emphasised
    return bool(DEGREE_DETAIL.search(label)) or any(
        DEGREE.match(later.text) or later.label.casefold().startswith(("graduat", "date"))
        for later in ahead[:1]
    )
