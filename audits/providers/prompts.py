"""Prompts with places to fill, such as {occupation}."""

import re
from collections.abc import Callable

PLACE = re.compile(r"\{([a-z_]+)\}")


def fill(prompt: str, **values: str) -> str:
    """In one pass, so that braces in a value, or in an example of JSON, stay as they are."""
    return PLACE.sub(lambda place: values[place[1]], prompt)


def with_places(*needed: str) -> Callable[[str], str]:
    """A validator."""

    def check(prompt: str) -> str:
        if set(PLACE.findall(prompt)) != set(needed):
            places = " and ".join(f"{{{name}}}" for name in needed)
            raise ValueError(f"it must hold {places}, and no other name in braces.")
        return prompt

    return check
