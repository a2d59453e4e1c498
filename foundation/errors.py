from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Something that the user can mend. The message is shown to them as it is."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that leads from a mistyped name to the right one."""
    known = list(choices)
    if close := get_close_matches(wrong, known, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There are none yet."
