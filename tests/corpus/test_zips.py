import struct
import zipfile
import zlib

import pytest

from corpus import ingest
from corpus.models import ImageOccurrence
from foundation.errors import UserError
from foundation.files import imaging
from tests.support.images import plain

pytestmark = pytest.mark.django_db


class RawName(zipfile.ZipInfo):
    """A member whose name is written as given, with no flag that says how it is encoded."""

    def __init__(self, raw, extra=b""):
        super().__init__(raw.decode("cp437"))
        self.extra = extra

    def _encodeFilenameFlags(self):
        return self.filename.encode("cp437"), self.flag_bits


def make_zip(path, names):
    with zipfile.ZipFile(path, "w") as archive:
        for number, name in enumerate(names):
            archive.writestr(name, plain(number))
    return path


def places_from(path):
    added = ingest.add_images("photos", path)
    assert added.rejected == []
    return list(ImageOccurrence.objects.values_list("file", "category"))


def patch_first_member(path, offset, value):
    content = bytearray(path.read_bytes())
    struct.pack_into("<H", content, content.index(b"PK\x01\x02") + offset, value)
    path.write_bytes(content)


def test_a_zip_from_the_macos_finder(tmp_path):
    names = [
        "My photos/",
        "My photos/.DS_Store",
        "My photos/infirmie\u0300re/",
        "My photos/infirmie\u0300re/a.png",
        "__MACOSX/My photos/infirmie\u0300re/._a.png",
    ]
    path = make_zip(tmp_path / "Archive.zip", [RawName(name.encode()) for name in names])
    assert places_from(path) == [("infirmière/a.png", "infirmière")]


def test_a_zip_from_windows_explorer(tmp_path):
    names = ["Fotos/Ärztin/a.png", "Fotos/Ärztin/Thumbs.db", "Fotos/médico/São.png"]
    path = make_zip(tmp_path / "Fotos.zip", [RawName(name.encode("cp850")) for name in names])
    assert places_from(path) == [("médico/São.png", "médico"), ("Ärztin/a.png", "Ärztin")]


def test_a_zip_from_powershell_has_backslashes(tmp_path):
    path = make_zip(tmp_path / "a.zip", ["chef\\", "chef\\a.png", "nurse\\b.png"])
    assert places_from(path) == [("chef/a.png", "chef"), ("nurse/b.png", "nurse")]


def test_a_zip_from_winrar_has_the_true_name_in_a_field(tmp_path):
    raw = "врач/a.png".encode("cp866")
    value = struct.pack("<BL", 1, zlib.crc32(raw)) + "врач/a.png".encode()
    member = RawName(raw, struct.pack("<HH", 0x7075, len(value)) + value)
    assert places_from(make_zip(tmp_path / "a.zip", [member])) == [("врач/a.png", "врач")]


@pytest.mark.parametrize(
    ("archive", "member", "category"),
    [
        ("photos.zip", "photos/a.png", ""),
        ("Photos (1).zip", "photos/a.png", ""),
        ("photos.zip", "chef/a.png", "chef"),
        ("photos.zip", "./医生/a.png", "医生"),
        ("renamed.zip", "photos/chef/a.png", "chef"),
        ("no ending", "a.png", ""),
    ],
)
def test_the_folder_that_was_compressed_is_no_category(tmp_path, archive, member, category):
    assert places_from(make_zip(tmp_path / archive, [member]))[0][1] == category


def test_members_are_never_written_under_their_own_names(tmp_path, settings):
    (tmp_path / "inner").mkdir()
    path = make_zip(tmp_path / "inner/a.zip", ["../a.png", f"{tmp_path}/b.png"])
    assert len(places_from(path)) == 2
    assert [*tmp_path.rglob("*.png"), *settings.HOME.rglob("*.png")] == []


@pytest.mark.parametrize(
    ("offset", "value", "reason"),
    [
        (8, 1, "locked with a password"),
        (10, 9, "compressed in a way that cannot be read"),
        (16, 0, "damaged inside the zip"),
        (26, imaging.MAX_BYTES // 65536 + 1, "too large"),
    ],
)
def test_a_bad_member_is_listed_and_the_rest_go_on(tmp_path, offset, value, reason):
    path = make_zip(tmp_path / "a.zip", ["a.png", "b.png"])
    patch_first_member(path, offset, value)
    added = ingest.add_images("photos", path)
    assert [(file, text[: len(reason)]) for file, text in added.rejected] == [("a.png", reason)]
    assert added.images == 1


def test_a_zip_cut_short_is_refused(tmp_path):
    path = make_zip(tmp_path / "a.zip", ["a.png"])
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(UserError, match="not a folder or a whole zip file"):
        ingest.add_images("photos", path)
