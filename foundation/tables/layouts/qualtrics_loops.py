"""Qualtrics's Loop & Merge, which repeats a block of questions and gives each loop its columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from foundation.tables.layouts import tasks
from foundation.tables.layouts.numbered import Family, Slot

LOOP, IMAGE, FIELD = "loop", "loop_image", "loop_field"
PREFIXED = re.compile(r"(?P<loop>\d{1,5})_(?P<tag>.+)")
LEGACY = re.compile(r"(?P<tag>.+?) ?\((?P<loop>\d{1,5})\)(?P<part>.*)")
RENAMED = re.compile(r"[AX_](?P<loop>\d{1,5})_(?P<tag>.+)")
"""A name in SPSS, R or Stata cannot begin with a digit."""
SEPARATOR = " - "
URL_OR_FILE = re.compile(
    rf"https?://[^\s\"'<>]*[^\s\"'<>.,;:?!)]|[^\s\"'<>(]+{tasks.IMAGE_ENDING}\b", re.IGNORECASE
)
MAX_WORDS_IN_A_FILE_NAME = 4


@dataclass
class _Block:
    loops: set[int]
    images: dict[int, str]
    fields: dict[int, str]
    questions: dict[str, Family] = field(default_factory=dict)

    def takes(self, other: "_Block") -> bool:
        """Two blocks number their loops alike, and may show different pictures."""
        if both := self.images.keys() & other.images.keys():
            return all(self.images[loop] == other.images[loop] for loop in both)
        return self.loops == other.loops


def find_slots(
    columns: Sequence[str], texts: Mapping[str, str], ids: Mapping[str, str]
) -> list[Slot]:
    """One for each loop of each block. `texts` and `ids` are the further headers, by column."""
    blocks: list[_Block] = []
    for tag, family in _find_families(columns, texts, ids).items():
        parts = {loop: _parts(texts.get(one, ""), one, loop) for loop, one in family.items()}
        own = _Block(set(family), _images(parts), _fields(parts))
        if (block := next((one for one in blocks if one.takes(own)), None)) is None:
            blocks.append(block := own)
        block.questions[tag] = family
        block.loops |= own.loops
        block.images, block.fields = own.images | block.images, own.fields | block.fields
    return [
        _slot(block, loop, f"{next(iter(block.questions))} {loop}" if blocks[1:] else str(loop))
        for block in blocks
        for loop in sorted(block.loops)
    ]


def stacked_texts(slots: Sequence[Slot], texts: Mapping[str, str]) -> dict[str, str]:
    """A looped question's text is its first loop's, without the merge field."""
    stacked: dict[str, str] = {}
    for slot in slots:
        for tag, column in slot.columns.items():
            parts = texts.get(column, "").split(SEPARATOR)
            own = [part for part in parts if part not in (column, *slot.constants.values())]
            stacked.setdefault(tag, SEPARATOR.join(own or parts))
    return {**texts, **stacked}


def _find_families(
    columns: Sequence[str], texts: Mapping[str, str], ids: Mapping[str, str]
) -> dict[str, Family]:
    families: dict[str, Family] = {}
    names, has_texts = set(columns), any(texts.values())
    for column in columns:
        if found := PREFIXED.fullmatch(column) or RENAMED.fullmatch(column):
            # An export tag may itself look like 1_age. Then its id has no loop's number.
            is_own = ids.get(column, "").startswith("QID") or (has_texts and found.re is RENAMED)
            if not is_own or re.match(r"Q\d", found["tag"]):
                families.setdefault(found["tag"], {})[int(found["loop"])] = column
        elif found := LEGACY.fullmatch(column):
            if found["tag"] in names and " (" in column:
                continue  # The reader's name for a second column with one tag.
            families.setdefault(found["tag"] + found["part"], {})[int(found["loop"])] = column
    return {tag: family for tag, family in families.items() if len(family) > 1}


def _parts(text: str, column: str, loop: int) -> list[str]:
    """The text holds the loop's first field, or else its number, between dashes."""
    return [
        part
        for part in text.split(SEPARATOR)
        if part != str(loop) and not (part.startswith(f"{loop}_") and column.startswith(part))
    ]


def _in_every_loop(texts: Mapping[int, list[str]]) -> set[str]:
    first, *others = texts.values()
    return set(first).intersection(*others)


def _fields(parts: Mapping[int, list[str]]) -> dict[int, str]:
    """What differs between the loops' texts."""
    common = _in_every_loop(parts)
    own = {loop: [part for part in some if part not in common] for loop, some in parts.items()}
    return {loop: SEPARATOR.join(some) for loop, some in own.items() if some}


def _images(parts: Mapping[int, list[str]]) -> dict[int, str]:
    named = {loop: [one for part in some for one in _files(part)] for loop, some in parts.items()}
    common = _in_every_loop(named)
    own = {loop: set(files) - common for loop, files in named.items()}
    return {loop: min(files) for loop, files in own.items() if len(files) == 1}


def _files(part: str) -> list[str]:
    is_short = len(part.split()) <= MAX_WORDS_IN_A_FILE_NAME
    if is_short and re.fullmatch(rf"[^?:<>]+{tasks.IMAGE_ENDING}", part, re.IGNORECASE):
        return [part]
    return URL_OR_FILE.findall(part)


def _slot(block: _Block, loop: int, name: str) -> Slot:
    constants = {LOOP: name}
    if block.images:
        constants[IMAGE] = block.images.get(loop, "")
    elif block.fields:
        constants[FIELD] = block.fields.get(loop, "")
    columns = {tag: family[loop] for tag, family in block.questions.items() if loop in family}
    return Slot(columns, constants)
