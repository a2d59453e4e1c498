import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from numpy.testing import assert_allclose
from PIL import ExifTags, Image, ImageCms

from foundation.files import imaging
from tests.support.images import FORMATS, QUARTERS, card, encoded, quarters

LOSSY = 14
Turn = Image.Transpose
# What a camera does to an upright scene before it writes each EXIF orientation.
STORED_AS = {
    2: Turn.FLIP_LEFT_RIGHT,
    3: Turn.ROTATE_180,
    4: Turn.FLIP_TOP_BOTTOM,
    5: Turn.TRANSPOSE,
    6: Turn.ROTATE_90,
    7: Turn.TRANSVERSE,
    8: Turn.ROTATE_270,
}


def turned(file_format, orientation, scene=None, **options):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = (scene or card()).transpose(STORED_AS[orientation])
    return encoded(stored, file_format, exif=exif.tobytes(), **options)


def assert_is_the_card(decoded):
    assert (decoded.width, decoded.height) == decoded.pixels.size == (96, 64)
    assert decoded.pixels.mode == "RGB"
    assert_allclose(quarters(decoded.pixels), QUARTERS, atol=LOSSY)


def colour_of(content):
    pixels = imaging.decode(content).pixels
    assert pixels.mode == "RGB"
    return pixels.getpixel((4, 4))


@pytest.mark.parametrize("file_format", FORMATS)
def test_each_format_is_known_by_its_bytes(file_format):
    decoded = imaging.decode(encoded(card(), file_format))
    assert decoded.format == file_format
    assert_is_the_card(decoded)


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
def test_rotation_is_applied_once(file_format, orientation):
    decoded = imaging.decode(turned(file_format, orientation))
    assert_is_the_card(decoded)
    assert_is_the_card(imaging.decode(imaging.to_jpeg(decoded.pixels)))


@pytest.mark.parametrize("orientation", STORED_AS)
def test_a_compressed_tiff_is_rotated_once(orientation):
    """Pillow reads these by another decoder."""
    assert_is_the_card(imaging.decode(turned("TIFF", orientation, compression="tiff_lzw")))


def test_a_heic_with_the_rotation_in_both_places_is_rotated_once():
    content = turned("HEIF", 6)
    assert b"irot" in content
    exif = Image.Exif()
    exif.load(pillow_heif.open_heif(content).info["exif"])
    assert exif[ExifTags.Base.Orientation] == 6
    assert_is_the_card(imaging.decode(content))


@pytest.mark.parametrize("file_format", ["JPEG", "TIFF", "HEIF", "AVIF", "WEBP"])
def test_a_reduced_image_gives_its_upright_full_size(file_format):
    decoded = imaging.decode(turned(file_format, 6, card(480, 320)), at_least=100)
    assert (decoded.width, decoded.height) == (480, 320)
    assert min(decoded.pixels.size) >= 100
    assert_allclose(quarters(decoded.pixels), QUARTERS, atol=LOSSY)


def test_a_heic_with_a_thumbnail_gives_its_full_size():
    content = turned("HEIF", 6, card(480, 320), thumbnails=[128])
    for at_least in (None, 1):
        decoded = imaging.decode(content, at_least=at_least)
        assert (decoded.width, decoded.height) == (480, 320)


def test_unreadable_exif_leaves_the_image_as_stored():
    assert_is_the_card(imaging.decode(encoded(card(), "JPEG", exif=b"Exif\0\0not exif")))


@pytest.mark.parametrize("file_format", ["JPEG", "TIFF"])
def test_cmyk_is_not_inverted(file_format):
    assert_is_the_card(imaging.decode(encoded(card().convert("CMYK"), file_format)))


@pytest.mark.parametrize("file_format", FORMATS)
def test_grey_stays_grey(file_format):
    content = encoded(Image.new("L", (32, 32), 100), file_format)
    assert_allclose(colour_of(content), [100] * 3, atol=2)


@pytest.mark.parametrize(
    ("file_format", "values"),
    [
        ("PNG", np.uint16(100 * 257)),
        ("TIFF", np.uint16(100 * 257)),
        ("HEIF", np.uint16(100 * 257)),
        ("TIFF", np.int32(100 * 257)),
        ("TIFF", np.float32(100 / 255)),
    ],
)
def test_deep_grey_is_scaled_not_clipped(file_format, values):
    content = encoded(Image.fromarray(np.full((32, 32), values)), file_format)
    assert_allclose(colour_of(content), [100] * 3, atol=2)


def test_a_big_endian_sixteen_bit_tiff_is_scaled():
    image = Image.frombytes("I;16B", (8, 8), struct.pack(">H", 100 * 256) * 64)
    assert colour_of(encoded(image, "TIFF")) == (100, 100, 100)


@pytest.mark.parametrize("ending", [".png", ".tiff"])
def test_sixteen_bit_colour_keeps_its_colours(ending):
    import cv2

    bgr = np.asarray(card())[:, :, ::-1].astype(np.uint16) * 257
    assert_is_the_card(imaging.decode(cv2.imencode(ending, bgr)[1].tobytes()))


@pytest.mark.parametrize("file_format", ["PNG", "WEBP", "AVIF", "GIF", "TIFF", "HEIF"])
def test_transparency_shows_white_not_the_hidden_colour(file_format):
    image = card().convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 48, 32))
    shown = quarters(imaging.decode(encoded(image, file_format)).pixels)
    assert_allclose(shown, [(255, 255, 255), *QUARTERS[1:]], atol=LOSSY)


@pytest.mark.parametrize(("mode", "colour"), [("RGBA", (0, 0, 0, 128)), ("LA", (0, 128))])
def test_half_transparency_is_blended(mode, colour):
    assert colour_of(encoded(Image.new(mode, (8, 8), colour))) == (127, 127, 127)


@pytest.mark.parametrize(("mode", "key"), [("L", 0), ("RGB", (0, 0, 0)), ("P", 0), ("I;16", 0)])
def test_a_png_colour_key_is_transparent(mode, key):
    assert colour_of(encoded(Image.new(mode, (8, 8)), transparency=key)) == (255, 255, 255)


def test_a_colour_profile_is_applied():
    # sRGB's own profile under another name, with its red and blue primaries exchanged.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    profile = profile.replace(b"rXYZ", b"_XYZ").replace(b"bXYZ", b"rXYZ").replace(b"_XYZ", b"bXYZ")
    content = encoded(Image.new("RGB", (8, 8), (200, 0, 0)), icc_profile=profile)
    assert_allclose(colour_of(content), (0, 0, 200), atol=2)


def test_a_damaged_colour_profile_is_ignored():
    assert_is_the_card(imaging.decode(encoded(card(), "JPEG", icc_profile=b"not a profile")))


@pytest.mark.parametrize("file_format", ["GIF", "WEBP", "TIFF", "PNG", "MPO"])
def test_several_frames_give_the_first(file_format):
    rest = [Image.new("RGB", card().size)]
    content = encoded(card(), file_format, save_all=True, append_images=rest)
    assert_is_the_card(imaging.decode(content))


def test_what_is_shown_carries_no_metadata():
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "a private name"
    content = encoded(card(), "JPEG", exif=exif.tobytes(), comment="a private note")
    assert b"private" not in imaging.to_jpeg(imaging.decode(content).pixels)


@pytest.mark.parametrize("at_least", [None, 1])
@pytest.mark.parametrize("file_format", FORMATS)
def test_a_file_cut_short_is_refused(file_format, at_least):
    noise = np.random.default_rng(0).integers(256, size=(64, 96, 3), dtype=np.uint8)
    content = encoded(Image.fromarray(noise), file_format)
    with pytest.raises(imaging.BadImageError, match="damaged or cut short"):
        imaging.decode(content[: len(content) // 2], at_least=at_least)


JPEGS = {
    "baseline": {},
    "optimised": {"optimize": True, "subsampling": 0},
    "restarts": {"restart_marker_blocks": 1},
    "progressive": {"progressive": True},
    "progressive with restarts": {"progressive": True, "restart_marker_rows": 1},
    "with a thumbnail": {"progressive": True, "comment": encoded(card(), "JPEG")},
}
DECODERS = [
    lambda content: imaging.decode(content).pixels,
    lambda content: imaging.decode(content, at_least=1).pixels,
    lambda content: imaging.decode_within(content, 16).pixels,
    imaging.decode_for_parts,
]


def grainy(file_format, **options):
    noise = np.random.default_rng(0).integers(256, size=(27, 41, 3), dtype=np.uint8)
    return encoded(Image.fromarray(noise), file_format, **options)


@pytest.mark.parametrize(
    ("content", "end"),
    [
        *((grainy("JPEG", **options), 2) for options in JPEGS.values()),
        (grainy("JPEG", progressive=True), 1),
        (grainy("PNG"), 12),
        (grainy("GIF"), 1),
    ],
    ids=[*JPEGS, "half of the marker", "png", "gif"],
)
def test_a_file_that_lacks_only_its_end_marker_is_the_same_image(content, end):
    for decoder in DECODERS:
        assert decoder(content[:-end]).tobytes() == decoder(content).tobytes()


@pytest.mark.parametrize("kind", JPEGS)
def test_a_jpeg_that_lost_any_picture_data_is_refused(kind):
    content = grainy("JPEG", quality=50, **JPEGS[kind])
    for length in range(1, len(content) - 2):
        with pytest.raises(imaging.BadImageError):
            imaging.decode(content[:length], at_least=1)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "the file is empty"),
        (b"<html>404</html>", "not a JPEG, PNG"),
        (encoded(card(), "BMP"), "not a JPEG, PNG"),
        (encoded(card(), "EPS"), "not a JPEG, PNG"),
    ],
    ids=["empty", "html", "bmp", "eps"],
)
def test_other_files_are_refused(content, reason):
    with pytest.raises(imaging.BadImageError, match=reason):
        imaging.decode(content)


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    content = io.BytesIO(encoded(card()))
    header = b"IHDR" + struct.pack(">LLBBBBB", side, side, 8, 2, 0, 0, 0)
    content.seek(12)
    content.write(header + struct.pack(">L", zlib.crc32(header)))
    with pytest.raises(imaging.OversizedImageError, match="the limit is 120 megapixels"):
        imaging.decode(content.getvalue())
