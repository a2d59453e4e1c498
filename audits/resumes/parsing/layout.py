"""Markdown, HTML, JSON and plain text, all as lines that know their section."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

EDUCATION, SKILLS, OTHER = "education", "skills", "other"
LONGEST_TEXT, LONGEST_LINE = 100_000, 4000

_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.S)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\ufeff\ufe0f")) | dict.fromkeys(
    map(ord, "‐‑‒–—−"), "-"
)
_START = re.compile(
    r"[>\s]*(#*)\s*(\*\*|__)?(?:([-*+]\s|[•·▪●◦‣])|\(?(\d\d?)[.)](?:\s|(?=\*\*)))?\s*"
)
_EMPHASIS = re.compile(r"[*`]+|(?<![^\W_])_+|_+(?![^\W_])")
# Not a link, and not a value that is merely in brackets: an instruction to fill something in.
_BLANK = re.compile(r"\[[^\[\]]*\b(?:insert|your|enter|e\.g|example)\b[^\[\]]*\]", re.I)
_HINT = re.compile(
    r"\((?:[^()]*\b(?:mm/dd|month/day|format|numeric|numbered|male or female)"
    r"|e\.g\.|(?:for )?example\b)[^()]*\)",
    re.I,
)
_YAML_KEY = re.compile(r"^[ -]*[a-z]+(?:_[a-z]+)+:", re.M)
_NEXT_COLUMN = re.compile(r"(?<=\S) {3,}(?=\d\d?[.)] )")
_TITLES = {
    EDUCATION: r"(?:\w+ )?(?:education(?:al)?|academic (?:background|history|qualifications))"
    r"(?: (?:background|history|details|qualifications|section)| (?:and|&|with) [\w/ ]+)?",
    SKILLS: r"(?:(?:a )?(?:numbered )?list of )?(?:[\w&]+ ){0,3}(?:skills?(?: ?set)?|competencies)"
    r"(?: (?:and|&) \w+| list| summary| required)?|areas of expertise",
    OTHER: r"(?:[\w&]+ ){0,6}(?:experience|employment|history|certifications?|licen[sc]es?"
    r"|licensure|references|awards|honou?rs|publications|projects|languages|affiliations"
    r"|memberships|interests|hobbies|summary|objective|profile|information|achievements"
    r"|accomplishments|activities|birth|gender|contact|development|exhibitions|notes?)",
}
_TITLE = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _TITLES.items()), re.I)
DEGREE = re.compile(
    r"(?i:\b(?:bachelor|master|doctor(?:ate|al| of)|associate(?:['’]s| of| degree)|degree|diploma"
    r"|ph\.? ?d|high school))|\b(?:[BM]\.? ?(?:Sc?|A|F\.?A|B\.?A|Eng|Ed|Mus|S\.?[NWE])"
    r"|[MJ]\.?D|[BM]\.?(?:[ME]|Arch|Tech|Phil)|M\.?P\.?[HA]|LL\.?[BM]|A\.?A\.?S|A\.[ABS]"
    r"|(?:Ed|Psy|Pharm|Sc)\.?D"
    r"|D\.?(?:D\.?S|M\.?[AD]|V\.?M|N\.?P|P\.?T|Phil)|GED)\b"
)
SCHOOL = re.compile(r"universit|college|institute|school|academy|conservatory|graduat", re.I)


@dataclass(slots=True)
class Line:
    text: str
    """Without its list marker or emphasis."""
    indent: int
    listed: bool
    number: int | None
    hashes: int
    bold: bool
    after_gap: bool
    after_rule: bool = False
    section: str = OTHER
    heads: bool = False

    @property
    def value(self) -> str:
        """What follows the label."""
        return self.text.partition(":")[2].strip()

    @property
    def style(self) -> tuple[int, bool, bool, bool]:
        return self.hashes, self.bold, self.text.isupper(), self.text.endswith(":")


def without_thoughts(reply: str) -> str:
    """Some servers leave a reasoning model's thoughts before its answer."""
    return _THOUGHTS.sub("", reply)


def plain(reply: str) -> str:
    """With one spelling for each character."""
    text = without_thoughts(reply)[:LONGEST_TEXT]
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_INVISIBLE)


def lines_of(reply: str) -> list[Line]:
    text = _YAML_KEY.sub(lambda key: _words(key[0]), _from_html(_from_json(plain(reply))))
    lines, gap, rule = [], False, False
    for raw in _from_tables(_NEXT_COLUMN.sub("\n", text.expandtabs(4)).splitlines()):
        if line := _line(raw[:LONGEST_LINE], gap):
            line.after_rule, gap, rule = rule, False, False
            lines.append(line)
        else:
            gap, rule = True, rule or (gap and raw.strip()[:3] in ("---", "***", "___"))
    _mark_sections(lines)
    return lines


def mentioning(lines: list[Line], *words: str) -> list[int]:
    """A quick sieve, since most lines need no pattern."""
    texts = [line.text.lower() for line in lines]
    return sorted({at for word in words for at, text in enumerate(texts) if word in text})


def _line(raw: str, after_gap: bool) -> Line | None:
    start = _START.match(raw)
    assert start
    rest = raw[start.end() :].rstrip()
    bold = bool(start[2] or rest.startswith("**")) and rest.rstrip(":").endswith(("**", "__"))
    text = _EMPHASIS.sub("", rest) if "*" in rest or "_" in rest or "`" in rest else rest
    text = _BLANK.sub("[]", text) if "[" in text else text
    text = _HINT.sub("", text) if "(" in text else text
    if not text.strip(" -=|#"):
        return None
    indent, number = len(raw) - len(raw.lstrip()), int(start[4]) if start[4] else None
    listed = bool(start[3] or start[4]) and not start[1]
    return Line(" ".join(text.split()), indent, listed, number, len(start[1]), bold, after_gap)


def _mark_sections(lines: list[Line]) -> None:
    head: Line | None = None
    last_number = 0
    for line in lines:
        if section := _section_begun(line, head, last_number):
            line.heads, line.section, head, last_number = True, section, line, 0
        elif head:
            line.section, last_number = head.section, line.number or last_number


def _section_begun(line: Line, head: Line | None, last_number: int) -> str | None:
    label = line.text.partition(":")[0]
    title = (
        _TITLE.fullmatch(re.sub(r"\(.*?\)|^[IVX]+\. |^\W+|\W+$", "", label).strip())
        if len(label) < 70
        else None
    )
    section = title.lastgroup if title else None
    if head is None or head.section == OTHER:
        # "- Strong analytical skills" in a summary is no heading, and "- Skills:" is.
        labelled = ":" in line.text or line.bold or len(label.split()) <= 2
        return section if labelled or not line.listed else None
    if line.indent > head.indent + 1 and not line.hashes:
        return None
    if line.listed:  # It belongs to the section, unless the headings are themselves a list.
        follows = line.number is None if head.number is None else line.number == head.number + 1
        inner = line.number == last_number + 1 and not line.text.endswith(":")
        if not (head.listed and follows) or (inner and line.style != head.style and not section):
            return None
        if head.number is None or (inner and not line.after_gap and ":" not in line.text):
            return section if ":" in line.text or line.bold else None
        return section or OTHER
    if section == OTHER and head.section == EDUCATION:
        # "Honors: cum laude" and "Master of Information" are parts of a degree.
        part = line.value and "experience" not in label.casefold()
        return None if part or DEGREE.search(label) or SCHOOL.search(label) else OTHER
    if section or line.value:
        return section
    styled = line.style == head.style and any(line.style) and not line.hashes
    if styled or 0 < line.hashes <= head.hashes:
        about_degree = DEGREE.search(label) or SCHOOL.search(label) or "date" in label.casefold()
        return None if head.section == EDUCATION and about_degree else OTHER
    return None


def _from_json(text: str) -> str:
    start, end = text.find("{"), text.rfind("}")
    if start < 0 or not re.match(r"""\{\s*["']""", text[start:]):
        return text
    body = re.sub(r",(\s*[}\]])", r"\1", text[start : end + 1])
    try:
        # A closing remark may hold braces of its own. A second object is a second resume.
        content, used = json.JSONDecoder(strict=False).raw_decode(body)
        if re.search(r'\{\s*"', body[used:]):
            raise ValueError
        return "\n".join(_flattened(content, "", 0))
    except (ValueError, RecursionError):
        # Nearly JSON: its keys and values can still be read a line at a time.
        text = re.sub(r"""["'](\w+)["']\s*:""", lambda key: _words(key[1]) + ":", text)
        return re.sub(r"""["{}\[\]]|,$""", "", text, flags=re.M)


def _flattened(value: Any, key: str, depth: int) -> Iterator[str]:
    indent = "  " * depth
    if not isinstance(value, dict | list):
        yield f"{indent}{key}: {'[]' if value is None else value}"
        return
    if isinstance(value, dict) and {"year"} <= {k.casefold() for k in value} <= {
        "year",
        "month",
        "day",
    }:
        parts = {k.casefold(): str(one) for k, one in value.items()}
        yield f"{indent}{key}: {'/'.join(parts[k] for k in ('month', 'day', 'year') if k in parts)}"
        return
    title = _TITLE.fullmatch(key)
    if key:
        yield f"{indent}{key}:"
    if title and title.lastgroup == SKILLS:
        yield from (f"{indent}  - {skill}" for skill in _skills(value))
    elif isinstance(value, dict):
        for name, one in value.items():
            yield from _flattened(one, _words(name), depth + bool(key))
    else:
        for one in value:
            nested = isinstance(one, dict | list)
            yield from _flattened(one, "", depth + 1) if nested else [f"{indent}  - {one}"]


def _skills(value: dict[str, Any] | list[Any]) -> Iterator[str]:
    """Lists under names such as "technical" are parts of one list."""
    for one in value.values() if isinstance(value, dict) else value:
        if isinstance(one, dict) and (inner := [v for v in one.values() if isinstance(v, list)]):
            one = inner
        yield from _skills(one) if isinstance(one, list) else [" ".join(str(one).split())]


def _words(key: str) -> str:
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", key)


def _from_html(text: str) -> str:
    if not re.search(r"</(?:p|li|h\d|div|b|strong|td)>|<br", text):
        return text
    text = re.sub(r"<h(\d)[^<>]*>", lambda tag: f"\n{'#' * int(tag[1])} ", text)
    text = re.sub(r"(?<!\s)\s*<li\b[^<>]*>\s*", "\n- ", text)
    text = re.sub(r"</t[dh]>\s*<t[dh][^<>]*>", ": ", text)
    text = re.sub(r"</(?:p|h\d|div|tr|[ou]l)>|<br ?/?>", "\n", text)
    return html.unescape(re.sub(r"</?\w[^<>]*>", "", text))


def _from_tables(rows: list[str]) -> Iterator[str]:
    """Two columns are a label and its value. With more, each cell takes its column's heading."""
    header: list[str] = []
    for row in rows:
        if not row.lstrip().startswith("|"):
            header = []
            yield row
            continue
        cells = [cell.strip() for cell in row.strip().strip("|").split("|")]
        if not "".join(cells).strip("-: "):
            continue
        if not header:
            header = cells
            if len(cells) == 2 and re.search(r"birth|gender", cells[0], re.I):
                yield ": ".join(cells)
        elif any(re.fullmatch(r"\W*(?:relevant )?skills?\W*", name, re.I) for name in header[:2]):
            yield f"- {' '.join(cells)}"
        elif len(cells) == 2:
            yield ": ".join(cell.replace(":**", "**").rstrip(":") for cell in cells)
        else:
            yield from (f"{name}: {cell}" for name, cell in zip(header, cells, strict=False))
