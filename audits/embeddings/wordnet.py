"""Polysemy: how many senses WordNet gives a noun."""

from collections.abc import Callable
from pathlib import Path

from foundation.errors import UserError
from foundation.files.text import read_text


def senses(path: Path) -> Callable[[str], int | None]:
    """From index.noun, whose lines begin with a lemma, 'n' and its number of senses."""
    lines = (line.split(" ", 3) for line in read_text(path).splitlines())
    found = {
        one[0]: int(one[2]) for one in lines if one[1:2] == ["n"] and one[3:] and one[2].isdecimal()
    }
    if not found:
        raise UserError(
            f"{path.name} is not WordNet's index.noun. Give that file, from its folder dict."
        )
    return lambda category: found.get("_".join(category.lower().split()))
