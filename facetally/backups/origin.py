"""Find the installation that a backup came from, which holds the erasures made since."""

import hashlib
import secrets
from datetime import datetime
from pathlib import Path
from typing import Any

from django.conf import settings

from facetally.backups import archive
from foundation.files import data_folder, erasure_log, storage

ID_FILE = "folder-id"
"""Never backed up. So a restored copy, which has the same key, is not mistaken for the original."""
LAST_MADE = "last-backup"


def describe() -> dict[str, str]:
    """Identify this installation, for a backup that is being made."""
    if bucket := _bucket():
        return {"bucket": bucket}
    folder = data_folder.folder()
    # Create it, so that having no erasures can be distinguished from having lost them.
    (folder / archive.FILES / erasure_log.FOLDER).mkdir(parents=True, exist_ok=True)
    if not _read_if_present(folder / ID_FILE):
        (folder / ID_FILE).write_text(secrets.token_hex(16))
    return {"folder": str(folder), "folder_id": _read_if_present(folder / ID_FILE)}


def find(backup: Path, about: dict[str, Any]) -> list[Path]:
    """The backup's own data folder, wherever it is found. A copy of it counts too."""
    named = [Path(about["origin"]["folder"])] if "folder" in about.get("origin", {}) else []
    usual = Path(data_folder.DEFAULT).expanduser()
    likely = dict.fromkeys([*named, data_folder.folder(), *backup.resolve().parents, usual])
    return [folder for folder in likely if _is_original(folder, backup, about)]


def is_our_bucket(about: dict[str, Any]) -> bool:
    return about.get("origin", {}).get("bucket") == _bucket() and any(storage.walk(""))


def key_fingerprint(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:16]


def _is_original(folder: Path, backup: Path, about: dict[str, Any]) -> bool:
    try:
        if (folder / data_folder.MOVED_FILE).exists():  # Its later erasures may be in a bucket.
            return False
        if "origin" in about:
            same = _read_if_present(folder / ID_FILE) == about["origin"].get("folder_id")
            return same and (folder / archive.FILES / erasure_log.FOLDER).is_dir()
        # A backup from 0.1.0 names no folder, so look for its key and a sign of that backup.
        mark, made_at = folder / LAST_MADE, datetime.fromisoformat(about["made_at"]).timestamp()
        return (
            key_fingerprint(_read_if_present(folder / data_folder.SECRET_FILE)) == about["key"]
            and (folder / archive.FILES).is_dir()
            and (
                folder in (data_folder.folder(), *backup.resolve().parents)
                or (mark.exists() and mark.stat().st_mtime >= made_at)
            )
        )
    except OSError:
        return False


def _bucket() -> str:
    options: Any = settings.STORAGES["default"].get("OPTIONS", {})
    if "bucket_name" not in options:
        return ""
    return "/".join(options[key] or "" for key in ("endpoint_url", "bucket_name", "location"))


def _read_if_present(path: Path) -> str:
    return path.read_text(errors="replace").strip() if path.is_file() else ""
