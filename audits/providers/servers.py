"""The servers that the operator has named in the environment.

A document holds only a server's name. So whoever writes one cannot choose where a key is sent.
"""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings

from foundation.errors import UserError, suggest
from foundation.http import is_loopback

ADDRESS_PREFIX, KEY_PREFIX = "FACETALLY_SERVER_", "FACETALLY_KEY_"
IN_PROCESS = "transformers"
"""In place of a server's name: run the model here."""


@dataclass(frozen=True)
class Server:
    name: str
    address: str

    @property
    def address_variable(self) -> str:
        return ADDRESS_PREFIX + _suffix(self.name)

    @property
    def key_variable(self) -> str:
        return KEY_PREFIX + _suffix(self.name)

    @property
    def key(self) -> str:
        """Read for each call, and kept nowhere."""
        return os.environ.get(self.key_variable, "").strip()


def configured() -> list[str]:
    return sorted(
        variable.removeprefix(ADDRESS_PREFIX).lower()
        for variable, address in os.environ.items()
        if variable.startswith(ADDRESS_PREFIX) and address.strip()
    )


def named(name: str) -> Server:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise UserError(
            f"A server is given by its name, and its address goes in {ADDRESS_PREFIX}NAME. "
            f"Set {ADDRESS_PREFIX}LAB to the address, say, and name the server lab."
        )
    variable = ADDRESS_PREFIX + _suffix(name)
    server = Server(name, os.environ.get(variable, "").strip().rstrip("/"))
    if not server.address:
        hint = f" {suggest(name, configured())}" if configured() else ""
        raise UserError(
            f"There is no server '{name}'. Set {variable} to its address, as far as /v1, and "
            f"{server.key_variable} to its key if it needs one.{hint}"
        )
    _check(server, variable)
    return server


def _check(server: Server, variable: str) -> None:
    try:
        parts = urlsplit(server.address)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or parts.username or parts.query or parts.fragment:
        raise UserError(f"{variable} must look like https://models.example.org/v1.")
    if parts.path.endswith(("/chat/completions", "/embeddings", "/images/generations")):
        raise UserError(f"{variable} names one endpoint. Give the address only as far as /v1.")
    if not (server.key.isascii() and server.key.isprintable()):
        raise UserError(f"{server.key_variable} holds characters that no key has. Copy it again.")
    if is_loopback(server.address):
        return
    if settings.OFFLINE:
        raise UserError(
            f"FACETALLY_OFFLINE is set, so the server '{server.name}' is not called. "
            "Unset it to go on."
        )
    if server.key and parts.scheme != "https":
        raise UserError(f"{variable} must start with https://, or its key would travel unhidden.")


def _suffix(name: str) -> str:
    return name.upper().replace("-", "_")
