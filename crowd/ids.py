"""When two ids are the same. Were one person taken for two, their work would count twice."""

import unicodedata

IMPORTED = "imported:"
"""Starts an imported coder's id. No link may hold a colon, so nobody can arrive as that record."""


def id_key(recruiter_id: str) -> str:
    """Equal for ids that differ only in letter case, spacing or how Unicode writes a letter."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", recruiter_id).casefold())
    return " ".join(folded.split())
