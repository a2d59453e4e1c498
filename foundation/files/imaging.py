"""The one image decoder: any supported file in, upright 8-bit sRGB out."""

import io
import tempfile
import threading
import warnings
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from foundation.errors import UserError
from foundation.files import jpeg_markers
from foundation.subprocesses import count_cores

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "HEIF")
SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"II*\0", b"MM\0*")
BRANDS = (b"WEBP", b"avif", b"heic", b"heix", b"mif1")
QUALITY = 90
ROWS_PER_STRIP = 64
MAX_BYTES = 200_000_000
MAX_PIXELS = 120_000_000
LARGE_PIXELS = 6_000_000
MAX_PIXELS_UNHALVED = 52_000_000
MAX_PIXELS_PER_REQUEST = 52_000_000
"""After a JPEG's own reduction. A phone's largest HEIC has 50 million."""

TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""The transpose that makes an image upright, by its EXIF orientation."""

T = TypeVar("T")
P = ParamSpec("P")
Edges = tuple[int, int, int, int]
"""Left, top, right and bottom."""

_decoding_threads = ThreadPoolExecutor(min(count_cores(), 4), "decoding")
_one_large_image = threading.Lock()

pillow_heif.register_heif_opener()
# Our own limit, checked before any pixel is decoded, replaces Pillow's warning.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)
# Damaged metadata is common and harmless; damaged pixels raise an error.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


class BadImageError(UserError):
    """The message is the reason, worded to follow a file's name."""


class OversizedImageError(BadImageError):
    pass


@dataclass(frozen=True)
class DecodedImage:
    pixels: Image.Image
    format: str
    width: int
    """Of the upright original, even where `pixels` is reduced."""
    height: int


class LazyRotation:
    """An upright image that stays in memory as it was stored. Only the requested parts are
    rotated, since rotating a whole large photograph would hold it in memory twice.
    """

    def __init__(self, stored: Image.Image, orientation: int) -> None:
        self.stored, self.orientation = stored, orientation
        self.width, self.height = stored.size[::-1] if orientation >= 5 else stored.size
        self.size = self.width, self.height

    def crop(self, box: Edges) -> Image.Image:
        return self.stored.crop(self._as_stored(box)).transpose(TRANSPOSES[self.orientation])

    def reduce(self, factor: int, box: Edges) -> Image.Image:
        return self.stored.reduce(factor, self._as_stored(box)).transpose(
            TRANSPOSES[self.orientation]
        )

    def _as_stored(self, box: Edges) -> Edges:
        left, top, right, bottom = box
        if self.orientation in (2, 3, 6, 7):
            left, right = self.width - right, self.width - left
        if self.orientation in (3, 4, 7, 8):
            top, bottom = self.height - bottom, self.height - top
        return (top, left, bottom, right) if self.orientation >= 5 else (left, top, right, bottom)


UprightImage = Image.Image | LazyRotation


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise OversizedImageError(
            f"too large: {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB"
        )


def _end_marker_optional(
    decoder: Callable[Concatenate[bytes, P], T],
) -> Callable[Concatenate[bytes, P], T]:
    """Some cameras and servers leave it off a JPEG. Only a file that failed is examined."""

    @wraps(decoder)
    def tolerant(content: bytes, /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return decoder(content, *args, **kwargs)
        except BadImageError as error:
            if isinstance(error, OversizedImageError) or not jpeg_markers.has_every_scan(content):
                raise
        # libjpeg would fill in a last scan that was cut short. One that is whole ends by itself,
        # and gives the same pixels whatever follows it.
        if len(set(map(_pixel_checksum, jpeg_markers.with_fillers(content)))) > 1:
            raise BadImageError("damaged or cut short")
        return decoder(content + jpeg_markers.END, *args, **kwargs)

    return tolerant


@_end_marker_optional
def decode(
    content: bytes, *, at_least: int | None = None, max_pixels: int = MAX_PIXELS
) -> DecodedImage:
    """Decode a file by its bytes. An animation or a multi-page file gives its first frame.

    With `at_least`, a JPEG may come back reduced, but no smaller than that on either side.
    """
    with _open(content, max_pixels) as image:
        stored_size = image.size
        reduced = bool(at_least and image.draft(None, (at_least, at_least)))
        return _decode_opened(image, stored_size if reduced else None)


@_end_marker_optional
def decode_for_parts(content: bytes) -> UprightImage:
    """For cutting and shrinking, in the least memory. The very largest JPEGs come back halved."""
    with _open(content, MAX_PIXELS) as image:
        _halve_if_huge(image)
        image.load()
        orientation, pixels = _orientation(image), _to_srgb(image)
        if orientation not in TRANSPOSES:
            return pixels
        if pixels.width * pixels.height > LARGE_PIXELS:
            return LazyRotation(pixels, orientation)
        return pixels.transpose(TRANSPOSES[orientation])


@_end_marker_optional
def decode_within(content: bytes, longest: int) -> DecodedImage:
    """Decode to no more than `longest` pixels a side, in the time and memory of a web request.

    A larger image comes back between 5/8 of that and all of it, whichever is fastest.
    """
    with _open(content, MAX_PIXELS) as image:
        stored_size = image.size
        scale = longest * 5 / 8 / max(stored_size)
        min_size = (max(1, int(image.width * scale)), max(1, int(image.height * scale)))
        reduced = max(stored_size) > longest and bool(image.draft(None, min_size))
        if (pixels := image.width * image.height) > MAX_PIXELS_PER_REQUEST:
            raise _too_many_pixels(MAX_PIXELS_PER_REQUEST)
        with _one_large_image if pixels > LARGE_PIXELS else nullcontext():
            decoded = _decode_opened(image, stored_size if reduced else None, longest)
            image.close()
        return decoded


def run_on_decoding_thread(work: Callable[[], T]) -> T:
    """Every thread keeps the memory that it once used, so a few do all of a server's decoding."""
    return _decoding_threads.submit(work).result()


def to_jpeg(image: Image.Image, quality: int = QUALITY) -> bytes:
    """Pixels alone: no location, comment or other metadata."""
    # Pillow lets other threads run only while it encodes to a real file.
    with tempfile.TemporaryFile() as file:
        # The comment is the only metadata that Pillow copies by default.
        image.save(file, "JPEG", quality=quality, comment=b"")
        file.seek(0)
        return file.read()


def small_jpeg(image: Image.Image) -> bytes:
    """As `to_jpeg`, for an image so small that opening a file would cost more than encoding."""
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=QUALITY, comment=b"")
    return buffer.getvalue()


def _too_many_pixels(max_pixels: int) -> OversizedImageError:
    return OversizedImageError(f"too large: the limit is {max_pixels / 1e6:.0f} megapixels")


@contextmanager
def _open(content: bytes, max_pixels: int) -> Iterator[Image.Image]:
    if not content:
        raise BadImageError("the file is empty")
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as image:
            if image.width * image.height > max_pixels:
                raise _too_many_pixels(max_pixels)
            yield image
    except BadImageError:
        raise
    except Image.DecompressionBombError:
        raise _too_many_pixels(max_pixels) from None
    except UnidentifiedImageError:
        if content.startswith(SIGNATURES) or content[8:12] in BRANDS:
            raise BadImageError("damaged or cut short") from None
        raise BadImageError("not a JPEG, PNG, WebP, AVIF, GIF, TIFF or HEIC image") from None
    except Exception as error:  # Each decoder fails on damaged data in its own way.
        raise BadImageError(f"damaged or cut short ({str(error).strip()})") from error


def _halve_if_huge(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS_UNHALVED:
        image.draft(None, (image.width // 2, image.height // 2))


def _pixel_checksum(content: bytes) -> int:
    with _open(content, MAX_PIXELS) as image:
        _halve_if_huge(image)
        with _one_large_image if image.width * image.height > LARGE_PIXELS else nullcontext():
            checksum = 0
            for top in range(0, image.height, ROWS_PER_STRIP):
                strip = image.crop((0, top, image.width, top + ROWS_PER_STRIP))
                checksum = zlib.crc32(strip.tobytes(), checksum)
            image.close()
        return checksum


def _decode_opened(
    image: Image.Image, size_before_draft: tuple[int, int] | None, longest: int | None = None
) -> DecodedImage:
    file_format = "JPEG" if image.format == "MPO" else str(image.format)
    # Loading comes first: the TIFF and HEIC decoders rotate by themselves and clear the tag.
    image.load()
    width, height = size_before_draft or image.size
    orientation = _orientation(image)
    # Shrinking first avoids full-size copies in the conversion, where the mode allows it.
    if longest and image.mode in ("RGB", "RGBA", "L", "LA", "CMYK"):
        image = image if "transparency" in image.info else _shrink(image, longest)
    pixels = _shrink(_to_srgb(image), longest) if longest else _to_srgb(image)
    if longest and pixels is image:  # The caller closes the original.
        pixels = image.copy()
    if orientation in TRANSPOSES:
        pixels = pixels.transpose(TRANSPOSES[orientation])
        pixels.info = {}  # Otherwise its EXIF would still ask for a rotation.
        if orientation >= 5:
            width, height = height, width
    return DecodedImage(pixels, file_format, width, height)


def _shrink(image: Image.Image, longest: int) -> Image.Image:
    if (side := max(image.size)) <= longest:
        return image
    factor = -(-side // longest)
    if side / factor >= longest * 5 / 8:  # Averaging whole blocks is several times faster.
        return image.reduce(factor)
    width, height = (max(1, length * longest // side) for length in image.size)
    return image.resize((width, height), Image.Resampling.BILINEAR)


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Viewers show a photograph with unreadable EXIF as it is stored.
        return 1


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I") or image.mode == "F":
        image = _to_eight_bits(image)
    alpha = None
    if image.has_transparency_data:
        grey = image.mode in ("1", "L", "LA")
        image = image.convert("RGBA")
        alpha, image = image.getchannel("A"), image.convert("L" if grey else "RGB")
    elif image.mode == "P":
        image = image.convert("RGB")
    pixels = _apply_profile(image, profile)
    if alpha is not None:
        pixels = Image.composite(pixels, Image.new("RGB", pixels.size, "white"), alpha)
    return pixels


def _apply_profile(image: Image.Image, profile: bytes | None) -> Image.Image:
    # A camera's photograph is large, and needs no copy.
    in_place = image.format in ("JPEG", "MPO", "PNG") and image.mode == "RGB"
    if profile:
        # A profile that is damaged, or is for another colour space, is ignored as viewers do.
        with suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if image.mode != "RGB" or "sRGB" not in (source.profile.profile_description or ""):
                target = ImageCms.createProfile("sRGB")
                converted = ImageCms.profileToProfile(
                    image, source, target, outputMode="RGB", inPlace=in_place
                )
                return converted or image
    return image if in_place else image.convert("RGB")


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey, which Pillow's own conversion would clip to white."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    if image.mode.startswith("I;16"):
        white = 65535.0
    else:  # 32-bit files declare no range.
        peak = float(values.max())
        white = next((top for top in (1.0, 255.0, 65535.0) if peak <= top), peak)
    grey = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]).convert("L"))
    return grey
