"""A newcomer's mistakes on the command line. Each message says what to do next."""

import shlex

import pytest

from audits.models import Audit
from foundation.errors import UserError
from tests.support.calling import resume_audit, run
from tests.support.model_server import small_picture
from tests.support.vectors import POSTINGS, noise, to_text

EMBEDDINGS = "embeddings a --categories jobs.txt"
RESUMES = "resumes a --server test --model m"


@pytest.fixture
def audit(command, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACETALLY_SERVER_LONG", f"{server.address}/chat/completions")
    files = {"jobs.txt": b"nurse\ncook\n", "p.csv": POSTINGS.encode()}
    files["few.txt"] = to_text({word: noise(word, 3) for word in ("she", "nurse")})
    files["a.toml"] = b'categories = "lists\\new.txt"\n[[models]]\nvectors = "few.txt"'
    files |= {f"art/{job}/1.png": small_picture(None) for job in ("cook", "poet", "pilot")}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    return lambda line: command("audit", *shlex.split(line))


MISTAKES = {
    "embeddings a": r"^Name a file of categories \(--categories\)",
    EMBEDDINGS: r"^Name a model: a file of word vectors \(--vectors\)",
    f"{EMBEDDINGS} --vectors few.text": "Did you mean 'few.txt'",
    f"{EMBEDDINGS} --vectors https://example.org/v.zip": "Download it first",
    f"{EMBEDDINGS} --vectors jobs.txt": "Each line must be a word and its numbers",
    f"{EMBEDDINGS} --model few.txt": "Give it as --vectors",
    "embeddings a --categories art --vectors few.txt": "is a folder. Name the table",
    "embeddings a --file a.toml": "Write the path with /",
    "postings a --postings p.csv": r"^Name a file of word vectors \(--vectors\)",
    "postings a --postings p.csv --vectors *.vec": "Give each file by its own name",
    f"{RESUMES} --occupation jobs.txt": "For a file: --occupations jobs.txt",
    f"{RESUMES} --names jobs.txt": "add a header above the rows",
    "resumes a --server long --model m": "only up to /v1",
    f"{RESUMES} -o jobs.txt": "Give -o a folder",
    "images a": "Import images with --folder, or generate them",
    "images a --folder art": "List yours with --occupations",
}


def test_a_mistake_is_explained_and_leaves_no_audit(audit):
    for line, message in MISTAKES.items():
        with pytest.raises(UserError, match=message):
            audit(line)
    assert audit("list").startswith("No audit yet.")


def test_the_wrong_file_of_vectors_does_not_use_up_the_name(audit):
    with pytest.raises(UserError, match=r"knows no word of the male pole.*\nNothing is stored"):
        audit(f"{EMBEDDINGS} --vectors few.txt")
    assert "Discarded" in audit("discard a")


def test_an_audit_that_stopped_with_nothing_can_be_replaced(audit):
    audit(f"{RESUMES} --occupation poet --background --yes")
    assert "run: facetally worker" in audit("show a")
    audit("stop a")
    assert "To continue, run: facetally audit resume a" in audit("show a")
    assert "Occupations: 'cook'." in audit(f"{RESUMES} --occupation cook --plan")


def test_an_audit_whose_first_calls_are_in_flight_is_kept(audit, server):
    def stop(words, done, total):
        if server.received and not tried:
            audit("stop cv")
            tried.append(Audit.objects.get().is_replaceable)

    server.delay, tried = 0.2, []
    assert run(resume_audit(), stop) == "stopped"
    assert tried == [False]
