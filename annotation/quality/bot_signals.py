"""Signs that a program may have given a coder's answers. They are for a person to review.

They rest on timing alone. Nothing records whether a mouse moved, a key or a pointer chose an
answer, or the page had the focus, since that would mark out those who use a keyboard, a switch,
their voice or a screen reader. Being slow is never a sign.
"""

from collections.abc import Sequence
from statistics import median

MIN_ANSWERS = 20
MIN_REACTION_MS = 150
"""Less than anyone takes to press one key at the sight of a picture."""
MAX_JITTER = 0.02
"""A program's fixed pause stays this near its median, as a share of it."""


def find_signs(milliseconds: Sequence[int | None]) -> list[str]:
    """From the time of each answer, as the coder's page measured it."""
    if len(milliseconds) < MIN_ANSWERS:
        return []
    total, times = len(milliseconds), [time for time in milliseconds if time is not None]
    signs = []
    if (untimed := total - len(times)) > total / 2:
        signs.append(
            f"{untimed:,} of {total:,} answers came without a time. The page sends one with every "
            "answer, so these were sent by something else."
        )
    if (instant := sum(time < MIN_REACTION_MS for time in times)) > total / 2:
        signs.append(
            f"{instant:,} of {total:,} answers came within {MIN_REACTION_MS} ms of the picture, "
            "which is quicker than a person reacts."
        )
    middle = median(times) if times else 0
    steady = sum(abs(time - middle) <= MAX_JITTER * middle for time in times)
    if middle >= MIN_REACTION_MS and steady >= 0.9 * total:
        signs.append(
            f"{steady:,} of {total:,} answers took the same time, {middle / 1000:.2f} s, "
            f"to within {MAX_JITTER:.0%}."
        )
    return signs
