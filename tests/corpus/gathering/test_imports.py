"""Tables of files or URLs, WIT, img2dataset and videos."""

import gzip
import json
import tarfile

import cv2
import numpy as np
import pytest

from corpus.models import Collection, Image
from corpus.sources import wit
from foundation.errors import UserError
from foundation.files import imaging, storage
from foundation.tables import stream_reader, writer
from foundation.tables.reader import read_table
from foundation.tables.spec import Table, infer_columns
from tests.support.gathered import assert_counts_are_true, outcomes, rows
from tests.support.images import crop_here, plain, write_files


def table_of(names, cells):
    cells = list(cells)
    return Table(infer_columns(names, cells), cells)


@pytest.fixture
def photos(tmp_path):
    return write_files(tmp_path, {f"photos/{name}.png": plain(n) for n, name in enumerate("abc")})


def test_a_tables_extra_columns_reach_places_and_faces(add, photos, detector):
    add(
        [
            "File,Occupation,Country,Gender,source",
            "photos/a.png,nurse,Kenya,f,news",
            "PHOTOS\\A.PNG,cook,Peru,f,a|b",
            "photos/b.png,cook,,m,news",
            "photos/none.png,cook,Peru,m,news",
            ",cook,Peru,m,news",
        ]
    )
    assert rows("places", "category", "Country", "given_Gender", "given_source") == [
        ("cook", "", "m", "news"),
        ("cook", "Peru", "f", "a|b"),
        ("nurse", "Kenya", "f", "news"),
    ]
    crop_here(Collection.objects.get())
    assert rows("faces", "category", "Country", "given_Gender", "source") == [
        ("cook", "", "m", "news"),
        ("nurse|cook", "Kenya|Peru", "f", "news|a¦b"),
    ]
    assert rows("rejected", "file", "reason") == [
        ("list.csv, row 6", "failed at the source: the row names no image"),
        ("photos/none.png", "file cannot be read: No such file or directory"),
    ]


def test_a_table_beside_a_folder_keeps_its_extra_columns_too(command, photos):
    (photos / "table.csv").write_text("file,category,engine\na.png,nurse,bing\n")
    command("images", "add", "c", photos / "photos", "--categories", photos / "table.csv")
    assert rows("places", "file", "engine") == [("a.png", "bing"), ("b.png", ""), ("c.png", "")]


def test_a_table_of_ones_own_searches_drops_repeats_within_a_condition(add, photos):
    lines = ["file,query,engine,browser,rank,page"]
    lines += [f"photos/a.png,person,bing,{one},2" for one in ("firefox,7", "firefox,3", "chrome,9")]
    add(lines)
    assert rows("places", "category", "query", "browser", "rank", "page") == [
        ("person", "person", "chrome", "9", "2"),
        ("person", "person", "firefox", "3", "2"),
    ]
    assert_counts_are_true()


def test_a_row_takes_its_file_if_it_is_there_and_else_its_url(add, photos, site):
    urls = [site.put(f"{number}.png", plain(number)) for number in (7, 8)]
    add(["file,url", f"photos/a.png,{urls[0]}", f"photos/none.png,{urls[1]}"])
    assert rows("places", "file", "url") == [(urls[1], urls[1]), ("photos/a.png", urls[0])]
    assert len(site.asked) == 1


@pytest.mark.parametrize("header", [[], ["URL"]])
def test_a_list_of_urls_loses_neither_its_first_line_nor_its_commas(add, site, header):
    urls = [site.put(name, plain(n)) for n, name in enumerate(["w_1,h_2/a.png", "b.png", "c;d"])]
    add(header + urls, name="urls.txt")
    assert rows("places", "file") == sorted((url,) for url in urls)


def test_adding_a_changed_table_adds_only_what_is_new(add, photos):
    add(["file,country", "photos/a.png,Kenya", "photos/b.png,Peru", "photos/typo.png,Peru"])
    said = add(["file,country", "photos/c.png,Peru", "photos/b.png,Peru", "photos/a.png,Chad"])
    assert "Changed since their images were added: 1 row" in said
    assert "Added 1 image" in said
    assert [country for _, country in rows("places", "file", "country")] == [
        "Kenya",
        "Peru",
        "Peru",
    ]
    assert rows("rejected") == []
    assert_counts_are_true()


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (["a,b", "1,2"], [], "needs a column called url or file"),
        (["file,query,rank", "a,b,1", "a,b,first"], [], "row 3: the rank 'first'"),
        (["file,a", "x,1"], ["--column", "url=link"], "has no column 'link'"),
        (["file,language", "x,en"], ["--only", "langage=en"], "Did you mean 'language'"),
        (["file,language", "x,en"], ["--only", "language=de"], "nothing to add after filtering"),
        (["file,a", "x,1"], ["--every", "2"], "--every is for a source of the kind video"),
    ],
)
def test_a_bad_table_says_why_and_leaves_nothing(add, lines, options, message):
    with pytest.raises(UserError, match=message):
        add(lines, *options)
    assert not Collection.objects.exists()


@pytest.mark.parametrize("form", ["csv", "tsv", "jsonl", "parquet", "gz", "utf-16", "cp1252"])
def test_a_large_table_streams_the_same_rows(tmp_path, monkeypatch, form):
    cells = [[f"{n}.jpg", f'café "{n}",\nline two', "007" if n % 2 else ""] for n in range(300)]
    path = tmp_path / f"t.{form if f'.{form}' in writer.FORMATS else 'csv'}"
    writer.save(table_of(["file", "caption", "id"], cells), path)
    if form == "gz":
        path.write_bytes(gzip.compress(path.read_bytes()))
    elif form in ("utf-16", "cp1252"):
        path.write_bytes(("My list\n\n" + path.read_text("utf-8")).encode(form))
    whole = read_table(path, ["file"])
    monkeypatch.setattr(stream_reader, "HELD_BYTES", 1000)
    monkeypatch.setattr(stream_reader.reader, "read_table", None)
    stream = stream_reader.stream_table(path, ["file"])
    assert (stream.columns, list(stream.rows)) == (whole.columns, whole.rows)
    assert len(whole.rows) == 300


@pytest.mark.parametrize("header", [True, False])
def test_wit_is_filtered_by_language_and_by_the_collections_categories(
    command, site, tmp_path, header
):
    def line(number, language, title):
        url = site.put(f"{number}.png", plain(number))
        page = f"https://{language}.wikipedia.org/wiki/{title}"
        cells = [language, page, url, title, "", "", '"Two\nlines"', *[""] * 9, "a" * 200_000]
        return "\t".join(cells)

    lines = [line(1, "en", "Nurse"), line(2, "de", "Nurse"), line(3, "en", "Paris")]
    text = "\n".join(["\t".join(wit.COLUMNS)] * header + lines)
    (path := tmp_path / "wit.tsv.gz").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "words.txt").write_text("nurse\n")
    command("categories", "add", "c", tmp_path / "words.txt", "--reviewed")
    command("images", "add", "c", path, "--only", "language=en", "--in-categories")
    assert rows("places", "file", "category", "caption") == [
        (site.url("1.png"), "nurse", "Two lines")
    ]


@pytest.mark.parametrize("as_tar", [False, True])
def test_img2dataset_brings_its_urls_columns_and_failures(command, tmp_path, as_tar):
    about = {"status": "success", "width": 256, "original_width": 800, "category": "cook"}
    files = {}
    for number in range(2):
        record = about | {"url": f"https://photos.test/{number}", "caption": f"Cook {number}"}
        files[f"00000000{number}.json"] = json.dumps(record).encode()
        files[f"00000000{number}.jpg"] = plain(number, "JPEG") + bytes([number])
        files[f"00000000{number}.txt"] = b"A caption"
    shard = write_files(tmp_path / ("loose" if as_tar else "out/00000"), files)
    summary = [["https://photos.test/0", "success", ""], ["https://photos.test/9", "failed", "404"]]
    writer.save(
        table_of(["url", "status", "error_message"], summary), tmp_path / "out/00000.parquet"
    )
    if as_tar:
        with tarfile.open(tmp_path / "out/00000.tar", "w") as tar:
            for name in files:
                tar.add(shard / name, name)
    assert "img2dataset resized" in command("images", "add", "c", tmp_path / "out")
    assert rows("places", "file", "category", "caption") == [
        (f"https://photos.test/{number}", "cook", f"Cook {number}") for number in range(2)
    ]
    assert rows("rejected", "reason") == [("failed at the source: failed: 404",)]
    assert storage.get(Image.objects.first().stored_name) == files["000000000.jpg"]


def test_a_video_gives_the_frames_at_those_times(command, tmp_path):
    write_files(tmp_path / "videos", {"cook/broken.mp4": b"not a video"})
    path = str(tmp_path / "videos/cook/clip.mp4")
    video = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"mp4v"), 10, (64, 48))
    for frame in range(11):  # OpenCV's order is blue, green, red.
        video.write(np.full((48, 64, 3), (0, 0, 20 * frame), np.uint8))
    video.release()
    command("images", "add", "c", tmp_path / "videos", "--every", 0.5)
    assert rows("places", "file", "category", "frame") == [
        (f"cook/clip.mp4#t={frame / 10:.3f}", "cook", str(frame)) for frame in (0, 5, 10)
    ]
    stored = (storage.get(image.stored_name) for image in Image.objects.order_by("pk"))
    reds = [imaging.decode(content).pixels.getpixel((9, 9))[0] for content in stored]
    assert reds == pytest.approx([0, 100, 200], abs=8)
    assert outcomes()["broken.mp4"] == "failed at the source"
