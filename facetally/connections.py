"""How the web server treats its connections when it is busy."""

import re
from typing import Any

from django.urls import reverse
from waitress.channel import HTTPChannel
from waitress.task import ThreadedTaskDispatcher

MAX_KEPT_OPEN = 40
SENT_AT_ONCE = 2**16
"""Bytes. A shorter response is buffered until complete, and sent in one call with its headers."""


class Channel(HTTPChannel):
    _map: Any

    def __init__(self, server: Any, sock: Any, addr: Any, adj: Any, map: Any = None) -> None:
        adj.send_bytes = SENT_AT_ONCE
        super().__init__(server, sock, addr, adj, map)

    def writable(self) -> bool:
        """Waitress returns True while a response is being written, which makes its loop spin."""
        if self.requests and self.total_outbufs_len < SENT_AT_ONCE:
            return self.will_close
        return super().writable()

    def service(self) -> None:
        """Waitress polls every open connection several times per request.

        A thousand coders who each kept theirs would take all of its time, and exceed its limit. So
        once there are many, each response closes its connection.
        """
        if len(self._map) > MAX_KEPT_OPEN:
            request: Any = self.requests[0]  # Its headers are typed as if they could not change.
            request.headers["CONNECTION"] = "close"
        super().service()


def limit_accepting(server: Any, *, one_writer: bool) -> None:
    """While many requests wait for a thread, leave new connections in the kernel's queue.

    There they cost nothing. Accepted, each would slow every request, and a burst would never clear.

    With `one_writer`, coders' answers get one thread to themselves. They are serialised anyway,
    its connection's cache stays warm, and they never wait for a thread behind slow downloads.
    """
    is_listening, pool, answers = server.readable, server.task_dispatcher, ThreadedTaskDispatcher()
    answers.set_thread_count(int(one_writer))
    answer_path = re.compile(reverse("answer", args=["TOKEN"]).replace("TOKEN", "[^/]+"))

    def add_task(channel: Any) -> None:
        path = getattr(channel.requests[0], "path", "")  # A malformed request has none.
        (answers if one_writer and answer_path.fullmatch(path) else pool).add_task(channel)

    server.channel_class, server.add_task = Channel, add_task
    server.readable = lambda: (
        is_listening() and len(pool.queue) + len(answers.queue) < MAX_KEPT_OPEN
    )
