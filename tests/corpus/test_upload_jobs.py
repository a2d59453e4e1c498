import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from corpus import ingest, upload_jobs
from corpus.models import Collection, ImageOccurrence, Intake
from corpus.sources import kinds
from corpus.sources.base import SourceRequest
from foundation import jobs
from foundation.models import AuditEvent, Project
from tests.support.analyses import work
from tests.support.console import words_of, zipped
from tests.support.images import plain, write_files

NEW, PAGE = "/new/collection/", "/collections/photos/"
FILES = {"nurse/a.png": plain(1), "pilot/b.png": plain(2)}
LISTED = "file,category\na.png,cook"
UNRELATED = {
    "budget.csv": "x,y\n1,2\n",
    "licences.csv": "file,licence\nnurse/a.png,CC0\n",
    "last-year.csv": "file,category\nz.png,cook\n",
    "sources.csv": "url,category\nhttps://example.org/a.jpg,cook\n",
    "empty.tsv": "",
    "broken.xlsx": "PK\x03\x04",
}


@pytest.fixture
def upload(researcher, detector):
    def send(*files, address=NEW, **form):
        return researcher.post(address, {"name": "photos", "files": list(files), **form})

    return send


def places():
    return sorted(ImageOccurrence.objects.values_list("file", "category"))


def files_waiting():
    return [path for path in (settings.MEDIA_ROOT / "intakes").rglob("*") if path.is_file()]


def test_a_zip_is_added_and_cropped_while_its_page_shows_how_far_it_is(researcher, upload):
    assert upload(zipped({**FILES, "notes.txt": "x", "__MACOSX/._a.png": "x"})).url == PAGE
    assert "Queued." in researcher.get(PAGE).text
    assert f'data-live="{PAGE}activity/"' in researcher.get(PAGE).text

    jobs.run(jobs.claim(upload_jobs.add_upload.kind))
    cropping = researcher.get(f"{PAGE}activity/")
    assert "Cropping 0 of 2 images" in words_of(cropping)
    assert "data-settled" not in cropping.text

    work()
    assert "data-settled" in researcher.get(f"{PAGE}activity/").text
    page = words_of(researcher.get(PAGE))
    assert "2 faces in 2 images" in page and "Left out 1 file (notes.txt" in page
    assert places() == [("nurse/a.png", "nurse"), ("pilot/b.png", "pilot")]
    assert files_waiting() == []
    assert AuditEvent.objects.filter(action="uploaded", by="researcher").count() == 1


@pytest.mark.parametrize("where", ["beside", "among the files", "inside"])
def test_a_table_gives_the_categories(researcher, upload, where):
    text = "\ufeffFile Name;Category\r\nA.PNG;médecin\r\nb.png;cook\r\nb.png;chef\r\nc.png;lost\r\n"
    table = SimpleUploadedFile("list.csv", text.encode())
    if where == "inside":
        upload(zipped({**FILES, "list.csv": text}))
    elif where == "beside":
        upload(zipped(FILES), table=table)
    else:
        upload(zipped(FILES), table)
    work()
    assert [category for _, category in places()] == ["médecin", "chef", "cook"]
    assert "'c.png' in row 5" in words_of(researcher.get(PAGE))


@pytest.mark.parametrize("listed", [{}, {"list.csv": LISTED}])
@pytest.mark.parametrize("where", ["inside", "among the files"])
def test_unrelated_tables_are_ignored(upload, where, listed):
    tables = UNRELATED | listed
    if where == "inside":
        upload(zipped(FILES | tables))
    else:
        upload(zipped(FILES), *(SimpleUploadedFile(n, text.encode()) for n, text in tables.items()))
    work()
    assert places() == [("nurse/a.png", "cook" if listed else "nurse"), ("pilot/b.png", "pilot")]
    assert "Added 2 images. Ignored 6 tables: b" in Intake.objects.get().outcome


def test_a_table_chosen_for_the_categories_must_give_them(upload):
    upload(zipped(FILES), table=SimpleUploadedFile("budget.csv", b"x,y\n1,2\n"))
    work()
    assert "needs columns" in Intake.objects.get().outcome and places() == []


def test_a_folder_with_unrelated_tables_is_added_as_what_it_holds(command, tmp_path):
    tables = {name: text.encode() for name, text in UNRELATED.items()}
    command("images", "add", "photos", write_files(tmp_path / "in", FILES | tables))
    assert len(places()) == 2
    videos = write_files(tmp_path / "videos", {"a.mp4": b"", **tables})
    assert kinds.recognise(SourceRequest(videos)) == "video"


def test_loose_images_join_a_collection_and_a_repeat_adds_nothing(upload):
    upload(zipped(FILES))
    work()
    for _ in range(2):
        upload(SimpleUploadedFile("c.png", plain(3)), address=f"{PAGE}upload/")
        work()
    collection = Collection.objects.get()
    assert (collection.image_count, collection.face_count, len(places())) == (3, 3, 3)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (lambda: SimpleUploadedFile("photos.zip", zipped(FILES).read()[:90]), "photos.zip"),
        (lambda: zipped({"notes.txt": "x"}), "There was no usable image"),
        (lambda: zipped({**FILES, "a.csv": f"{LISTED}\n,cook\n"}), "a.csv, row 3"),
        (lambda: zipped({**FILES, "a.csv": LISTED, "b.csv": LISTED}), "a.csv and b.csv both"),
    ],
)
def test_a_bad_upload_says_why_adds_nothing_and_can_be_replaced(researcher, upload, file, message):
    upload(file())
    work()
    page = researcher.get(PAGE)
    assert Intake.objects.get().failed and message in Intake.objects.get().outcome
    assert "notice error" in page.text and str(settings.MEDIA_ROOT) not in page.text
    assert (places(), files_waiting()) == ([], [])

    upload(zipped(FILES), address=f"{PAGE}upload/")
    work()
    assert "notice error" not in researcher.get(PAGE).text and len(places()) == 2


def test_a_rejected_form_stores_nothing(upload):
    Collection.objects.create(name="theirs", project=Project.objects.create(name="Other"))
    refusals = {
        "Choose a zip": upload(),
        "is taken": upload(zipped(FILES), name="theirs"),
        "cannot be a name": upload(zipped(FILES), name="a/b"),
    }
    for message, response in refusals.items():
        assert response.status_code == 400 and message in words_of(response)
    assert (Intake.objects.count(), Collection.objects.count(), files_waiting()) == (0, 1, [])


def test_an_upload_outlasts_a_fault_and_is_tried_again(researcher, upload, monkeypatch):
    def fail(*arguments, **options):
        raise OSError("the disk went away")

    upload(zipped(FILES))
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "MAX_ATTEMPTS", 1)
        patch.setattr(ingest, "add_source", fail)
        work()
    assert "stopped: the disk went away" in words_of(researcher.get(PAGE))

    researcher.post(f"{PAGE}retry/")
    work()
    assert "2 faces in 2 images" in researcher.get(PAGE).text


def test_only_editors_upload(upload, viewer, outsider):
    upload(zipped(FILES))
    ours = Collection.objects.get().project_id
    for client, status in [(viewer, 403), (outsider, 404)]:
        for address in (f"{NEW}?project={ours}", f"{PAGE}upload/", f"{PAGE}retry/"):
            form = {"name": "more", "files": [zipped(FILES)]}
            assert client.post(address, form).status_code == status
    assert Intake.objects.count() == 1
    assert "Upload images" not in viewer.get("/").text


def test_a_new_collection_can_be_searched_thoroughly(upload):
    upload(SimpleUploadedFile("a.png", plain(1)), thorough="on")
    work()
    assert Collection.objects.get().detector.endswith("-thorough")
