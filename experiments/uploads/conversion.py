"""Convert whatever a participant sent to a small JPEG, or tell them what to do instead."""

import base64
import binascii
import hashlib
import re
import threading
from dataclasses import dataclass
from functools import cache
from typing import IO, TYPE_CHECKING
from urllib.parse import unquote_to_bytes

from foundation.errors import UserError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SIDE = 1600
MIN_SIDE = 32
QUALITY = 85
HASH_SIDE = 16
SAME_PICTURE_BITS = 40
"""Of 256. See docs/experiments.md for how far copies and different photographs lie apart."""

COPY_ADVICE = (
    "Right-click the picture (on a phone, press and hold it) and choose “Copy image” or "
    "“Save image”, then paste or choose it here."
)
NOT_PICTURES = {
    rb"^(<\?xml[^>]*>\s*|<!--.*?-->\s*|<!doctype svg[^>]*>\s*)*<svg": (
        "That is an SVG drawing, which we cannot take. Pick another picture, or take a screenshot."
    ),
    rb"^((https?|file|blob):|www\.)|\[internetshortcut\]|\[desktop entry\]"
    rb"|<key>url<|bplist00.{1,8}url": (
        f"That is a link to a picture, not the picture itself. {COPY_ADVICE}"
    ),
    rb"<(!doctype html|html|head|body|meta|img|a )|^(from|mime-version):|webmainresource": (
        f"That is a web page, not a picture. {COPY_ADVICE}"
    ),
    rb"^%pdf": "That is a PDF, not a picture. Take a screenshot of the picture, and add that.",
}
DATA_URL = re.compile(rb"\s*data:([^,]{0,200}),", re.IGNORECASE)


class UnusableImageError(UserError):
    pass


@dataclass(frozen=True)
class ConvertedImage:
    jpeg: bytes
    fingerprint: str
    format: str
    width: int
    """Of the original image."""
    height: int
    original_sha256: str


def too_large_message(limit_mb: int) -> str:
    return (
        f"That file is larger than {limit_mb} MB, our limit. "
        "Pick a smaller picture, or take a screenshot of this one and add that."
    )


def convert(file: IO[bytes], limit_mb: int) -> ConvertedImage:
    """Judged by its bytes alone. A link is never followed."""
    from foundation.files import imaging

    if file.seek(0, 2) > limit_mb * 1_000_000:
        raise UnusableImageError(too_large_message(limit_mb))

    def work() -> ConvertedImage:
        file.seek(0)
        content = _decode_data_url(file.read())
        try:
            decoded = imaging.decode_within(content, MAX_SIDE)
        except imaging.OversizedImageError:
            raise UnusableImageError(
                "That picture has too many pixels. Take a screenshot of it, and add that."
            ) from None
        except imaging.BadImageError:
            raise UnusableImageError(_advice(content)) from None
        if min(decoded.width, decoded.height) < MIN_SIDE:
            raise UnusableImageError(
                "That picture is too small to make out; it may not have finished loading. "
                "Click it to open it larger, and try again."
            )
        jpeg, mark = imaging.to_jpeg(decoded.pixels, QUALITY), fingerprint(decoded.pixels)
        original = hashlib.sha256(content).hexdigest()
        return ConvertedImage(jpeg, mark, decoded.format, decoded.width, decoded.height, original)

    return imaging.run_on_decoding_thread(work)


@cache
def warm_up() -> None:
    """Load the libraries while the first participant searches, so that their upload need not."""

    def load() -> None:
        from foundation.files import imaging

        fingerprint(imaging.Image.new("L", (HASH_SIDE, HASH_SIDE)))

    threading.Thread(target=load).start()


def fingerprint(pixels: "Image") -> str:
    import imagehash

    # The library's own resizing is slow, so do most of it first.
    factors = tuple(max(1, side // (HASH_SIDE * 8)) for side in pixels.size)
    return str(imagehash.phash(pixels.reduce((factors[0], factors[1])), HASH_SIDE))


def distance(first: str, second: str) -> int:
    return (int(first, 16) ^ int(second, 16)).bit_count()


def _decode_data_url(content: bytes) -> bytes:
    if not (header := DATA_URL.match(content)):
        return content
    data = unquote_to_bytes(content[header.end() :])
    try:
        return base64.b64decode(data + b"==") if b"base64" in header[1].lower() else data
    except binascii.Error:
        raise UnusableImageError(f"Only a part of that picture arrived. {COPY_ADVICE}") from None


def _advice(content: bytes) -> str:
    start = content[:4000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    for pattern, advice in NOT_PICTURES.items():
        if re.search(pattern, start, re.DOTALL):
            return advice
    return (
        "We cannot read that as a picture; it may be damaged, or another kind of file. "
        + COPY_ADVICE
    )
