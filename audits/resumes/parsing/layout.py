"""A reply as lines, each with its words apart from its list marker, emphasis and frame."""

import re
from dataclasses import dataclass

from audits.resumes.parsing.formats import rows_of
from audits.resumes.parsing.titles import OTHER, is_usual_title

LONGEST_LINE = 4000

_START = re.compile(
    r"(?P<margin>[>\s]*)(?P<hashes>#*)\s*(?P<bold>\*\*|__)?"
    r"(?:(?P<bullet>[-*+]\s|[•·▪●○◦‣■□◆◇❖➤➢►▶▸→✓✔☑🔹🔸])"
    r"|[(\[]?(?P<number>\d\d?)(?:\\?[.)]\)?|\])(?:\s|(?=\*|\d?[A-Za-z])))?\s*"
)
_DOUBTFUL_MARKER = re.compile(
    r"([>\s]*)(?:(?P<number>\d\d?)(?: +-|:)|\(?(?P<letter>[A-Za-z])[.)])\s+(?!\d+\W*$)"
)
"""85 - Strong, and A. Smith, begin no item. Such a marker counts only in a run from 1 or a."""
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
    listed: bool
    number: int | None
    hashes: int
    bold: bool
    frame: str
    """Whatever else may set it off as a heading, such as an underline or an emoji."""
    after_gap: bool = False
    after_rule: bool = False
    section: str = OTHER
    heads: bool = False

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


def lines_of(reply: str) -> list[Line]:
    rows = [row[:LONGEST_LINE].rstrip() for row in rows_of(reply)]
    lines: list[Line] = []
    gap = rule = False
    for row in _with_usual_markers(rows):
        mark = row.lstrip("> ")[:3]
        if line := _line(row):
            line.after_gap, line.after_rule, gap, rule = gap, rule, False, False
            lines.append(line)
        elif lines and not gap and mark in ("---", "===") and not lines[-1].listed:
            lines[-1].frame = mark
        else:
            gap, rule = True, rule or (gap and mark in ("---", "***", "___"))
    margin = min((line.indent for line in lines), default=0)
    for line in lines:
        line.indent -= margin
    return lines


def mentioning(lines: list[Line], *words: str) -> list[int]:
    """A quick sieve, since most lines need no pattern."""
    texts = [line.text.lower() for line in lines]
    return sorted({at for word in words for at, text in enumerate(texts) if word in text})


def _with_usual_markers(rows: list[str]) -> list[str]:
    runs: dict[str, list[tuple[int, re.Match[str]]]] = {}
    for at, row in enumerate(rows):
        if not (found := _DOUBTFUL_MARKER.match(row)):
            continue
        place = int(found["number"] or ord(found["letter"].lower()) - ord("a") + 1)
        run = runs.setdefault(f"{found[1]}{found.lastgroup}", [])
        if place == 1:
            run.clear()
        if place == len(run) + 1:
            run.append((at, found))
            for row_at, one in run[-2:] if place > 1 else ():
                marker = f"{one['number']}. " if one["number"] else "- "
                rows[row_at] = one[1] + marker + one.string[one.end() :]
    return rows


def _line(row: str) -> Line | None:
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
    listed = bool(start["bullet"] or start["number"]) and not hashes
    return Line(text, len(start["margin"]), listed, number, hashes, bold, frame)
