"""The one image decoder: any supported file in, upright 8-bit sRGB out."""

import io
import warnings
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from foundation.errors import UserError

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "HEIF")
MAX_BYTES = 200_000_000
MAX_PIXELS = 120_000_000

pillow_heif.register_heif_opener()
# Our own limit, checked before any pixel is decoded, takes the place of Pillow's warning.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)
# Damaged metadata is common and harmless; damaged pixels raise an error.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


class BadImage(UserError):
    """The message says why, in words that can follow a file's name."""


class OversizedImage(BadImage):
    pass


@dataclass(frozen=True)
class Decoded:
    pixels: Image.Image
    format: str
    width: int
    """Of the upright original, even where `pixels` is reduced."""
    height: int


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise OversizedImage(
            f"too large: {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB"
        )


def decode(content: bytes, *, at_least: int | None = None, max_pixels: int = MAX_PIXELS) -> Decoded:
    """Decode a file by its bytes. An animation or a multi-page file gives its first frame.

    With `at_least`, a JPEG may come back reduced, but no smaller than that on either side.
    """
    if not content:
        raise BadImage("the file is empty")
    too_many = f"too large: the limit is {max_pixels / 1e6:.0f} megapixels"
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as image:
            if image.width * image.height > max_pixels:
                raise OversizedImage(too_many)
            return _decode_opened(image, at_least)
    except BadImage:
        raise
    except Image.DecompressionBombError:
        raise OversizedImage(too_many) from None
    except UnidentifiedImageError:
        raise BadImage("not a JPEG, PNG, WebP, AVIF, GIF, TIFF or HEIC image") from None
    except Exception as error:  # Each decoder fails on damaged data in its own way.
        raise BadImage(f"damaged or cut short ({str(error).strip()})") from error


def to_jpeg(image: Image.Image, quality: int = 90) -> bytes:
    """Pixels alone: no location, comment or other metadata."""
    bare = image.copy()
    bare.info = {}
    buffer = io.BytesIO()
    bare.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def _decode_opened(image: Image.Image, at_least: int | None) -> Decoded:
    file_format = "JPEG" if image.format == "MPO" else str(image.format)
    stored_size = image.size
    reduced = bool(at_least and image.draft(None, (at_least, at_least)))
    # Loading comes first: the TIFF and HEIC decoders rotate by themselves and clear the tag.
    image.load()
    width, height = stored_size if reduced else image.size
    orientation = _orientation(image)
    pixels = _to_srgb(image)
    if orientation in range(2, 9):
        pixels.info = {}
        pixels.getexif().clear()
        pixels.getexif()[ExifTags.Base.Orientation] = orientation
        ImageOps.exif_transpose(pixels, in_place=True)
        if orientation >= 5:
            width, height = height, width
    return Decoded(pixels, file_format, width, height)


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
    if profile:
        # A profile that is damaged, or is for another colour space, is ignored as viewers do.
        with suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if image.mode != "RGB" or "sRGB" not in (source.profile.profile_description or ""):
                target = ImageCms.createProfile("sRGB")
                if converted := ImageCms.profileToProfile(image, source, target, outputMode="RGB"):
                    return converted
    return image.convert("RGB")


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
