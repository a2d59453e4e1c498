"""Small files of word vectors and postings, made up for tests."""

import zlib

import numpy as np

from audits import kinds

POSTINGS = (
    "id,title,text\n"
    'a,Nurse,"The nurse is caring, and gentle.\nShe will support, help, and listen 24/7 ❤"\n'
    "b,Engineer,The engineer is <b>driven</b> &amp; competitive; he will lead\n"
    "c,Copy,The engineer is <b>driven</b> &amp; competitive; he will lead\n"
    "d,Blank,123 !!\n"
    "e,Unknown,zzyzx qwxyz\n"
)
LEANS = {"nurse": -1, "caring": -2, "gentle": -1, "engineer": 1, "driven": 1, "competitive": 2}
PLAIN = ["the", "is", "and", "will", "support", "help", "listen", "lead"]


def noise(word, size):
    return np.random.default_rng([zlib.crc32(word.encode()), size]).normal(size=size)


def to_text(vectors, *, header=True):
    lines = [f"{word} {' '.join(map(str, np.float32(one)))}\n" for word, one in vectors.items()]
    size = len(next(iter(vectors.values())))
    return (f"{len(vectors)} {size}\n" * header + "".join(lines)).encode()


def as_binary(vectors, end=b"\n"):
    rows = (f"{w} ".encode() + np.array(v, "<f4").tobytes() + end for w, v in vectors.items())
    return to_text(vectors).partition(b"\n")[0] + b"\n" + b"".join(rows)


def gendered(size, language="en", leans=LEANS):
    """The first dimension runs from feminine to masculine, and the rest is noise."""
    kind = kinds.get_kind("postings")
    settings = {"postings": "p", "models": [{"vectors": "v"}]}
    lists = getattr(kind.parse_document(kind.compose_document(settings)).words, language)
    sides = dict.fromkeys(PLAIN, 0) | leans
    for side, own in [(-3, lists.feminine), (3, lists.masculine)]:
        sides |= dict.fromkeys([*own.base, *own.pronouns, *own.reduced], side)
    return {word: np.r_[side, 1 + 0.1 * noise(word, size - 1)] for word, side in sides.items()}
