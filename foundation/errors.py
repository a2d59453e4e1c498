from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Bad input, or another problem that the user can fix. The message says how."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the closest choice to a mistyped name, or else lists them all."""
    known = list(choices)
    if close := get_close_matches(wrong, known, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There are none yet."
