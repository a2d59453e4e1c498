"""Keep credentials, IP addresses and recruiter ids out of the log, whichever library writes it."""

import logging
import os
import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from foundation.options.messages import for_command

REDACTIONS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        # How waitress names a connection that failed.
        (r"(<waitress\.\S+) [^<>]*>", r"\1>"),
        (r"/(p|join|welcome|invitation)/[\w-]+", r"/\1/…"),
        # A link's query holds recruiter ids, and a URL's user part a password.
        (r"\?[\w.%\[\]-]+=[^\s'\"]*", "?…"),
        (r"://[^\s/@]+@", "://…@"),
        (r"\bft_[\w-]{16,}", "ft_…"),
        # Prolific's ids, and people's tokens and Connect's ids.
        (r"(?i)\b(?:[0-9a-f]{24}|[0-9a-f]{32})\b", "…"),
        # PostgreSQL quotes the row that it rejected.
        (r"(?m)^DETAIL: .*", "DETAIL: …"),
    ]
]
IP_ADDRESS_CANDIDATE = re.compile(
    r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}\b|(?<![\w:])[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*\w\b"
)
SECRET_VARIABLE = re.compile(r"(FACETALLY|AWS)_.*(KEY|TOKEN|SECRET|PASSWORD)")
URL_VARIABLES = ("DATABASE_URL", "CELERY_BROKER_URL")
MIN_SECRET_LENGTH = 8


class RedactionFilter(logging.Filter):
    """Rewrites a record's message and its traceback."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = redact(record.getMessage()), ()
        if record.exc_info:
            record.exc_text = redact(logging.Formatter().formatException(record.exc_info))
        return True


def redact(text: str) -> str:
    text = for_command(text)  # An error's message may mention options.
    for secret in _secrets():
        if len(secret) >= MIN_SECRET_LENGTH:
            text = text.replace(secret, "…")
    for pattern, replacement in REDACTIONS:
        text = pattern.sub(replacement, text)
    return IP_ADDRESS_CANDIDATE.sub(_redact_ip_address, text)


def _secrets() -> list[str]:
    keys = [value.strip() for name, value in os.environ.items() if SECRET_VARIABLE.match(name)]
    return keys + [urlsplit(os.environ.get(name, "")).password or "" for name in URL_VARIABLES]


def _redact_ip_address(found: re.Match[str]) -> str:
    try:
        ip_address(found[0])
    except ValueError:  # A time, or a slice.
        return found[0]
    return "…"
