from typing import Any

from django.core.management.base import CommandParser
from django.core.wsgi import get_wsgi_application
from django.db import connection

from facetally import backends, server
from foundation import commands
from foundation.errors import UserError


class Command(commands.Command):
    help = "Run the website alone, in several processes (gunicorn). Jobs need a `worker` beside it."

    def add_arguments(self, parser: CommandParser) -> None:
        server.add_address_arguments(parser)
        parser.add_argument(
            "--processes",
            type=commands.number_between(1, 64),
            default=2,
            help=f"each has {server.THREADS} threads, and as many database connections",
        )

    def handle(self, *args: Any, host: str, port: int, processes: int, **options: Any) -> None:
        backends.require_extra("facetally web", "gunicorn")
        if connection.vendor == "sqlite":
            raise UserError("facetally web needs DATABASE_URL. On SQLite, run: facetally serve")
        from gunicorn.app.base import BaseApplication

        site = server.Server(host, port)
        config = {
            "bind": f"fd://{site.socket.detach()}",
            "workers": processes,
            "worker_class": "gthread",
            "threads": server.THREADS,
            # Longer than a proxy keeps an idle connection, or it would reuse one as we close it.
            "keepalive": 150,
            "graceful_timeout": 8,
            # Its warnings name the address that a bad request came from.
            "loglevel": "error",
            "control_socket_disable": True,
        }

        class Gunicorn(BaseApplication):
            def load_config(self) -> None:
                for name, value in config.items():
                    self.cfg.set(name, value)

            def load(self) -> Any:
                return get_wsgi_application()

        connection.close()  # The processes must not share it.
        self.say(f"Facetally is running at {site.address}, with no worker. Press Ctrl-C to stop.")
        Gunicorn().run()
