from collections.abc import Sequence

MOST_NAMED = 6


def count(number: int, singular: str, plural: str = "") -> str:
    """'1 face', '1,200 faces'."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def abridge(names: Sequence[str]) -> str:
    """'a, b and c', or 'a, b, c … z (26 in all)'."""
    if len(names) > MOST_NAMED:
        return f"{', '.join(names[:3])} … {names[-1]} ({len(names):,} in all)"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
