"""Find a model's weights on the disk, or download them from their publisher."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from foundation import http
from foundation.errors import UserError
from foundation.files import text
from foundation.files.atomic import atomic_write

CONNECT_SECONDS = 4
DOWNLOAD_SECONDS = 30


@dataclass(frozen=True)
class ModelFile:
    name: str
    url: str
    sha256: str


def cache_folder() -> Path:
    return settings.HOME / "models"


def find(model: ModelFile) -> Path | None:
    """Look in FACETALLY_MODELS, then in the cache."""
    cached = cache_folder() / model.name
    is_cached = cached.is_file() and _is_intact(model, cached.read_bytes())
    if settings.MODELS_FOLDER:
        folder = Path(settings.MODELS_FOLDER).expanduser()
        if not folder.is_dir():
            raise UserError(f"FACETALLY_MODELS names {folder}, which is not a folder.")
        if (path := folder / model.name).is_file():
            if not _is_intact(model, content := text.read_bytes(path)):
                raise UserError(
                    f"{path} is not the published file (its SHA-256 differs). "
                    f"Replace it with {model.url}"
                )
            # The server's worker process takes jobs too, and may lack the variable.
            if not is_cached:
                _cache(model.name, content)
            return path
    return cached if is_cached else None


def download(model: ModelFile) -> Path | None:
    """Download into the cache. None if the URL cannot be reached or serves something else."""
    import httpx

    if settings.OFFLINE:
        return None
    content = bytearray()
    deadline = time.monotonic() + DOWNLOAD_SECONDS
    try:
        with (
            http.create_client(timeout=CONNECT_SECONDS, follow_redirects=True) as client,
            client.stream("GET", model.url) as response,
        ):
            for chunk in response.raise_for_status().iter_bytes():
                content += chunk
                if time.monotonic() > deadline:
                    return None
    except httpx.HTTPError:
        return None
    return _cache(model.name, bytes(content)) if _is_intact(model, bytes(content)) else None


def cache_derived(name: str, make: Callable[[], bytes]) -> bytes:
    """A cached file that is computed from weights. Its name must change when `make` does."""
    path = cache_folder() / name
    return (path if path.is_file() else _cache(name, make())).read_bytes()


def _cache(name: str, content: bytes) -> Path:
    path = cache_folder() / name
    try:
        path.parent.mkdir(exist_ok=True)
        with atomic_write(path) as file:
            file.write(content)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from error
    return path


def _is_intact(model: ModelFile, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == model.sha256
