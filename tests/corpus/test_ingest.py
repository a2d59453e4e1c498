import errno
import os

import pytest
from django.core.files.storage import default_storage

from corpus import ingest, tables
from corpus.models import Collection, Image, ImageOccurrence
from corpus.moderation import reports
from corpus.sources import FileSource, SourceFile
from foundation.errors import UserError
from foundation.files import imaging, storage
from foundation.models import Project
from tests.support.images import FORMATS, add_files, card, crop_here, encoded, plain, write_files

pytestmark = pytest.mark.django_db


def places():
    return sorted(ImageOccurrence.objects.values_list("file", "category"))


def stored_files(settings):
    return [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]


def test_a_sub_folder_is_the_category(tmp_path):
    add_files(tmp_path, {"a.png": plain(1), "nurse/b.png": plain(2), "bing/chef/c.png": plain(3)})
    assert places() == [("a.png", ""), ("bing/chef/c.png", "bing/chef"), ("nurse/b.png", "nurse")]


def test_the_ending_does_not_matter(tmp_path):
    files = {f"{kind}.jpg": encoded(card(), kind) for kind in FORMATS}
    add_files(tmp_path, {**files, "no ending": plain(1)})
    found = dict(ImageOccurrence.objects.values_list("file", "image__format"))
    assert found == {**{f"{kind}.jpg": kind for kind in FORMATS}, "no ending": "PNG"}


@pytest.mark.parametrize("batch", [1, 200])
def test_identical_files_are_stored_once_and_keep_every_occurrence(
    tmp_path, settings, monkeypatch, batch
):
    monkeypatch.setattr(ingest, "FILES_PER_BATCH", batch)
    files = {"chef/a.png": plain(1), "chef/b.png": plain(1), "nurse/a.png": plain(1)}
    added = ingest.add_images("photos", write_files(tmp_path, files))
    assert added == ingest.IngestResult(images=1, copies=2)
    assert [file for file, _ in places()] == list(files)
    assert [path.read_bytes() for path in stored_files(settings)] == [plain(1)]
    assert Collection.objects.get().image_count == 1


def test_a_copy_in_a_second_source_is_another_occurrence(tmp_path):
    add_files(tmp_path / "google", {"chef/a.png": plain(1)})
    collection = add_files(tmp_path / "bing", {"chef/a.png": plain(1)})
    sources = [row[2] for row in tables.occurrences(collection).rows]
    assert sources == [str(tmp_path / "google"), str(tmp_path / "bing")]
    assert collection.image_count == 1


def test_adding_again_adds_only_what_is_new(tmp_path):
    add_files(tmp_path, {"a.png": plain(1)})
    added = ingest.add_images("photos", write_files(tmp_path, {"b.png": plain(2)}))
    assert added == ingest.IngestResult(images=1, known=1)
    assert Collection.objects.get().image_count == Image.objects.count() == 2


def test_the_same_folder_can_fill_two_collections(tmp_path):
    add_files(tmp_path, {"a.png": plain(1)})
    assert ingest.add_images("second", tmp_path) == ingest.IngestResult(images=1)


def test_an_edited_file_is_pointed_out(tmp_path, command):
    add_files(tmp_path, {"a.png": plain(1), "b.png": plain(2)})
    printed = command("images", "add", "photos", write_files(tmp_path, {"a.png": plain(3)}))
    assert "Changed since last added: 1 file, such as a.png" in printed
    assert "Changed" not in command("images", "add", "photos", tmp_path)


def test_bad_files_are_listed_and_the_rest_go_on(tmp_path, command):
    jpeg = encoded(card(400, 400), "JPEG")
    files = {"cut.jpg": jpeg[:-600], "empty.png": b"", "good.jpg": jpeg, "notes.txt": b"notes"}
    write_files(tmp_path, files)
    with (tmp_path / "huge.tif").open("wb") as file:
        file.truncate(imaging.MAX_BYTES + 1_000_000)
    (tmp_path / "link.jpg").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.jpg")

    printed = command("images", "add", "photos", tmp_path)

    reasons = {
        "cut.jpg": "damaged or cut short",
        "empty.png": "the file is empty",
        "huge.tif": "too large: 201 MB, and the limit is 200 MB",
        "link.jpg": "cannot be read (No such file or directory)",
        "notes.txt": "not a JPEG, PNG, WebP, AVIF, GIF, TIFF or HEIC image",
        "pipe.jpg": "not an ordinary file",
    }
    for file, reason in reasons.items():
        assert f"  {file}: {reason}" in printed
    assert "Added 1 image to 'photos'." in printed
    assert [row[0] for row in tables.rejected(Collection.objects.get()).rows] == list(reasons)


def test_a_fixed_file_leaves_the_list_of_rejections(tmp_path):
    collection = add_files(tmp_path, {"a.png": plain(1), "b.png": b""})
    assert collection.rejections.count() == 1
    add_files(tmp_path, {"b.png": plain(2)})
    assert collection.rejections.count() == 0


@pytest.mark.parametrize(
    ("files", "message"),
    [({}, "contains no files"), ({"notes.txt": b"notes"}, "contains no usable image")],
)
def test_nothing_usable_creates_nothing(tmp_path, command, files, message):
    with pytest.raises(UserError, match=message):
        command("images", "add", "photos", write_files(tmp_path, files))
    assert not Collection.objects.exists()


def test_what_the_system_leaves_in_folders_is_ignored(tmp_path):
    litter = [".DS_Store", "._a.png", "Thumbs.db", "chef/desktop.ini", ".git/x.png"]
    collection = add_files(tmp_path, {"a.png": plain(1), **dict.fromkeys(litter, plain(2))})
    assert places() == [("a.png", "")]
    assert not collection.rejections.exists()


def test_an_accent_has_one_spelling(tmp_path):
    folders = ["caf\u00e9", "cafe\u0301", os.fsdecode(b"caf\xe9")]
    try:
        add_files(tmp_path, {f"{name}/{n}.png": plain(n) for n, name in enumerate(folders)})
    except OSError:
        pytest.skip("needs a file system that takes names in Windows-1252")
    assert [category for _, category in places()] == ["caf\u00e9"] * 3


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    write_files(tmp_path, {"elsewhere/a.png": plain(1), "photos/b.png": plain(2)})
    (tmp_path / "photos/chef").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "photos")
    ingest.add_images("photos", tmp_path / "photos")
    assert places() == [("b.png", ""), ("chef/a.png", "chef")]


def test_a_data_folder_among_the_photographs_is_not_added(tmp_path, settings, detector):
    settings.HOME = tmp_path / "data"
    settings.MEDIA_ROOT = settings.HOME / "files"
    crop_here(add_files(tmp_path, {"a.png": plain(1)}))
    assert ingest.add_images("photos", tmp_path) == ingest.IngestResult(known=1)


def test_a_full_disk_stops_cleanly_and_the_next_run_finishes(tmp_path, monkeypatch):
    def full(name, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_files(tmp_path, {"a.png": plain(1)})
    with monkeypatch.context() as patch, pytest.raises(UserError, match="No space left"):
        patch.setattr(default_storage, "save", full)
        ingest.add_images("photos", tmp_path)
    assert not Collection.objects.exists()
    assert ingest.add_images("photos", tmp_path).images == 1


def test_adding_again_puts_back_a_lost_copy(tmp_path):
    image = add_files(tmp_path, {"a.png": plain(1)}).images.get()
    default_storage.delete(image.stored_name)
    assert ingest.add_images("photos", tmp_path) == ingest.IngestResult(known=1)
    assert storage.get(image.stored_name) == plain(1)


def test_a_reported_image_stays_withheld_in_a_new_collection(tmp_path, detector):
    first = crop_here(add_files(tmp_path, {"a.png": plain(1)}))
    reports.report_face(first.faces.get().pk, reporter="p0001", reason="")
    assert add_files(tmp_path, {}, "second").images.get().visibility == "withheld"


def test_a_source_may_name_its_project_and_categories(tmp_path):
    add_files(tmp_path, {"a.png": plain(1)})
    project = Project.objects.create(name="Other")
    source = FileSource("uploads", [SourceFile("b.png", lambda: plain(2), "chef")])
    with pytest.raises(UserError, match="Another project has a collection 'photos'"):
        ingest.add_source("photos", source, project=project)
    ingest.add_source("uploads", source, project=project)
    assert ImageOccurrence.objects.get(image__collection__project=project).category == "chef"
