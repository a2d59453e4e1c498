import zipfile
from pathlib import Path

import pytest

from corpus.gathering import wordnet
from foundation.errors import UserError
from tests.support.gathered import rows
from tests.support.reference import shared

DEBIAN = Path("/usr/share/wordnet")


@pytest.fixture(scope="module")
def net():
    if not (DEBIAN / "data.noun").exists():
        pytest.skip("needs Debian's wordnet-base")
    return wordnet.WordNet(DEBIAN)


@pytest.fixture
def without_wordnet(monkeypatch):
    monkeypatch.setattr(wordnet, "DEFAULT_PATHS", ())
    monkeypatch.delenv("WNSEARCHDIR", raising=False)


def test_wordnets_people_are_as_many_as_others_count(net):
    assert len(net.people) == 6978
    assert len(list(net.candidates())) == 8504
    assert len(list(net.candidates(capitalised=True))) == 10_055


@pytest.mark.parametrize(
    ("marks", "words"),
    [
        ((False, False), "doctor nurse misogynist witness human shaman gynecologist bladesmith"),
        ((True, False), "aunt actress fireman monk heroine ballerina midwife"),
        ((False, True), "bastard"),
    ],
)
def test_marks(net, marks, words):
    found = {word.name: (word.gendered, word.offensive) for word in map(net.word, words.split())}
    assert found == dict.fromkeys(words.split(), marks)


def test_the_papers_list_comes_in_whole_with_its_marked_ones_held_back(command, net):
    path = shared("data/age-gender/categories_3495.csv")
    assert "Added 3,495 categories" in command("categories", "add", "c", path, "--wordnet", DEBIAN)
    table = rows("categories")
    assert all(
        (one["gendered"] or one["offensive"]) == (one["decision"] != "kept") for one in table
    )
    assert sum(one["offensive"] for one in table) >= 24
    assert table[0]["google_image_search_freq_us"] == "0"
    assert "a female actor" in command("categories", "review", "c")
    command("categories", "keep", "c", "--gendered")
    assert all(one["offensive"] for one in rows("categories") if one["decision"] != "kept")
    command("categories", "drop", "c", "--offensive")
    assert set(rows("categories", "decision", "offensive")) == {("kept", False), ("dropped", True)}


def test_candidates_come_from_an_archive_too(command, net, tmp_path):
    with zipfile.ZipFile(tmp_path / "wordnet.zip", "w") as archive:
        for name in wordnet.FILES:
            archive.write(DEBIAN / name, f"wordnet/{name}")
    command("categories", "wordnet", "c", "--under", "waiter", "--wordnet", archive.filename)
    found = dict(rows("categories", "category", "decision"))
    assert (found["sommelier"], found["waitress"]) == ("kept", "undecided")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.txt", "cook, short-order\nNurse\n\nnurse\n"),
        ("list.csv", '"cook, short-order"\nNurse\n'),
        ("list.csv", 'Occupation\n"cook, short-order"\nNurse\n'),
        ("list.csv", "Jobs of 2020\n\nid;Search term\n1;cook, short-order\n2;Nurse\n"),
    ],
)
def test_any_list_is_read(command, without_wordnet, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert "nothing was checked for offensive words" in command(
        "categories", "add", "c", tmp_path / name
    )
    assert rows("categories", "category") == [("Nurse",), ("cook, short-order",)]


def test_what_is_missing_is_named(command, without_wordnet, tmp_path):
    (tmp_path / "list.csv").write_text("a,b\nnurse,1\n")
    with pytest.raises(UserError, match="Name the right one with --column"):
        command("categories", "add", "c", tmp_path / "list.csv")
    with pytest.raises(UserError, match="wordnet-base"):
        command("categories", "wordnet", "c")
    with pytest.raises(UserError, match=r"data\.noun is not in"):
        command("categories", "wordnet", "c", "--wordnet", tmp_path / "list.csv")
