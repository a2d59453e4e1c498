"""Turn screeners, as a researcher writes them, into the filters of Prolific's own list."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from crowd.recruiters.prolific import client
from foundation.errors import UserError, suggest
from foundation.tables.reader import column_key

RANGE = re.compile(r"(\d*)\s*(?:-|–|to|\+)\s*(\d*)")
MAX_SUGGESTED = 15

Filter = dict[str, Any]


def build_filters(screeners: Sequence[str]) -> list[Filter]:
    """Each is written `Fluent languages: English; Spanish` or `Age: 18-65`."""
    if not screeners:
        return []
    listed = client.call("GET", "/filters/")["results"]
    chosen = [_build_filter(screener, listed) for screener in screeners]
    ids = [entry["filter_id"] for entry in chosen]
    if repeated := [filter_id for filter_id in ids if ids.count(filter_id) > 1]:
        raise UserError(f"'{repeated[0]}' is given twice. Separate its answers with semicolons.")
    return chosen


def _build_filter(screener: str, listed: list[Filter]) -> Filter:
    name, _, wanted = (part.strip() for part in screener.replace("=", ":", 1).partition(":"))
    if not wanted:
        raise UserError(f"Write the screener '{screener}' as a name, a colon and the answers.")
    titles = {entry["filter_id"]: entry.get("title") or entry["filter_id"] for entry in listed}
    filter_id = name if name in titles else _find_id(name, titles, "screener")
    known = next(entry for entry in listed if entry["filter_id"] == filter_id)
    if known["type"] == "range":
        return {"filter_id": filter_id, "selected_range": _parse_range(name, wanted)}
    answers = [answer.strip() for answer in wanted.split(";") if answer.strip()]
    if choices := known.get("choices"):
        answers = [_find_id(answer, choices, f"answer to '{name}' called") for answer in answers]
    return {"filter_id": filter_id, "selected_values": answers}


def _parse_range(name: str, wanted: str) -> dict[str, int]:
    found = RANGE.fullmatch(wanted)
    ends = zip(("lower", "upper"), found.groups() if found else (), strict=False)
    bounds = {end: int(number) for end, number in ends if number}
    if not bounds or list(bounds.values()) != sorted(bounds.values()):
        raise UserError(f"'{name}' takes a range, such as 18-65 or 95+, not '{wanted}'.")
    return bounds


def _find_id(label: str, labels: Mapping[str, str], what: str) -> str:
    # Exact first: C, C# and C++ have one key.
    for same in (str.casefold, column_key):
        found = [key for key, candidate in labels.items() if same(candidate) == same(label)]
        if len(found) == 1:
            return found[0]
    hint = suggest(label, labels.values())
    if len(labels) > MAX_SUGGESTED and not hint.startswith("Did"):
        hint = "Use the wording of Prolific's own site."
    raise UserError(f"Prolific has no {what} '{label}'. {hint}")
