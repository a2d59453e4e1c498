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
"""Used as a server's name to run the model in this process."""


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
        """Read for each call, and never stored."""
        return os.environ.get(self.key_variable, "").strip()


def list_names() -> list[str]:
    return sorted(
        variable.removeprefix(ADDRESS_PREFIX).lower()
        for variable, address in os.environ.items()
        if variable.startswith(ADDRESS_PREFIX) and address.strip()
    )


def get_server(name: str) -> Server:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise UserError(
            f"A server is given by its name, and its URL goes in {ADDRESS_PREFIX}NAME. "
            f"For example, set {ADDRESS_PREFIX}LAB to the URL, and name the server lab."
        )
    variable = ADDRESS_PREFIX + _suffix(name)
    server = Server(name, os.environ.get(variable, "").strip().rstrip("/"))
    if not server.address:
        hint = f" {suggest(name, list_names())}" if list_names() else ""
        raise UserError(
            f"There is no server '{name}'. Set {variable} to its URL, up to /v1, and "
            f"{server.key_variable} to its key if it needs one.{hint}"
        )
    _validate(server, variable)
    return server


def _validate(server: Server, variable: str) -> None:
    try:
        parts = urlsplit(server.address)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or parts.username or parts.query or parts.fragment:
        raise UserError(f"{variable} must look like https://models.example.org/v1.")
    if parts.path.endswith(("/chat/completions", "/embeddings", "/images/generations")):
        raise UserError(f"{variable} names one endpoint. Give the URL only up to /v1.")
    if not (server.key.isascii() and server.key.isprintable()):
        raise UserError(f"{server.key_variable} contains invalid characters. Copy it again.")
    if is_loopback(server.address):
        return
    if settings.OFFLINE:
        raise UserError(
            f"FACETALLY_OFFLINE is set, so the server '{server.name}' is not called. "
            "Unset it to continue."
        )
    if server.key and parts.scheme != "https":
        raise UserError(
            f"{variable} must start with https://, or its key would be sent unencrypted."
        )


def _suffix(name: str) -> str:
    return name.upper().replace("-", "_")
