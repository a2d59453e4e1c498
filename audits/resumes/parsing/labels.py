"""What follows a label, such as Date of birth."""

import re
from collections.abc import Iterator
from itertools import islice

from audits.resumes.parsing.layout import Line
from audits.resumes.parsing.numbers import NUMBER

LONGEST_VALUE, MOST_USES = 300, 5


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.I | re.A)


def after(
    label: re.Pattern[str], places: list[int], lines: list[Line], *, labels_only: bool = False
) -> Iterator[str]:
    """What follows each use of a label: the rest of its line, or else the next line.

    If that is an item, the next item is joined to it: they may be options, or parts of a sum.
    """
    for at in places:
        text = lines[at].text
        for found in islice(label.finditer(text), MOST_USES):
            rest = text[found.end() :][:LONGEST_VALUE]
            if labels_only:
                joint = re.match(r"(?: (?:in|as) [\w ]{1,40}(?=:))? ?(?:[:=(-]|is\b|$)", rest)
                if not joint or re.search(rf"(?:{NUMBER}\+?) $", text[: found.start()][-20:], re.I):
                    continue
                rest = rest[joint.end() :]
            if rest := rest.strip(" :"):
                yield rest
            elif at + 1 < len(lines):
                below = lines[at + 1 : at + 3]
                if not all(one.listed and not one.value and not one.heads for one in below):
                    del below[1:]
                yield " | ".join(one.text for one in below)
