"""Find a model's weights on the disk, or fetch them from their makers."""

import hashlib
import time
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from foundation import storage
from foundation.errors import UserError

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
    if settings.MODELS_FOLDER:
        folder = Path(settings.MODELS_FOLDER).expanduser()
        if not folder.is_dir():
            raise UserError(f"FACETALLY_MODELS names {folder}, which is not a folder.")
        if (path := folder / model.name).is_file():
            if not _is_intact(model, path.read_bytes()):
                raise UserError(
                    f"{path} is not its makers' file (its SHA-256 differs). "
                    f"Replace it with {model.url}"
                )
            return path
    cached = cache_folder() / model.name
    return cached if cached.is_file() and _is_intact(model, cached.read_bytes()) else None


def download(model: ModelFile) -> Path | None:
    """Fetch into the cache. None if the address cannot be reached or serves something else."""
    import httpx

    if settings.OFFLINE:
        return None
    content = bytearray()
    deadline = time.monotonic() + DOWNLOAD_SECONDS
    try:
        with httpx.stream(
            "GET", model.url, timeout=CONNECT_SECONDS, follow_redirects=True
        ) as response:
            for chunk in response.raise_for_status().iter_bytes():
                content += chunk
                if time.monotonic() > deadline:
                    return None
    except httpx.HTTPError:
        return None
    if not _is_intact(model, bytes(content)):
        return None
    cache_folder().mkdir(exist_ok=True)
    with storage.replacing(cache_folder() / model.name) as file:
        file.write(content)
    return cache_folder() / model.name


def _is_intact(model: ModelFile, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == model.sha256
