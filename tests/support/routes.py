"""Every route of the URL configuration, and requests to it that leave nothing behind."""

import copy
import io
import itertools
import os
import re
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.urls import Resolver404, URLResolver, get_resolver, resolve

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
SENDER = "203.0.113.77"
"""Requests claim to come from this address, which is reserved for documentation."""
FROM_SENDER = dict.fromkeys(["REMOTE_ADDR", "HTTP_X_FORWARDED_FOR", "HTTP_X_REAL_IP"], SENDER)
WRITE = re.compile(r'(?:INTO|UPDATE|DELETE FROM)\s+"?(\w+_\w+)')


def all_routes(patterns=None, prefix=""):
    """Such as `studies/<name>/people/`."""
    for one in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + PARAMETER.sub(r"<\1>", str(one.pattern))
        yield from all_routes(one.url_patterns, route) if isinstance(one, URLResolver) else [route]


def keys(route, values):
    """For each parameter, the longest key that fits it; or else the key that it should have."""
    return [max(fitting, key=len) for fitting in _fitting_keys(route, values)]


def _fitting_keys(route, values):
    """A key is a parameter, such as `<name>`, after as much of the route as sets it apart."""
    for found in re.finditer(r"([\w-]+/)?<\w+>", route):
        so_far = f"/{route[: found.end()]}"
        fitting = [key for key in values if so_far.endswith(key if key[0] == "<" else f"/{key}")]
        yield fitting or [found[0]]


def paths(route, values):
    """The route with its parameters filled in every way. One with no values gives none."""
    options = [
        dict.fromkeys(value for key in fitting for value in values.get(key, []))
        for fitting in _fitting_keys(route, values)
    ]
    filled = ("/" + PARAMETER.sub("{}", route).format(*one) for one in itertools.product(*options))
    return [path for path in filled if _route_of(path) == route]


def _route_of(path):
    try:
        return PARAMETER.sub(r"<\1>", resolve(path).route)
    except Resolver404:
        return None


@dataclass(frozen=True)
class Answer:
    status: int
    location: str
    text: str
    """Its headers, messages and body in lower case, with an archive unpacked."""
    written: set[str]
    """Tables, and "files" if a stored file changed."""
    read_the_form: bool
    is_page: bool
    is_download: bool
    keeps_the_address: bool
    """Whether the sender's IP address went into the database, a file or a cookie."""


@contextmanager
def undone():
    """Put the database and the files back afterwards. Gives the files that had changed."""
    before, changed = _stored_files(), {}
    with transaction.atomic():
        yield changed
        transaction.set_rollback(True)
    changed |= dict.fromkeys(before.keys() - (now := _stored_files()).keys(), b"")
    changed |= now.items() - before.items()
    for path in map(Path, changed):
        if str(path) in before:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(before[str(path)])
        else:
            path.unlink()


def call(client, method, path, **options):
    cookies, statements = copy.deepcopy(client.cookies), []
    with undone() as files:
        database = connection.connection
        changes = database.total_changes
        database.set_trace_callback(statements.append)
        try:
            response = getattr(client, method.lower())(path, **options, **FROM_SENDER)
            body = _unpacked(response.getvalue())
        finally:
            database.set_trace_callback(None)
        written, kept = set(), [statements, response.cookies, files]
        if database.total_changes > changes:
            written = {name for sql in statements for name in WRITE.findall(sql[:200])} or {"?"}
        if "django_session" in written:
            kept += [session.get_decoded() for session in Session.objects.all()]
    client.cookies = cookies
    written |= {"files"} if files else set()
    notices = " ".join(map(str, getattr(response.wsgi_request, "_messages", [])))
    headers = f"{response.headers} {response.cookies} {notices}"
    return Answer(
        status=response.status_code,
        location=response.get("Location", ""),
        text=f"{headers} {body.decode(errors='replace')}".lower(),
        written=written - {"django_session"},
        read_the_form=response.wsgi_request._read_started,
        is_page="text/html" in response.get("Content-Type", ""),
        is_download="attachment" in response.get("Content-Disposition", ""),
        keeps_the_address=SENDER in str(kept),
    )


def _unpacked(body):
    if not body.startswith(b"PK"):
        return body
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        return b" ".join(name.encode() + archive.read(name) for name in archive.namelist())


def _stored_files():
    """Each file's content. It is read again only if its stamp has changed."""
    found = {}
    for folder, _, names in os.walk(settings.MEDIA_ROOT):
        for name in names:
            stat = os.stat(path := f"{folder}/{name}")  # noqa: PTH116
            found[path] = _content(path, stat.st_mtime_ns, stat.st_size)
    return found


@cache
def _content(path, *stamp):
    return Path(path).read_bytes()
