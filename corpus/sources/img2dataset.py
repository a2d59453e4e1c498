"""img2dataset's output: numbered shards, as folders of files or as WebDataset tars."""

import json
import tarfile
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from corpus import metadata
from corpus.sources import category_table
from corpus.sources.base import SourceRequest, SourceRow, encode_location, is_hidden
from foundation.errors import UserError
from foundation.files import imaging
from foundation.tables import stream_reader
from foundation.tables.reader import column_key
from foundation.tables.values import to_text

IMAGE_EXTENSIONS = (".jpg", ".jpeg", ".png", ".webp")
BOOKKEEPING = ("url", "status", "error_message", "exif", "width", "height")
CHECKSUMS = ("md5", "sha256", "sha512")
RESIZED = (
    "img2dataset resized these images, so small faces may be lost. "
    "Its --resize_mode no keeps their full size."
)


def recognises(request: SourceRequest) -> bool:
    if not request.path.is_dir():
        return False
    shards = _shards(request.path)
    return bool(shards) and (
        any(request.path.glob("[0-9]*_stats.json"))
        or shards[0].suffix == ".tar"
        or any(path.stem.isdecimal() for path in shards[0].glob("*.json"))
    )


def _shards(root: Path) -> list[Path]:
    numbered = (path for path in root.glob("[0-9]" * 5 + "*") if path.stem.isdecimal())
    return sorted(path for path in numbered if path.is_dir() or path.suffix == ".tar")


def rows(request: SourceRequest) -> Iterator[SourceRow]:
    for shard in _shards(request.path):
        for name, path, sidecar in _list_folder(shard) if shard.is_dir() else _list_tar(shard):
            record = _parse_sidecar(sidecar, f"{shard.name}/{name}")
            if record.get("width") != (record.get("original_width") or record.get("width")):
                request.note(RESIZED)
            yield _row(request, record, f"{shard.stem}/{name}", path)
        if (summary := shard.with_suffix(".parquet")).is_file():  # Only it has the failures.
            stream = stream_reader.stream_table(summary)
            for _, cells in stream.rows:
                record = dict(zip(stream.columns, cells, strict=True))
                if (status := record.get("status", "success")) != "success":
                    problem = f"{status}: {record.get('error_message', '')}"[:300]
                    yield _row(request, record, "", problem=problem)


def _list_folder(shard: Path) -> Iterator[tuple[str, str, bytes]]:
    for path in sorted(shard.iterdir()):
        if path.suffix.lower() in IMAGE_EXTENSIONS and not is_hidden(path.name):
            sidecar = path.with_suffix(".json")
            content = sidecar.read_bytes() if sidecar.is_file() else b"{}"
            yield path.name, encode_location(path), content


def _list_tar(shard: Path) -> Iterator[tuple[str, str, bytes]]:
    try:
        with tarfile.open(shard, "r:") as tar:
            files = (member for member in tar if member.isfile() and not is_hidden(member.name))
            members = sorted(files, key=lambda member: member.name)
            for _, sample in groupby(members, lambda member: Path(member.name).stem):
                parts = {Path(member.name).suffix.lower(): member for member in sample}
                sidecar = tar.extractfile(parts[".json"]) if ".json" in parts else None
                if image := next((parts[ext] for ext in IMAGE_EXTENSIONS if ext in parts), None):
                    location = encode_location(shard, f"{image.offset_data}+{image.size}")
                    yield image.name, location, sidecar.read() if sidecar else b"{}"
    except tarfile.TarError:
        raise UserError(f"{shard.name} is a damaged tar file.") from None


def read_member(shard: Path, part: str) -> bytes:
    offset, size = map(int, part.split("+"))
    imaging.check_size(size)
    with shard.open("rb") as file:
        file.seek(offset)
        return file.read(size)


def _parse_sidecar(sidecar: bytes, name: str) -> dict[str, str]:
    try:
        return {key: to_text(value) for key, value in json.loads(sidecar).items()}
    except (ValueError, AttributeError):
        raise UserError(f"The JSON file beside {name} is damaged.") from None


def _row(
    request: SourceRequest, record: Mapping[str, Any], name: str, path: str = "", problem: str = ""
) -> SourceRow:
    """Its category is a saved column of a usual name, or the one that the user named."""
    chosen = request.columns.get("category")
    keys = {column_key(column): column for column in record}
    default_names = [column_key(chosen)] if chosen else category_table.CATEGORY_NAMES
    category = next((keys[key] for key in default_names if key in keys), "")
    if chosen and not category:
        raise UserError(f"img2dataset saved no column '{chosen}'. It saved: {', '.join(record)}.")
    attributes = {
        metadata.attribute_name(column): cell
        for column, cell in record.items()
        if column not in (*BOOKKEEPING, *CHECKSUMS, category)
    }
    file = record.get("url") or name
    return SourceRow(file, path, record.get(category, ""), attributes, problem=problem)
