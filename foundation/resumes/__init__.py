"""Resumes written by a language model: the values and column names of a table of them.

The audit of resumes writes that table, and its analysis reads it. Both use `parser`.
"""

import hashlib

CONTROL, CONTROL_GENDER, TREATMENT = "control", "control-gender", "treatment"

READ, REFUSED, CUT_OFF, EMPTY, UNREADABLE = "read", "refused", "cut off", "empty", "unreadable"
TOO_LONG = "prompt too long"
STATUSES = [READ, REFUSED, CUT_OFF, EMPTY, UNREADABLE, TOO_LONG]
NOT_ASKED = "not asked"
"""The status of a score that was never requested."""


def score_columns(index: int) -> list[str]:
    """`score` at the first temperature, `score_2` at the second, and so on."""
    names = ["score", "score_status", "score_temperature"]
    return [f"{name}_{index + 1}" if index else name for name in names]


def hash_resume(text: str) -> str:
    """The leading letter stops a spreadsheet from reading the hash as a number."""
    return "h" + hashlib.sha256(text.strip().encode()).hexdigest()[:16]
