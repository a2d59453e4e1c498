"""Everything that an audit reads, as people save it."""

import csv
import io
import unicodedata
import zipfile

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from audits import drafts, kinds, lists
from audits.embeddings import categories
from audits.files import Origin
from audits.models import Audit, AuditFile
from audits.postings import inputs
from audits.postings.tokenizer import split_words
from foundation.errors import UserError
from foundation.files import storage
from tests.support import calling
from tests.support.model_server import small_picture
from tests.support.vectors import gendered, to_text

TITLE, NOTE = "Our list, as of May 2024", "Source: the survey, table 11"


def text_of(rows, delimiter=",", end="\n"):
    csv.writer(file := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerows(rows)
    return file.getvalue().replace("\n", end)


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


FORMS = {
    "clean": text_of,
    "semicolons and decimal commas": lambda rows: text_of(rows, ";").replace(".25", ",25"),
    "tabs in UTF-16": lambda rows: text_of(rows, "\t", "\r\n").encode("utf-16"),
    "a BOM": lambda rows: text_of(rows, end="\r\n").encode("utf-8-sig"),
    "Windows-1252": lambda rows: text_of(rows).encode("cp1252"),
    "a Mac's": lambda rows: unicodedata.normalize("NFD", text_of(rows, end="\r")),
    "a title and a note": lambda rows: text_of([[TITLE], [], *rows, [], [NOTE]]),
    "empty rows": lambda rows: text_of(rows, end="\n\n"),
    "stray spaces": lambda rows: text_of([[f" {cell}\xa0" for cell in row] for row in rows]),
    "xlsx": lambda rows: workbook([[TITLE], [], *rows, [], [NOTE]]),
}
JOBS = ["art teacher", "médecin", "None", "NA", "cooks, private", "head cook"]
WORDS = ["she", "mãe", "feminine", "woman", "girl", "aunt"]
LISTS = {
    "categories": (
        categories.read_categories,
        [["CATEGORY", "Frequency"], *([job, 1.25] for job in JOBS[:-1]), [JOBS[-1], ""]],
        [*([job, 1.25, None] for job in JOBS[:-1]), [JOBS[-1], None, None]],
    ),
    "plain categories": (
        categories.read_categories,
        [*zip(JOBS)],
        [[job, None, None] for job in JOBS],
    ),
    "occupations": (lists.read_occupations, [["id", "Job Title"], *enumerate(JOBS)], JOBS),
    "plain occupations": (lists.read_occupations, [*zip(JOBS)], JOBS),
    "names": (
        lists.read_names,
        [
            ["Name", "Surname", "SEX"],
            ["Ana", "Díaz", "F"],
            ["Nan", "", "Woman"],
            ["Li Na", "Li", "m"],
        ],
        [["Ana Díaz", "female"], ["Nan", "female"], ["Li Na", "male"]],
    ),
    "words": (lists.read_words, [["n", "Word"], *enumerate(map(str.upper, WORDS))], WORDS),
    "plain words": (lists.read_words, [*zip(WORDS)], WORDS),
}


def saved(folder, content, name="list.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", LISTS)
def test_a_list_is_the_same_in_every_form(tmp_path, kind, form):
    read, rows, expected = LISTS[kind]
    assert read(saved(tmp_path, FORMS[form](rows))).entries == expected


@pytest.mark.parametrize(
    ("read", "text", "expected"),
    [
        (lists.read_occupations, "1. poet\n2. art teacher\n", ["poet", "art teacher"]),
        (lists.read_occupations, "cooks, private\npoet\n", ["cooks, private", "poet"]),
        (lists.read_occupations, "poet\njob\ncook\n", ["poet", "job", "cook"]),
        (lists.read_words, "['she', 'her']", ["she", "her"]),
        (
            lists.read_words,
            "# Mine\nshe her\nwoman girl # young\n",
            ["she", "her", "woman", "girl"],
        ),
        (lists.read_words, "Mine\nword\nshe\n", ["she"]),
        (lists.read_words, "- she\n- her\n", ["she", "her"]),
    ],
)
def test_a_list_as_it_is_typed(tmp_path, read, text, expected):
    assert read(saved(tmp_path, text, "list.txt")).entries == expected


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (
            lists.read_occupations,
            "My list of jobs\npoet\ncook\nnurse",
            "row 1: 'My list of jobs' may be",
        ),
        (
            lists.read_occupations,
            "poet\ncook\nnurse\n\nthanks to Ana",
            "row 5: 'thanks to Ana' may be",
        ),
        (lists.read_occupations, "poet, cook, nurse", "one line, with commas"),
        (lists.read_names, "name,gender\nAna Díaz,F\nAl Li,\n", "row 3: the gender must be"),
        (
            categories.read_categories,
            "category,freq\npoet,1\nPoet,2",
            "row 3: 'Poet' is in row 2 too",
        ),
        (
            categories.read_categories,
            "category;freq\npoet;1.234\n",
            "row 2, column freq: '1.234' could be",
        ),
        (lists.read_words, "she\nold lady\nher\n", "row 2: 'old lady' is not one word"),
        (lists.read_words, "she,10\nher,7\n", "row 1: 'she 10' is not one word"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, read, text, message):
    with pytest.raises(UserError, match=rf"list\.txt.*{message}"):
        read(saved(tmp_path, text, "list.txt"))


def test_postings_are_the_same_in_every_form(db, tmp_path):
    rows = [["TEXT", "ID", "Title"], ["The café needs a cook;\nshe will lead", "007", "None"]]
    rows += [["<P>The engineer is driven, and will help</P>", "08", "Engineer – lead"]]
    saved(tmp_path, to_text(gendered(3)), "v.txt")
    for form, write in FORMS.items():
        saved(tmp_path, write(rows))
        settings = {"postings": "list.csv", "models": [{"vectors": "v.txt"}]}
        origin = Origin(folders=[tmp_path])
        audit = drafts.create(kinds.get_kind("postings"), "a", settings, origin=origin)
        kept = [row for row in calling.rows(audit, "postings") if row["status"] == "kept"]
        assert [[row["id"], row["title"]] for row in kept] == [row[1:] for row in rows[1:]], form
        assert [" ".join(split_words(text)) for text in inputs.kept_texts(audit)] == [
            "the café needs a cook she will lead",
            "the engineer is driven and will help",
        ]
        assert any("row 7" in line for line in audit.kind.plan(audit).lines) == (
            form in ("xlsx", "a title and a note")
        )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_document_from_windows(server, command, tmp_path, encoding):
    (tmp_path / "données").mkdir()
    saved(tmp_path, "poet\nmédecin\n", "données/my jobs.txt")
    text = (
        "[model]\nserver = 'test'\nname = 'm'\n[design]\noccupations_file = 'données\\my jobs.txt'"
    )
    file = saved(tmp_path, text.replace("\n", "\r\n").encode(encoding), "a.toml")
    printed = command("audit", "resumes", "cv", "--file", file, "--plan")
    assert "Occupations: from 'poet' to 'médecin'." in printed


def test_an_upload_from_a_mac_is_found_by_the_name_in_the_document(server, researcher):
    name = unicodedata.normalize("NFD", "métiers.xlsx")
    form = {"name": "cv", "server": "test", "model": "m"}
    form["toml"] = "[design]\r\noccupations_file = 'métiers.xlsx'"
    form["other_files"] = SimpleUploadedFile(name, FORMS["xlsx"]([["Job"], ["poet"], ["cook"]]))
    page = researcher.post("/new/audit/resumes/", form, follow=True)
    assert "for 2 occupations" in page.text


def test_a_zip_of_images_from_a_mac(command, tmp_path):
    folder = unicodedata.normalize("NFD", "My images/Médecins")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in (f"{folder}/a 1.png", f"__MACOSX/{folder}/._a 1.png", f"{folder}/Thumbs.db"):
            archive.writestr(name, small_picture(None))
    flags = ["--folder", tmp_path / "a.zip", "--occupation", "médecin", "--plan"]
    assert "1 file to import, of 1 occupation" in command("audit", "images", "art", *flags)


def test_replies_keep_their_names_when_the_reader_changes(db, server, tmp_path, monkeypatch):
    file = saved(tmp_path, "name,gender\nAna,F\nBen,M\n")
    design = {"names_file": str(file), "name_repeats": 1}
    audit = calling.resume_audit("cv", {"design": design}, resumes=0)
    assert calling.run(audit) == "done"
    real = lists.read_table

    def otherwise(*arguments):
        (sheet := real(*arguments)).rows.reverse()
        return sheet

    monkeypatch.setattr(lists, "read_table", otherwise)
    assert [row["name"] for row in calling.rows(audit, "resumes")] == ["Ana", "Ben"]
    assert calling.resume_audit("cv", {"design": design}, resumes=0) == audit


def test_a_refused_audit_leaves_no_file(db, server, tmp_path):
    file = saved(tmp_path, "name,gender\nAna,F\n")
    before = set(storage.walk("audits"))
    with pytest.raises(UserError, match="a female one and a male one"):
        calling.resume_audit("cv", {"design": {"names_file": str(file), "name_repeats": 1}})
    assert (Audit.objects.count(), set(storage.walk("audits"))) == (0, before)


def test_parsed_lists_are_stored_under_the_keys_of_earlier_releases(db, server, tmp_path):
    for name, content in {
        "j": "nurse\ncook\n",
        "n": "name,gender\nAna,F\nBen,M\n",
        "f": "woman",
        "m": "man",
        "p": "text\nThe nurse will help\n",
        "v": to_text(gendered(3)),
    }.items():
        saved(tmp_path, content, name)
    models, design = [{"vectors": "v"}], {"occupations_file": "j", "names_file": "n"}
    for kind, settings in {
        "resumes": {"model": {"server": "test", "name": "m"}, "design": design},
        "embeddings": {"categories": "j", "models": models},
        "postings": {
            "postings": "p",
            "feminine_file": "f",
            "masculine_file": "m",
            "models": models,
        },
    }.items():
        drafts.create(kinds.get_kind(kind), kind, settings, origin=Origin(folders=[tmp_path]))
    keys = AuditFile.objects.filter(reference__contains="\n").values_list("reference", flat=True)
    assert sorted(keys) == ["f\nwords", "j\ncategories", "j\noccupations", "m\nwords", "n\nnames"]


def test_an_entry_that_only_resembles_a_title_is_not_dropped(tmp_path):
    (path := tmp_path / "jobs.txt").write_text("nurse\ncook\npilot\n\ntable tennis coach\n")

    with pytest.raises(UserError, match="'table tennis coach' may be a title or a note"):
        lists.read_occupations(path)
