from typing import Any

from foundation.options import split_pair


def split_at(text: str, sign: str, option: str, example: str) -> tuple[str, str]:
    return split_pair(text, option[2:], example)


def settings(kind: Any, given: Any) -> Any:
    return kind.options.parse(given)
