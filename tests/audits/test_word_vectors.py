import bz2
import gzip
import io
import json
import lzma
import tracemalloc
import unicodedata
import zipfile

import numpy as np
import pytest

from audits import vector_files, word_vectors
from foundation.errors import UserError
from tests.support.vectors import as_binary, to_text

# As float32, the first number's bytes hold a space and a new line.
AWKWARD = float(np.frombuffer(b" \n \x3f", "<f4")[0])
WORDS = {"the": [AWKWARD, 2, 3], "mãe": [-1.5, 0, 2e-3], "at": [4, 5, 6], "pai": [7, 8, 9]}
TEXT, BINARY = to_text(WORDS), as_binary(WORDS)


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def read(tmp_path, content, words=("the", "mãe", "pai", "absent"), member=""):
    (tmp_path / "v").write_bytes(content)
    found = word_vectors.read_vectors(tmp_path / "v", words, member)
    return {word: found.matrix[row].tolist() for word, row in found.rows.items()}


def expected(*words):
    return {word: np.float32(WORDS[word]).tolist() for word in words}


FORMS = {
    "word2vec text": TEXT,
    "glove": to_text(WORDS, header=False),
    "fasttext": TEXT.replace(b"\n", b" \n"),
    "windows": b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n") + b"\r\n",
    "tabs": to_text(WORDS, header=False).replace(b" ", b"\t"),
    "decomposed accents": unicodedata.normalize("NFD", TEXT.decode()).encode(),
    "a word cut in a character": TEXT.replace(b"\nat ", b"\nat\xc3 "),
    "empty lines and stray spaces": b"\n" + TEXT.replace(b"\n", b" \n\n  "),
    "binary": BINARY,
    "gensim binary": as_binary(WORDS, b""),
    "gzip": gzip.compress(BINARY),
    "bzip2": bz2.compress(TEXT),
    "xz": lzma.compress(TEXT),
    "zip": zipped(README=b"Hello", cbow_s3=TEXT, **{"__MACOSX/._a": b"", "Thumbs.db": b""}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_words_asked_for(tmp_path, form):
    assert read(tmp_path, FORMS[form]) == expected("the", "mãe", "pai")


def test_a_record_may_span_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_files, "BLOCK_BYTES", 7)
    monkeypatch.setattr(word_vectors, "WORDS_PER_PARSE", 2)
    assert read(tmp_path, BINARY) == expected("the", "mãe", "pai")


def test_an_entry_with_a_space_is_not_its_first_word(tmp_path):
    odd = "3 3\nr$ 0,00 1 1 1\nat name@domain.com 0 0 0\nat 4 5 6\nat 9 9 9\n00\xa0% 1 1 1\n"
    assert read(tmp_path, odd.encode(), ["at", "r$", "00"]) == expected("at")


def test_a_words_usual_spelling_wins(tmp_path):
    other = unicodedata.normalize("NFD", "mãe 9 9 9\n").encode()
    assert read(tmp_path, other + to_text(WORDS, header=False), ["mãe"]) == expected("mãe")


def test_another_encoding_is_harmless_without_accented_words(tmp_path):
    assert read(tmp_path, TEXT.decode().encode("cp1252"), ["pai"]) == expected("pai")


def test_one_member_of_several(tmp_path):
    both = zipped(small=TEXT, large=to_text({"the": [1, 1, 1, 1]}))
    assert read(tmp_path, both, member="large") == {"the": [1, 1, 1, 1]}
    with pytest.raises(UserError, match=r"has small, large\. Name one, as in v#small"):
        read(tmp_path, both)


def test_a_folder_in_nilcs_later_form(tmp_path):
    tensor = {"dtype": "F32", "shape": [4, 3], "data_offsets": [0, 48]}
    header = json.dumps({"embeddings": tensor}).encode()
    numbers = np.array(list(WORDS.values()), "<f4").tobytes()
    content = len(header).to_bytes(8, "little") + header + numbers
    (tmp_path / "embeddings.safetensors").write_bytes(content)
    (tmp_path / "vocab.txt").write_text("\n".join(WORDS), "utf-8")
    assert word_vectors.read_vectors(tmp_path, ["pai"]).matrix.tolist() == [[7, 8, 9]]
    (tmp_path / "embeddings.safetensors").write_bytes(content[:-1])
    with pytest.raises(UserError, match="cut short"):
        word_vectors.read_vectors(tmp_path, ["the"])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is not word vectors"),
        (b"id,text\n1,hello there\n", "is not word vectors"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", r"Give the \.vec file"),
        (TEXT.decode().encode("utf-16"), "Save it as UTF-8"),
        (TEXT.decode().encode("cp1252"), "words that are not UTF-8"),
        (TEXT.replace(b"\n", b"\r"), "line endings"),
        (BINARY[:-5], "cut short"),
        (gzip.compress(TEXT, mtime=0)[:-12], "cut short"),
        (TEXT[:-5], "line 5: it is not a word and 3 numbers"),
        (TEXT.replace(b"4 3", b"9 3", 1), "ends after 4 of the 9 words"),
        (TEXT.replace(b"4 3", b"4 5", 1), "line 2: it has fewer than 5"),
        (TEXT.replace(b"-1.5", b"-1,5"), "'mãe' is not numbers"),
        (TEXT.replace(b".", b","), "line 2: .* decimal points"),
        (TEXT.replace(b" 0.0", b""), "line 3"),
        (TEXT.replace(b"-1.5", b"\xff"), "'mãe' is not numbers"),
        (TEXT.replace(b"8.0", b"nan"), "'pai' is not numbers"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, content, words):
    with pytest.raises(UserError, match=words):
        read(tmp_path, content)


def test_other_words_are_not_held(tmp_path):
    record = b"other " + bytes(4000)
    (tmp_path / "v").write_bytes(b"5001 1000\n" + (record + b"\n") * 5000 + b"w" + record)
    tracemalloc.start()
    found = word_vectors.read_vectors(tmp_path / "v", ["wother"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (list(found.rows), found.about["vocabulary"]) == (["wother"], 5001)
    assert peak < 8_000_000
