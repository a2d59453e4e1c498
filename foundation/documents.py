"""TOML as people type it. A mistake is shown with its line, and with how to mend it."""

import re
import unicodedata
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError

from foundation.errors import UserError
from foundation.files.text import read_text

SHOWN_CHARACTERS = 80
PLAIN_STRING = re.compile(r"\"[^\"]*\"|'[^']*'")
MENDS = {
    r"^\{\\rtf": "This is rich text. Save the file again as plain text.",
    r"^```": "Take out the lines of ``` around the document.",
    r"[“”„‘’«»]": 'It has a curly quotation mark. Type a straight one, ", in its place.',
    r"[^\S \t]|[\u200b-\u200f\ufeff]": "It has a no-break space, or an invisible character. "
    "Delete its spaces, and type them again.",
    r"=\s*(?!true\b|false\b)(?i:true|false|yes|no)\s*(#|$)": "Write true or false, in lower case.",
    r"=\s*\d+,\d": "Write a number with a decimal point, and no thousands separator.",
    r"=\s*(?!true\b|false\b)[^\W\d]": 'Put text in quotation marks, "like this".',
    r"^\s*[\w.]+\s*:": "Put = between a setting and its value.",
}
"""By what stands in the faulty line, outside its strings."""
BACKSLASH = "In double quotation marks, write each backslash twice, or use / in its place."


def read(path: Path) -> dict[str, Any]:
    return parse(read_text(path), path.name)


def parse(text: str, name: str) -> dict[str, Any]:
    # With its accents as tables' are read, so that a stimulus matches its category.
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").lstrip("\ufeff")
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise UserError(f"{name} is not valid TOML. {_explain(error, text)}") from None


def _explain(error: TOMLKitError, text: str) -> str:
    cause = re.sub(r"\.?( at line \d+ col \d+)?$", "", str(error))
    # A repeat is noticed only some lines further on.
    if not isinstance(error, ParseError) or "already exists" in cause:
        return f"{cause}. Give each setting and each [heading] once."
    lines = text.splitlines()
    number = min(error.line, len(lines))
    line = lines[number - 1]
    if re.search(r"end of file|'\\(x00|n)'", cause):
        cause = "A value, a closing quotation mark or a closing bracket is missing"
    return f"See line {number}: {line.strip()[:SHOWN_CHARACTERS]}\n{_mend(line) or cause + '.'}"


def _mend(line: str) -> str:
    bare = PLAIN_STRING.sub('""', line)
    for sign, mend in MENDS.items():
        if re.search(sign, bare):
            return mend
    return BACKSLASH if "\\" in line else ""
