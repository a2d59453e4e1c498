"""Folders, zips and the tables that describe them, as macOS, Windows and spreadsheets save them."""

import io
import unicodedata

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from corpus.gathering import plan_document, wordnet
from corpus.models import Collection
from foundation.errors import UserError
from tests.corpus.test_zips import RawName, make_zip
from tests.support.analyses import work
from tests.support.gathered import rows
from tests.support.images import plain, write_files

pytestmark = pytest.mark.django_db

FILES = ["médecin/Zoë 1.png", "None/007.png", "São Tomé/photo ２.png"]
LITTER = {
    "macOS": [".DS_Store", "médecin/._Zoë 1.png", "__MACOSX/._list.csv", "None/Icon\r"],
    "Windows": ["Thumbs.db", "None/desktop.ini", "~$list.xlsx", "None/007.png:Zone.Identifier"],
}


def decomposed(text):
    return unicodedata.normalize("NFD", text)


def names_on(system, wrapper=""):
    names = [wrapper + name for name in FILES + LITTER[system]]
    return list(map(decomposed, names)) if system == "macOS" else names


def manifest(spell):
    lines = [
        f"{spell(file)};{category}"
        for file, category in zip(FILES, ["NA", "None", "007"], strict=True)
    ]
    return "\r\n".join(["Our photographs", "", "FILE NAME;Category", *lines, "", "Source: us"])


SPELLINGS = {
    "decomposed": decomposed,
    "backslashes": lambda file: ".\\" + file.replace("/", "\\").upper(),
    "from another computer": lambda file: "C:\\Users\\me\\My photos\\" + file.replace("/", "\\"),
}


@pytest.mark.parametrize("system", LITTER)
@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("way", ["table", "folder", "zip", "upload"])
def test_a_manifest_finds_its_files(command, request, tmp_path, system, spelling, way):
    table = tmp_path / "list.csv"
    table.write_bytes(manifest(SPELLINGS[spelling]).encode("utf-16"))
    if way in ("table", "folder"):
        files = {name: plain(number) for number, name in enumerate(names_on(system))}
        source = write_files(tmp_path / "My photos", files)
    else:
        names = names_on(system, "My photos/")
        slash = "\\" if system == "Windows" else "/"
        raw = [RawName(name.replace("/", slash).encode()) for name in names]
        source = make_zip(tmp_path / "My photos.zip", raw)
    if way == "upload":
        files = [SimpleUploadedFile(path.name, path.read_bytes()) for path in (source, table)]
        files.append(SimpleUploadedFile("._list.csv", b"\0\5\x16\7"))
        request.getfixturevalue("detector")
        request.getfixturevalue("researcher").post(
            "/new/collection/", {"name": "c", "files": files}
        )
        work()
        said = Collection.objects.get().intakes.get().outcome
    elif way == "table":
        said = command("images", "add", "c", table, "--photos", source)
    else:
        said = command("images", "add", "c", source, "--categories", table)
    assert rows("places", "category") == [("007",), ("NA",), ("None",)]
    assert not any("\\" in file for (file,) in rows("places", "file"))
    assert rows("rejected") == []
    assert "not as data: list.csv, row 8." in said


def test_the_folder_that_windows_unpacks_into_and_stray_spaces_are_no_category(command, tmp_path):
    files = {"photos/nurse /a.png": plain(1), "photos/nurse/b.png": plain(2), "Thumbs.db": b""}
    command("images", "add", "c", write_files(tmp_path / "photos", files))
    assert rows("places", "file", "category") == [
        ("nurse /a.png", "nurse"),
        ("nurse/b.png", "nurse"),
    ]


def test_a_zip_for_each_category_keeps_the_categories(researcher, detector, tmp_path):
    zips = [make_zip(tmp_path / f"{name}.zip", [f"{name}/1.png"]) for name in ("cook", "nurse")]
    files = [SimpleUploadedFile(path.name, path.read_bytes()) for path in zips]
    researcher.post("/new/collection/", {"name": "c", "files": files})
    work()
    assert rows("places", "file", "category") == [("cook/1.png", "cook"), ("nurse/1.png", "nurse")]


def test_a_file_does_not_take_the_category_of_its_namesake(command, tmp_path):
    folder = write_files(tmp_path / "nurse", {"1.png": plain(1)})
    (table := tmp_path / "list.csv").write_text("file,category\nnurse/1.png,nurse\ncook/1.png,cook")
    with pytest.raises(UserError, match=r"list\.csv, row 3: .* could both be 1\.png"):
        command("images", "add", "c", folder, "--categories", table)
    assert not Collection.objects.exists()
    table.write_text("file,category\nD:\\nurse\\1.png,nurse\nD:\\cook\\1.png,cook")
    command("images", "add", "c", table, "--photos", folder)
    assert rows("places", "category") == [("nurse",)]


@pytest.mark.parametrize("beside", [False, True])
def test_a_category_in_another_letter_case_is_the_same_one(command, tmp_path, beside):
    folder = write_files(tmp_path / "photos", {"a.png": plain(1), "O'Neil.png": plain(2)})
    table = tmp_path / "list.csv"
    table.write_text("file,category\na.png,nurse\nO’Neil.png,NURSE", encoding="utf-8")
    source = [folder, "--categories", table] if beside else [table, "--photos", folder]
    assert "'NURSE' is read as 'nurse'" in command("images", "add", "c", *source)
    assert rows("places", "category") == [("nurse",), ("nurse",)]


def test_a_table_in_the_folder_is_pointed_out(command, tmp_path):
    write_files(tmp_path, {"a.png": plain(1), "list.csv": b"file,category\na.png,cook"})
    assert "To use list.csv, give it with --categories" in command("images", "add", "c", tmp_path)


def add(command, tmp_path, text):
    (tmp_path / "set.csv").write_text(text, encoding="utf-8")
    return command("images", "add", "c", tmp_path / "set.csv")


@pytest.mark.parametrize("column", ["Age", "AGE BIN", "age.group"])
def test_age_groups_may_have_any_dash_and_genders_any_word(command, tmp_path, column):
    add(command, tmp_path, f"Sex;{column}\nF;25–34\nWoman;25 - 34\nMALE;18-24\n")
    assert rows("set-labels", "gender", "age_bin", "set_age_group") == [
        ("female", "2", "25-34"),
        ("female", "2", "25-34"),
        ("male", "1", "18-24"),
    ]


@pytest.mark.parametrize("date", ["Dec-17", "17-déc", "2025-12-17", "46008"])
@pytest.mark.parametrize("header", ["age_group,x", "age_bin,x", "age_group,age"])
def test_an_age_group_that_became_a_date_is_rejected(command, tmp_path, header, date):
    with pytest.raises(UserError, match=f"set.csv, row 4: '{date}' is a date"):
        add(command, tmp_path, f"gender,{header}\nf,25-34,30\nf,18-24,20\nm,{date},15\n")
    assert not Collection.objects.exists()


def test_adience_is_known_under_a_title_and_in_another_case(command, tmp_path):
    header = "Fold 0\n\nUSER_ID;ORIGINAL_IMAGE;FACE_ID;AGE;GENDER\n"
    assert "as: adience" in add(command, tmp_path, header + "u;1.jpg;1.0;(25, 32);Female\n")
    assert rows("set-labels", "file", "gender", "age_bin") == [("u/1.1.jpg", "female", "5")]


def test_utkfaces_names_are_known_in_a_workbook(command, tmp_path):
    book = openpyxl.Workbook()
    for cell in ("File", "25_1_0_20170116174525125.jpg"):
        book.active.append([cell])
    book.save(file := io.BytesIO())
    write_files(tmp_path, {"names.xlsx": file.getvalue()})
    command("images", "add", "c", tmp_path / "names.xlsx")
    assert rows("set-labels", "gender", "age") == [("female", "25")]


def test_two_lists_of_categories_may_spell_a_column_differently(command, tmp_path, monkeypatch):
    monkeypatch.setattr(wordnet, "find", lambda copy: None)
    for text in ("category,Sector\nNone,a\n", "CATEGORY;SECTOR\nNA;b\n"):
        (tmp_path / "list.csv").write_text(text)
        command("categories", "add", "c", tmp_path / "list.csv")
    assert rows("categories", "category", "SECTOR") == [("NA", "b"), ("None", "a")]


def test_a_plans_lists_may_have_semicolons_and_decomposed_accents():
    plan = plan_document.PlanDocument.parse(
        {"engines": "Google; bing", "categories": ["médecin", decomposed("médecin ")]}
    )
    assert (plan.engines, plan.categories) == (["google", "bing"], ["médecin"])
