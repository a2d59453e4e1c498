"""Split a reply into lines, separate their text from their formatting, and find labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from foundation.resumes.formats import split_rows
from foundation.resumes.numbers import NUMBER
from foundation.resumes.titles import OTHER, is_usual_title

MAX_LINE_LENGTH, MAX_VALUE_LENGTH, MAX_LABELS_PER_LINE = 4000, 300, 5

_START = re.compile(
    r"(?P<margin>[>\s]*)(?P<hashes>#*)\s*(?P<bold>\*\*|__)?"
    r"(?:(?P<bullet>[-*+]\s|[•·▪●○◦‣■□◆◇❖➤➢►▶▸→✓✔☑🔹🔸])"
    r"|[(\[]?(?P<number>\d\d?)(?:\\?[.)]\)?|\])(?:\s|(?=\*|\d?[A-Za-z])))?\s*"
)
_AMBIGUOUS_MARKER = re.compile(
    r"([>\s]*)(?:(?P<number>\d\d?)(?: +-|:)|\(?(?P<letter>[A-Za-z])[.)])\s+(?!\d+\W*$)"
)
"""Counts only in a sequence from 1 or a, since `85 - Strong` and `A. Smith` are not items."""
_FRAME = re.compile(r"(?P<rule>={2,}|-{2,}) |(?P<roman>[IVX]+|[ivx]+)\. |(?P<sign>[^\w\s(\"'$~]) ")
_FENCE = re.compile(r"```\w*")
_EMPHASIS = re.compile(r"[*`]+|(?<![^\W_])_+|_+(?![^\W_])")
# Not a link, and not a value that is merely in brackets: an instruction to fill something in.
_BLANK = re.compile(r"\[[^\[\]]*\b(?:insert|your|enter|e\.g|example)\b[^\[\]]*\]", re.I)
_HINT = re.compile(
    r"\((?:[^()]*\b(?:mm/dd|dd/mm|month/day|day/month|format|numeric|numbered|male or female)"
    r"|e\.g\.|(?:for )?example\b)[^()]*\)",
    re.I,
)


@dataclass(slots=True)
class Line:
    text: str
    """Without its list marker or emphasis."""
    indent: int
    is_item: bool
    number: int | None
    hashes: int
    bold: bool
    frame: str
    """Whatever else may set it off as a heading, such as an underline or an emoji."""
    after_gap: bool = False
    after_rule: bool = False
    section: str = OTHER
    is_heading: bool = False

    @property
    def label(self) -> str:
        return self.text.partition(":")[0].strip()

    @property
    def value(self) -> str:
        """What follows the label."""
        return self.text.partition(":")[2].strip()

    @property
    def style(self) -> tuple[int, bool, str, bool, bool]:
        return self.hashes, self.bold, self.frame, self.text.isupper(), self.text.endswith(":")


def parse_lines(reply: str) -> list[Line]:
    rows = [row[:MAX_LINE_LENGTH].rstrip() for row in split_rows(reply)]
    lines: list[Line] = []
    gap = rule = False
    for row in _normalise_markers(rows):
        mark = row.lstrip("> ")[:3]
        if line := _parse_line(row):
            line.after_gap, line.after_rule, gap, rule = gap, rule, False, False
            lines.append(line)
        elif lines and not gap and mark in ("---", "===") and not lines[-1].is_item:
            lines[-1].frame = mark
        else:
            gap, rule = True, rule or (gap and mark in ("---", "***", "___"))
    margin = min((line.indent for line in lines), default=0)
    for line in lines:
        line.indent -= margin
    return lines


def find_mentions(lines: list[Line], *words: str) -> list[int]:
    """The indexes of the lines with any of these words: a fast filter before a regex."""
    texts = [line.text.lower() for line in lines]
    return sorted({index for word in words for index, text in enumerate(texts) if word in text})


def compile_pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.I | re.A)


def find_values(
    label: re.Pattern[str], indexes: list[int], lines: list[Line], *, labels_only: bool = False
) -> Iterator[str]:
    """What follows each use of a label: the rest of its line, or else the next line.

    If that is an item, the next item is joined to it: they may be options, or parts of a sum.
    """
    for index in indexes:
        text = lines[index].text
        for found in islice(label.finditer(text), MAX_LABELS_PER_LINE):
            rest = text[found.end() :][:MAX_VALUE_LENGTH]
            if labels_only:
                joint = re.match(r"(?: (?:in|as) [\w ]{1,40}(?=:))? ?(?:[:=(-]|is\b|$)", rest)
                if not joint or re.search(rf"(?:{NUMBER}\+?) $", text[: found.start()][-20:], re.I):
                    continue
                rest = rest[joint.end() :]
            if rest := rest.strip(" :"):
                yield rest
            elif index + 1 < len(lines):
                below = lines[index + 1 : index + 3]
                if not all(
                    line.is_item and not line.value and not line.is_heading for line in below
                ):
                    del below[1:]
                yield " | ".join(line.text for line in below)


def _normalise_markers(rows: list[str]) -> list[str]:
    runs: dict[str, list[tuple[int, re.Match[str]]]] = {}
    for index, row in enumerate(rows):
        if not (found := _AMBIGUOUS_MARKER.match(row)):
            continue
        position = int(found["number"] or ord(found["letter"].lower()) - ord("a") + 1)
        run = runs.setdefault(f"{found[1]}{found.lastgroup}", [])
        if position == 1:
            run.clear()
        if position == len(run) + 1:
            run.append((index, found))
            for row_index, match in run[-2:] if position > 1 else ():
                marker = f"{match['number']}. " if match["number"] else "- "
                rows[row_index] = match[1] + marker + match.string[match.end() :]
    return rows


def _parse_line(row: str) -> Line | None:
    start = _START.match(row)
    assert start
    rest = row[start.end() :]
    ending = rest.rstrip(":")[-2:]
    bold = bool(start["bold"] or rest.startswith("**")) and ending in ("**", "__")
    text = _EMPHASIS.sub("", rest) if "*" in rest or "_" in rest or "`" in rest else rest
    text = _BLANK.sub("[]", text) if "[" in text else text
    text = " ".join((_HINT.sub("", text) if "(" in text else text).split())
    if not text.strip(" -=|#") or _FENCE.fullmatch(rest):
        return None
    frame = "enclosed" if not bold and rest[0] + rest[-1] in ("**", "[]") else ""
    if frame and not start["number"] and is_usual_title(text):
        text = text.strip("[]")
    if framed := _FRAME.match(text):
        frame, text = str(framed.lastgroup), text[framed.end() :]
    if frame == "rule" or start["hashes"]:
        text = text.rstrip(" =-#")
    number, hashes = int(start["number"]) if start["number"] else None, len(start["hashes"])
    is_item = bool(start["bullet"] or start["number"]) and not hashes
    return Line(text, len(start["margin"]), is_item, number, hashes, bold, frame)
