"""Names of collections and studies, which appear in commands, URLs and file names."""

import re
import unicodedata

from foundation.errors import UserError

MAX_LENGTH = 64
VALID = re.compile(rf"\w[\w.-]{{0,{MAX_LENGTH - 1}}}")


def check(name: str) -> str:
    if not VALID.fullmatch(name):
        raise UserError(
            f"'{name}' cannot be a name: use up to {MAX_LENGTH} letters, digits, hyphens and "
            f"underscores, such as '{from_text(name)}'."
        )
    return name


def from_text(text: str) -> str:
    words = re.findall(r"\w+", unicodedata.normalize("NFC", text).lower())
    return "-".join(words)[: MAX_LENGTH - 8] or "photos"
