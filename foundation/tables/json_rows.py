"""JSON Lines, or one JSON list of objects, parsed one object at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from foundation.errors import UserError
from foundation.files import text
from foundation.tables import limits, unpacking
from foundation.tables.values import Row, to_text

START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
LINES_ENDINGS = (".jsonl", ".ndjson")
NOT_SPACE = re.compile(r"\S")
KEYS_NAMED = 8
ID_KEY = re.compile(r"(.*[_ ])?(id|ID|Id)|.*[a-z](Id|ID)")

Record = dict[str, Any]


def recognises(start: bytes, name: str) -> bool:
    return bool(START.match(start)) or name.casefold().endswith((*LINES_ENDINGS, ".json"))


def read_rows(file: IO[bytes], name: str) -> Iterator[Row]:
    """For a table that will be held in memory, and so must be within the limits."""

    @contextmanager
    def rewound() -> Iterator[IO[bytes]]:
        file.seek(0)
        yield file

    objects = 0
    for piece in unpacking.pieces(file, name):  # Counting is far quicker than parsing.
        objects += piece.count(b"{")
        limits.check_count(name, objects, limits.MAX_ROWS, "rows or nested objects", "Split it.")
    return stream_rows(rewound, name, is_held=True)


def stream_rows(open_file: text.Opener, name: str, *, is_held: bool = False) -> Iterator[Row]:
    """The keys as row 0, then the objects. A key that an object lacks is an empty cell."""
    records = partial(_records, open_file, name)
    names: dict[str, None] = {}
    rows = written = 0
    for _, record in records():
        if not record.keys() <= names.keys():
            names |= dict.fromkeys(record)
            limits.check_columns(name, len(names))
        rows, written = rows + 1, written + len(record)
        if is_held and rows * len(names) > limits.MAX_CELLS:
            break
    if is_held:
        limits.check_short_rows(name, rows, len(names), written)
    yield 0, list(names)
    for number, record in records():
        yield number, [to_text(record[key]) if key in record else "" for key in names]


def _records(open_file: text.Opener, name: str) -> Iterator[tuple[int, Record]]:
    """Numbered by their place in the list, or by their line."""
    parser = _Parser(text.decode_blocks(open_file, name), name)
    values = _list_items(parser) if parser.peek() == "[" else _lines(parser)
    for number, value in values:
        if not isinstance(value, dict):
            raise UserError(f"{name}, row {number}: each row must be a JSON object.")
        yield number, value


def _list_items(parser: "_Parser") -> Iterator[tuple[int, Any]]:
    parser.take("[")
    number = 0
    while parser.peek() != "]":
        if number:
            parser.take(",")
        yield (number := number + 1), parser.value()
    parser.take("]")
    if parser.peek():
        raise parser.error("extra data")


def _lines(parser: "_Parser") -> Iterator[tuple[int, Any]]:
    is_first = not parser.name.casefold().removesuffix(".gz").endswith(LINES_ENDINGS)
    while parser.peek():
        line, value = parser.line, parser.value()
        if is_first and not parser.peek() and isinstance(value, dict):
            _refuse_document(value, parser.name)
        is_first = False
        yield line, value


def _refuse_document(only: Record, name: str) -> None:
    """A lone object may be a table of one row, unless it seems to hold the rows or the columns."""
    if any(ID_KEY.fullmatch(key) and isinstance(value, str | int) for key, value in only.items()):
        return
    lists = [
        key
        for key, value in only.items()
        if isinstance(value, list) and len(value) > 1 and isinstance(value[0], dict | list)
    ]
    if lists:
        advice = f"If the rows are those under '{lists[0]}', save that list as its own file."
    elif only and all(isinstance(value, dict | list) for value in only.values()):
        advice = 'Save one object per row, as pandas does with `to_json(orient="records")`.'
    else:
        return
    keys = ", ".join(list(only)[:KEYS_NAMED]) + (", …" if len(only) > KEYS_NAMED else "")
    raise UserError(f"{name} is one JSON object ({keys}), not a list of rows. {advice}")


class _Parser:
    """Holds no more of the text than a block and the value that it is reading."""

    def __init__(self, blocks: Iterator[str], name: str) -> None:
        self.name, self.line = name, 1
        self._blocks, self._text, self._at = blocks, "", 0
        self._decode = json.JSONDecoder().raw_decode

    def peek(self) -> str:
        """The next character that is not a space. Empty at the end."""
        while not (found := NOT_SPACE.search(self._text, self._at)):
            self._advance(len(self._text))
            if not self._read_more():
                return ""
        self._advance(found.start())
        return found[0]

    def take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self.error(f"expecting '{mark}'")
        self._at += 1

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                self._read_on(error)
            except (RecursionError, ValueError):
                where = f"{self.name}, line {self.line}"
                raise UserError(f"{where}: a value is too long or nested too deep.") from None
            else:
                self._advance(end)
                return value

    def error(self, cause: str) -> UserError:
        return UserError(f"{self.name}, line {self.line}: this is not JSON ({cause}).")

    def _read_on(self, error: json.JSONDecodeError) -> None:
        """The end of a block may have cut the value short, unless a line follows the fault."""
        if self._text.find("\n", error.pos) < 0:
            if len(self._text) - self._at > limits.MAX_ROW_BYTES:
                raise UserError(
                    f"{self.name}, line {self.line}: one JSON object is longer than "
                    f"{limits.in_units(limits.MAX_ROW_BYTES)}, the limit for a row. If it holds "
                    "the rows, save their list as its own file."
                ) from None
            if self._read_more():
                return
        self._advance(max(self._at, len(self._text[: error.pos + 1].rstrip()) - 1))
        raise self.error(error.msg.lower()) from None

    def _read_more(self) -> bool:
        if (block := next(self._blocks, None)) is None:
            return False
        self._text, self._at = self._text[self._at :] + block, 0
        return True

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to
