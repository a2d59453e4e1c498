"""How the web server treats its connections when it is busy."""

from typing import Any

from waitress.channel import HTTPChannel

KEPT_OPEN = 64
SENT_AT_ONCE = 2**16
"""Bytes. A shorter reply waits until it is whole, and leaves in one call with its headers."""


class Channel(HTTPChannel):
    _map: Any

    def __init__(self, server: Any, sock: Any, addr: Any, adj: Any, map: Any = None) -> None:
        adj.send_bytes = SENT_AT_ONCE
        super().__init__(server, sock, addr, adj, map)

    def writable(self) -> bool:
        """Waitress says yes of a reply still being written, and its loop spins until that ends."""
        if self.requests and self.total_outbufs_len < SENT_AT_ONCE:
            return self.will_close
        return super().writable()

    def service(self) -> None:
        """Waitress looks at every open connection several times a request.

        A thousand coders who each kept theirs would take all of its time, and pass its limit. So
        once there are many, each reply says that its connection is closing.
        """
        if len(self._map) > KEPT_OPEN:
            request: Any = self.requests[0]  # Its headers are typed as if they could not change.
            request.headers["CONNECTION"] = "close"
        super().service()
