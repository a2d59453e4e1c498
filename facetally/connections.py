"""How the web server treats its connections when there are many."""

from typing import Any

from waitress.channel import HTTPChannel

KEPT_OPEN = 64


class Channel(HTTPChannel):
    """Waitress looks at every open connection several times a request.

    A thousand coders who each kept theirs would take all of its time, and pass its limit. So once
    there are many, each reply says that its connection is closing.
    """

    _map: Any

    def service(self) -> None:
        if len(self._map) > KEPT_OPEN:
            request: Any = self.requests[0]  # Its headers are typed as if they could not change.
            request.headers["CONNECTION"] = "close"
        super().service()
