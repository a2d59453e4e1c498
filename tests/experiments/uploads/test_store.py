import base64
import io
import itertools
import plistlib
import socket
import zipfile

import pytest
from django.core.files.storage import default_storage
from PIL import ExifTags, Image

from experiments.models import Response, Upload
from experiments.uploads import conversion, store
from foundation.files import imaging, storage
from tests.support.experiments import Volunteer, make_experiment, picture, rows
from tests.support.reference import shared

pytestmark = pytest.mark.django_db


@pytest.fixture
def volunteer():
    return Volunteer(make_experiment(experiment={"stimuli_per_person": 3, "max_upload_mb": 2}))


def send(client, volunteer, content, name="download", position=0):
    file = io.BytesIO(content)
    file.name = name
    form = {"position": position, "question": "image", "file": file}
    return client.post(f"{volunteer.path}uploads", form)


def shown(client, response):
    return Image.open(io.BytesIO(client.get(response.json()["image"]).getvalue()))


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("JPEG", "images.jfif"),
        ("WEBP", "photo.jpg"),
        ("AVIF", "download"),
        ("HEIF", "IMG_1.HEIC"),
        ("PNG", "image.html"),
        ("GIF", "a.gif"),
    ],
)
def test_a_thumbnail_is_judged_by_its_bytes_and_kept_as_a_jpeg(client, volunteer, format, name):
    kept = shown(client, send(client, volunteer, picture(1, (225, 150), format), name))
    assert (kept.format, kept.size) == ("JPEG", (225, 150))
    original = conversion.fingerprint(imaging.decode(picture(1, (225, 150))).pixels)
    assert conversion.distance(conversion.fingerprint(kept), original) < 20
    assert Upload.objects.get().format == format


@pytest.mark.parametrize(
    ("format", "mode", "size"),
    [
        ("PNG", "RGBA", (4032, 3024)),
        ("PNG", "P", (1700, 900)),
        ("JPEG", "RGB", (4032, 3024)),
        ("JPEG", "CMYK", (1601, 1601)),
        ("WEBP", "RGB", (300, 3300)),
    ],
)
def test_a_large_image_is_kept_at_1600_pixels_or_less(client, volunteer, format, mode, size):
    buffer = io.BytesIO()
    Image.open(io.BytesIO(picture(1, size))).convert(mode).save(buffer, format)
    kept = shown(client, send(client, volunteer, buffer.getvalue()))
    assert 1000 <= max(kept.size) <= 1600
    assert kept.width / kept.height == pytest.approx(size[0] / size[1], rel=0.02)
    upload = Upload.objects.get()
    assert (upload.width, upload.height) == size


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "PNG"])
def test_a_photograph_is_turned_upright_and_loses_its_metadata(client, volunteer, format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "a secret"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    content = picture(1, (2400, 1200), format, exif=exif, comment="a secret", xmp=b"a secret")
    kept = shown(client, send(client, volunteer, content))
    assert kept.size == (600, 1200)
    assert [marker for marker, _ in kept.applist] == ["APP0"]
    assert b"secret" not in storage.get(Upload.objects.get().stored_name)


def test_a_data_url_is_taken_as_text_or_as_a_file(client, volunteer):
    address = f"data:image/jpeg;base64,{base64.b64encode(picture()).decode().rstrip('=')}\n"
    assert shown(client, send(client, volunteer, address.encode())).size == (96, 96)
    client.post(f"{volunteer.path}step", {"position": 0, "q-image": address})
    assert Upload.objects.get().confirmed


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"https://example.org/imgres?imgurl=a.jpg", "That is a link"),
        (b"[InternetShortcut]\r\nURL=https://example.org/a.jpg", "That is a link"),
        (plistlib.dumps({"URL": "https://example.org"}), "That is a link"),
        (plistlib.dumps({"URL": "https://example.org"}, fmt=plistlib.FMT_BINARY), "That is a link"),
        (b"\xef\xbb\xbf<!DOCTYPE html><html><svg></svg></html>", "That is a web page"),
        ("<html>".encode("utf-16"), "That is a web page"),
        (b"From: <Saved by Blink>\r\nMIME-Version: 1.0", "That is a web page"),
        (b'<?xml version="1.0"?>\n<!-- a -->\n<svg onload="x()"/>', "That is an SVG"),
        (b"data:image/svg+xml,%3Csvg/%3E", "That is an SVG"),
        (b"%PDF-1.7", "That is a PDF"),
        (picture()[:700], "it may be damaged"),
        (b"", "it may be damaged"),
        (picture(size=(1, 1), format="GIF"), "too small to make out"),
        (picture() + bytes(2_000_000), "larger than 2 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_picture_gets_advice_and_the_earlier_one_stays(
    client, volunteer, content, advice
):
    earlier = volunteer.upload(picture())
    response = send(client, volunteer, content)
    assert response.status_code == 400
    assert advice in response.json()["error"]
    assert Upload.objects.get() == earlier


def test_too_many_pixels_are_refused_before_they_are_decoded(client, volunteer):
    buffer = io.BytesIO()
    Image.new("1", (9000, 9000)).save(buffer, "PNG")
    assert "too many pixels" in send(client, volunteer, buffer.getvalue()).json()["error"]


def test_a_link_is_never_fetched(client, volunteer):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        link = f"http://127.0.0.1:{listener.getsockname()[1]}/a.jpg"
        assert "That is a link" in send(client, volunteer, link.encode()).json()["error"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_without_javascript_a_refused_file_leaves_the_other_answers_on_the_page(client):
    asked = [
        {"key": "image", "type": "image", "prompt": "Image"},
        {"key": "why", "type": "text", "prompt": "Why"},
    ]
    arms = [{"name": "a", "steps": [{"key": "one", "questions": asked}]}]
    path = f"{Volunteer(make_experiment(experiment={'arms': arms})).path}step"
    refused = client.post(path, {"position": 0, "q-image": io.BytesIO(b"<svg/>"), "q-why": "kept"})
    assert b"That is an SVG" in refused.content and b'value="kept"' in refused.content
    unanswered = client.post(path, {"position": 0, "q-image": io.BytesIO(picture())})
    assert b"Choose another image" in unanswered.content
    assert not Upload.objects.get().confirmed
    client.post(path, {"position": 0, "q-why": "kept"})
    assert Response.objects.get().answers == {"why": "kept"}
    assert Upload.objects.get().confirmed


def test_a_replacement_leaves_one_file_until_the_step_is_answered(client, volunteer):
    first, second = volunteer.upload(picture(1)), volunteer.upload(picture(2))
    assert not default_storage.exists(first.stored_name)
    client.post(f"{volunteer.path}step", {"position": 0})
    assert send(client, volunteer, picture(3)).status_code == 409
    [row] = rows(volunteer.person.study, "uploads")
    assert (row["replaced"], row["repeat_of"]) == (1, None)
    assert Upload.objects.get().sha256 == second.sha256


def test_an_upload_that_is_overtaken_by_another_tab_changes_nothing(volunteer):
    stale = volunteer.person
    volunteer.answer(image=picture(1))
    kept = Upload.objects.get()
    files = default_storage.listdir(store.folder_of(volunteer.pk))
    with pytest.raises(store.responses.StalePageError):
        store.receive(stale, 0, "image", io.BytesIO(picture(2)), "paste")
    assert Upload.objects.get() == kept
    assert default_storage.listdir(store.folder_of(volunteer.pk)) == files


def test_only_the_same_person_uploading_again_is_flagged(client, volunteer):
    study = volunteer.person.study
    volunteer.answer(image=picture(1, (900, 600))).answer().answer(image=picture(2)).answer()
    again = send(client, volunteer, picture(1, (225, 150), "WEBP"), position=4)
    assert "an image that you gave before" in again.json()["note"]
    client.post(f"{volunteer.path}step", {"position": 4})
    Volunteer(study).answer(image=picture(1, (900, 600)))
    flags = [row["image_repeat_of"] for row in rows(study, "trials")]
    assert flags == [None, None, "p0001-01-image.jpg", None]


def test_resized_copies_of_photographs_lie_near_and_different_ones_far():
    paths = sorted(shared("data/photos/portraits").rglob("*.jpg"))
    marks, copies = [], []
    for path in paths:
        photograph = imaging.decode(path.read_bytes()).pixels
        marks.append(conversion.fingerprint(photograph))
        photograph.thumbnail((100, 100))
        copy = conversion.convert(io.BytesIO(imaging.to_jpeg(photograph, 50)), 1)
        copies.append(conversion.distance(marks[-1], copy.fingerprint))
    others = list(itertools.starmap(conversion.distance, itertools.combinations(marks, 2)))
    assert len(paths) == 48
    assert max(copies) < conversion.SAME_PICTURE_BITS < min(others)


def test_an_image_is_for_its_owner_and_the_project(client, researcher, outsider, volunteer):
    study = volunteer.person.study
    volunteer.answer()
    name = f"uploads/{Upload.objects.get().pk}.jpg"
    attempts = [
        (client, volunteer.path),
        (researcher, study.get_absolute_url()),
        (client, Volunteer(study).path),
        (outsider, study.get_absolute_url()),
        (client, study.get_absolute_url()),
    ]
    responses = [who.get(path + name) for who, path in attempts]
    assert [response.status_code for response in responses] == [200, 200, 404, 404, 302]
    assert responses[0].getvalue() == responses[1].getvalue()


def test_the_images_export_holds_the_files_that_the_trials_name(
    command, researcher, volunteer, tmp_path
):
    study = volunteer.work().person.study
    Volunteer(study).upload(picture())
    command("export", study.name, "images", "-o", tmp_path / "images.zip")
    downloaded = io.BytesIO(researcher.get(f"/studies/{study.name}/images.zip").getvalue())
    for source in (tmp_path / "images.zip", downloaded):
        with zipfile.ZipFile(source) as archive:
            assert archive.namelist() == [row["image"] for row in rows(study, "trials")]
            assert archive.read("p0001-01-image.jpg") == storage.get(
                Upload.objects.first().stored_name
            )
