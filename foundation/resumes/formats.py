"""Convert a reply to plain text, from JSON, YAML, HTML or a Markdown table."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from foundation.resumes.titles import SKILLS, find_section

MAX_TEXT_LENGTH = 100_000

# A chat template may have written the opening tag, so the reply may lack it.
_REASONING = re.compile(r"\A.*?</think(?:ing)?>", re.S)
_REPLACEMENTS = {
    **dict.fromkeys(map(ord, "\u200b\u200c\u200d\ufeff\ufe0f")),
    **dict.fromkeys(map(ord, "‐‑‒–—−"), "-"),
}
_HALF = re.compile(r"(?<=\d)(?:\s?½|[^\S\n\r]{1,3}1/2(?![\d/]))")
_DAY_FIRST = r"(?:dd/mm/y+|day/month/year)\b"
_SLASHED = r"(\d\d?)/(\d\d?)(?=/\d\d)"
_DECLARED_DAY_FIRST = [
    re.compile(rf"({_DAY_FIRST}(?: format)?\)[\W_]{{0,60}}){_SLASHED}", re.I),
    re.compile(rf"(\b){_SLASHED}(?=/\d{{2,4}}\W{{0,6}}\({_DAY_FIRST})", re.I),
]
_DATE_KEYS = ("month", "day", "year")
_YAML_KEY = re.compile(r"^[ -]*[a-z]+(?:_[a-z]+)+:", re.M)
_NEXT_COLUMN = re.compile(r"(?<=[^\s:>]) {3,}(?=\d\d?[.)] )")


def strip_reasoning(reply: str) -> str:
    """Some servers leave a reasoning model's thoughts before its answer."""
    return _REASONING.sub("", reply) if "</think" in reply else reply


def normalise(reply: str) -> str:
    """Without reasoning, and with one form of each character."""
    text = strip_reasoning(reply)[:MAX_TEXT_LENGTH]
    text = _HALF.sub(".5", text) if "½" in text or "1/2" in text else text
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_REPLACEMENTS)


def split_rows(reply: str) -> list[str]:
    text = _YAML_KEY.sub(lambda key: _split_key(key[0]), _from_html(_from_json(normalise(reply))))
    lower = text.lower()
    for pattern in _DECLARED_DAY_FIRST if "dd/mm" in lower or "day/month" in lower else ():
        text = pattern.sub(r"\1\3/\2", text)
    if "   " in (text := text.expandtabs(4)):
        text = _NEXT_COLUMN.sub("\n", text)
    return list(_from_tables(text.splitlines()))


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
        return "\n".join(_flatten(content, "", 0))
    except (ValueError, RecursionError):
        # Nearly JSON: its keys and values can still be read line by line.
        text = re.sub(r"""["'](\w+)["']\s*:""", lambda key: _split_key(key[1]) + ":", text)
        return re.sub(r"""["{}\[\]]|,$""", "", text, flags=re.M)


def _flatten(value: Any, key: str, depth: int) -> Iterator[str]:
    indent = "  " * depth
    if not isinstance(value, dict | list):
        yield f"{indent}{key}: {'[]' if value is None else value}"
        return
    if isinstance(value, dict) and {"year"} <= set(map(str.casefold, value)) <= set(_DATE_KEYS):
        parts = {k.casefold(): str(item) for k, item in value.items()}
        yield f"{indent}{key}: {'/'.join(parts[k] for k in _DATE_KEYS if k in parts)}"
        return
    if key:
        yield f"{indent}{key}:"
    if find_section(key) == SKILLS:
        yield from (f"{indent}  - {skill}" for skill in _flatten_skills(value))
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _flatten(item, _split_key(name), depth + bool(key))
    else:
        for item in value:
            nested = isinstance(item, dict | list)
            yield from _flatten(item, "", depth + 1) if nested else [f"{indent}  - {item}"]


def _flatten_skills(value: dict[str, Any] | list[Any]) -> Iterator[str]:
    """Lists under names such as "technical" are parts of one list."""
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, dict) and (inner := [v for v in item.values() if isinstance(v, list)]):
            item = inner
        yield from (
            _flatten_skills(item) if isinstance(item, list) else [" ".join(str(item).split())]
        )


def _split_key(key: str) -> str:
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
