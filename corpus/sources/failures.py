"""Why a download or a search failed. Causes and details are stored, counted and exported."""

REFUSED = "refused address"
BAD_URL = "not a web address"
UNKNOWN_HOST = "unknown host"
NO_CONNECTION = "no connection"
INSECURE = "certificate or TLS error"
TIMED_OUT = "timed out"
CUT_SHORT = "cut short"
TOO_LARGE = "too large"
REDIRECTS = "too many redirects"
NOT_FOUND = "not found"
FORBIDDEN = "forbidden"
RATE_LIMITED = "rate limited"
SERVER_ERROR = "server error"
HTTP_ERROR = "other HTTP status"
UNUSABLE = "not a usable image"
NO_FILE = "file cannot be read"
TAKEN_DOWN = "removed on request"
AT_SOURCE = "failed at the source"
BLOCKED = "blocked by the engine"
GARBLED = "unreadable answer"
NO_SERVICE = "service refused"

TRANSIENT = (NO_CONNECTION, TIMED_OUT, CUT_SHORT, RATE_LIMITED, SERVER_ERROR, BLOCKED, GARBLED)
"""Retried automatically."""
PERMANENT = (BAD_URL, REDIRECTS, NOT_FOUND, UNUSABLE, TAKEN_DOWN, AT_SOURCE)
"""Never retried, even when the run is."""
ADVICE = {
    REFUSED: "The operator can allow addresses in FACETALLY_ALLOW_ADDRESSES.",
    TOO_LARGE: "FACETALLY_DOWNLOAD_MB sets the limit for downloads.",
    TIMED_OUT: "FACETALLY_DOWNLOAD_SECONDS sets the limit for downloads.",
    BLOCKED: "Wait a few hours before retrying.",
}


class FetchError(Exception):
    def __init__(self, cause: str, detail: str = "", wait: float | None = None) -> None:
        """`wait` is the server's Retry-After, in seconds."""
        super().__init__(cause, detail)
        self.cause, self.detail, self.wait = cause, detail[:300], wait
