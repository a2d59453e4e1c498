"""Zip files. Members are read into memory one by one, and never unpacked onto the disk."""

import re
import struct
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

from corpus.sources.base import FileSource, SourceFile, clean_name, is_hidden
from foundation.errors import UserError
from foundation.files import imaging, zips

# What a browser or a file manager adds to a second copy: "photos (1)", "photos 2", "photos copy".
COPY_SUFFIX = r"( ?\(\d+\)| \d+| (- )?copy)?"
UTF8_FLAG = 0x800
ENCRYPTED_FLAG = 0x1
UNICODE_PATH_FIELD = 0x7075


@contextmanager
def open_zip(path: Path, *, alone: bool = True) -> Iterator[FileSource]:
    """Of several that are added together, `nurse.zip` keeps its folder `nurse` as a category."""
    stack = ExitStack()
    try:
        archive = stack.enter_context(zips.open_archive(path))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise UserError(
            f"{path} is not a folder or a whole zip file. "
            "Put the images in a folder, or make or download the zip again."
        ) from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    with stack:
        named = [(_name(member), member) for member in archive.infolist()]
        named = [(name, m) for name, m in named if not name.endswith("/") and not is_hidden(name)]
        zips.check_expansion(path, (m for _, m in named if m.file_size <= imaging.MAX_BYTES))
        named.sort(key=lambda pair: PurePosixPath(pair[0]))
        wrapper = _wrapper((name for name, _ in named), clean_name(path.stem) if alone else "")
        files = [
            SourceFile(name.removeprefix(wrapper), partial(_read, archive, member))
            for name, member in named
        ]
        yield FileSource(clean_name(str(path)), files)


def _name(member: zipfile.ZipInfo) -> str:
    name = member.orig_filename
    if not member.flag_bits & UTF8_FLAG:
        raw = name.encode("cp437")
        # macOS writes UTF-8 without saying so; Windows writes its DOS code page.
        try:
            name = (_unicode_path(member.extra, raw) or raw).decode()
        except UnicodeDecodeError:
            name = raw.decode("cp850")
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").lstrip("/")


def _unicode_path(extra: bytes, raw_name: bytes) -> bytes | None:
    """WinRAR and 7-Zip add the true name in a field that Python 3.11 does not read."""
    heading = struct.pack("<BL", 1, zlib.crc32(raw_name))
    while len(extra) >= 4:
        field, size = struct.unpack("<HH", extra[:4])
        value, extra = extra[4 : 4 + size], extra[4 + size :]
        if field == UNICODE_PATH_FIELD and value.startswith(heading):
            return value.removeprefix(heading)
    return None


def _wrapper(names: Iterable[str], archive_name: str) -> str:
    """The one folder that compressing a folder puts around everything. It is no category."""
    paths = [name.split("/") for name in names]
    tops = {path[0] if len(path) > 1 else "" for path in paths}
    if len(tops) != 1 or not (top := tops.pop()):
        return ""
    named_after_it = re.fullmatch(re.escape(top) + COPY_SUFFIX, archive_name, re.IGNORECASE)
    return top + "/" if named_after_it or any(len(path) > 2 for path in paths) else ""


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    imaging.check_size(member.file_size)
    if member.flag_bits & ENCRYPTED_FLAG:
        raise imaging.BadImageError("locked with a password; unpack the zip and add the folder")
    try:
        return zips.read(archive, member)
    except NotImplementedError:
        raise imaging.BadImageError(
            "compressed in a way that cannot be read; unpack the zip and add the folder"
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        raise imaging.BadImageError("damaged inside the zip") from None
