"""The web server for one machine."""

import gc
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

from facetally import connections
from foundation import commands, jobs
from foundation.accounts import researchers
from foundation.db.sql import is_postgres
from foundation.errors import UserError
from foundation.jobs.worker import ChildWorkers
from foundation.ml import devices
from foundation.models import Researcher
from foundation.web import links

# SQLite has one writer at a time; more threads would only queue behind it.
THREADS = 6
MAX_CONNECTIONS = 900
EVERY_ADDRESS = ("0.0.0.0", "::")
REQUEST_BYTES_PRIVATE = 1_000_000_000


def add_address_arguments(parser: CommandParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 admits other machines")
    parser.add_argument(
        "--port", type=commands.number_between(0, 65535), default=8000, help="0: any free one"
    )


class Server:
    """Binds its port when created, so that a busy port is reported before any long work."""

    def __init__(self, host: str, port: int) -> None:
        if not host.strip():  # To a socket, that would mean every address.
            raise UserError("--host is empty. Give an address, or 0.0.0.0 to admit other machines.")
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self.socket = socket.create_server((host, port), family=family)
        except OSError as error:
            raise UserError(
                f"Cannot listen on {host}, port {port}: {str(error.strerror).split(' (')[0]}. "
                "Choose another with --host or --port."
            ) from error
        private = ip_address(self.socket.getsockname()[0]).is_loopback and not settings.PUBLIC_URL
        self.max_request_bytes = REQUEST_BYTES_PRIVATE if private else settings.REQUEST_BYTES
        name = f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append("*" if host in EVERY_ADDRESS else name)
        if host in EVERY_ADDRESS:
            name = socket.gethostname()
        self.address = f"http://{name}:{self.socket.getsockname()[1]}"

    def serve(self, say: Callable[[str], None], more_links: dict[str, str]) -> None:
        """Serve, with a worker process, until stopped. `more_links` holds paths by title."""
        if Researcher.objects.exists():
            console = {"Researcher": "/"}
        else:
            console = {"Researcher (a one-time link)": researchers.issue_link()}
        with supervised_worker():
            self.serve_pages(say, console | more_links)

    def serve_pages(self, say: Callable[[str], None], paths: dict[str, str]) -> None:
        """Like `serve`, for a caller that has started the worker process."""
        web = self._create()
        links.remember_address(self.address)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        say(f"\nFacetally is running at {self.address}, with its data in {settings.HOME}")
        for title, path in paths.items():
            say(f"  {title}: {links.absolute_url(path)}")
        say("Press Ctrl-C to stop.")
        gc.freeze()  # Otherwise each full garbage collection would pause the coders' requests.
        web.run()

    def serve_in_background(self) -> None:
        """Serve until the process exits."""
        threading.Thread(target=self._create().run, daemon=True).start()

    def _create(self) -> Any:
        settings.REQUEST_BYTES = self.max_request_bytes
        # The operator may still use the server's own address, which is not https.
        settings.CSRF_TRUSTED_ORIGINS = [*settings.CSRF_TRUSTED_ORIGINS, self.address]
        web: Any = create_server(
            get_wsgi_application(),
            sockets=[self.socket],
            threads=THREADS,
            connection_limit=MAX_CONNECTIONS,
            backlog=4096,
            asyncore_use_poll=True,
            channel_timeout=30,
            recv_bytes=2**18,  # The default of 8 kB costs an upload a hundred loop passes.
            max_request_body_size=self.max_request_bytes,
            clear_untrusted_proxy_headers=False,  # `rate_limits` decides which to trust.
            ident="Facetally",
        )
        connections.limit_accepting(web, one_writer=not is_postgres())
        return web


@contextmanager
def supervised_worker() -> Iterator[None]:
    stopping = threading.Event()

    def supervise() -> None:
        gpus = int(devices.may_have_gpu())
        with ChildWorkers(1) as worker, ChildWorkers(gpus, queue=jobs.GPU) as gpu_worker:
            while not stopping.wait(2):
                worker.replace_dead()
                gpu_worker.replace_dead()

    supervisor = threading.Thread(target=supervise)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()
