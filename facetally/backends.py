"""The database, the broker and the storage that the environment variables configure."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from foundation.errors import UserError
from foundation.files.data_folder import MOVED_FILE

INSTALL_LINE = 'pip install ".[servers]"'
POSTGRES_SESSION = {
    # An acknowledged answer is on the disk, whatever the server's own setting.
    "synchronous_commit": "on",
    "lock_timeout": "60s",
    # A machine that vanishes in mid-transaction loses its locks within half a minute.
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    "jit": "off",
    "timezone": "UTC",
}


def require_extra(purpose: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise UserError(f"{purpose} needs the servers extra. In a clone, run: {INSTALL_LINE}")


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def database(home: Path) -> dict[str, Any]:
    url = variable("DATABASE_URL")
    if not url and (home / MOVED_FILE).exists():  # Do not start a new, empty database.
        raise UserError(f"The data in {home} was moved to PostgreSQL. Set DATABASE_URL.")
    return postgres(url) if url else sqlite(home)


def sqlite(home: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": home / "facetally.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # A deferred transaction that turns to writing fails at once if another writer is busy.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # FULL: a commit, and so an acknowledged answer, is on the disk.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }


def postgres(url: str) -> dict[str, Any]:
    # The URL holds a password, so no message repeats it.
    malformed = UserError(
        "DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:5432/NAME, with any / ? # or "
        "@ in the password percent-encoded. Unset it to use SQLite."
    )
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise malformed from None
    if parts.scheme not in ("postgres", "postgresql") or not parts.path[1:] or "@" in parts.path:
        raise malformed
    require_extra("DATABASE_URL", "psycopg")
    options = {"connect_timeout": "10", "keepalives_idle": "10", **dict(parse_qsl(parts.query))}
    defaults = [f"-c {name}={value}" for name, value in POSTGRES_SESSION.items()]
    options["options"] = " ".join([*defaults, options.get("options", "")]).strip()
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": unquote(parts.path[1:]),
        "USER": unquote(parts.username or ""),
        "PASSWORD": unquote(parts.password or ""),
        "HOST": unquote(parts.hostname or ""),
        "PORT": port or "",
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": options,
    }


def broker() -> str:
    if not (url := variable("CELERY_BROKER_URL")):
        return ""
    if not url.startswith(("redis://", "rediss://")):
        raise UserError("CELERY_BROKER_URL must look like redis://:PASSWORD@HOST:6379/0.")
    if not variable("DATABASE_URL"):
        raise UserError("CELERY_BROKER_URL needs DATABASE_URL: machines cannot share SQLite.")
    if not variable("FACETALLY_SECRET_KEY"):
        raise UserError(
            "CELERY_BROKER_URL needs FACETALLY_SECRET_KEY, the same on every machine. "
            "If you have data already, it is the file secret-key in your data folder."
        )
    require_extra("CELERY_BROKER_URL", "celery", "redis")
    return url


def storage() -> dict[str, Any]:
    if not (bucket := variable("FACETALLY_S3_BUCKET")):
        return {"BACKEND": "foundation.files.storage.DurableStorage"}
    # Without them the client would query the cloud's metadata service.
    if not (variable("AWS_ACCESS_KEY_ID") and variable("AWS_SECRET_ACCESS_KEY")):
        raise UserError("FACETALLY_S3_BUCKET needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
    endpoint = variable("FACETALLY_S3_ENDPOINT")
    if endpoint and not endpoint.startswith(("http://", "https://")):
        raise UserError("FACETALLY_S3_ENDPOINT must look like https://s3.example.org.")
    require_extra("FACETALLY_S3_BUCKET", "boto3", "storages")
    name, _, folder = bucket.removeprefix("s3://").partition("/")
    return {
        "BACKEND": "foundation.files.bucket.BucketStorage",
        "OPTIONS": {
            "bucket_name": name,
            "location": folder.strip("/"),
            "endpoint_url": endpoint or None,
            "region_name": variable("AWS_DEFAULT_REGION") or None,
            "access_key": variable("AWS_ACCESS_KEY_ID"),
            "secret_key": variable("AWS_SECRET_ACCESS_KEY"),
        },
    }
