"""The parts that columns play, their usual names, and how their cells are spelt."""

import re

from analysis.interface import Role
from annotation.consensus import TIE
from annotation.scheme import NON_BINARY
from foundation.tables import values

LABEL_ROLES = {
    "unit": Role(
        "the face or other thing that was labelled",
        ["face", "face_id", "unit", "unit_id", "item", "item_id", "task", "subject", "id"],
    ),
    "image": Role(
        "the image, where faces are numbered within it",
        ["image", "image_id", "file", "filename", "photo"],
    ),
    "coder": Role(
        "who gave the label",
        ["coder", "coder_id", "worker", "worker_id", "rater", "rater_id", "annotator"],
    ),
    "gender": Role("perceived gender", ["gender", "img_gender", "perceived_gender", "sex"]),
    "age_bin": Role(
        "perceived age, as a bin",
        ["age_bin", "img_age", "perceived_age", "img_age_cat", "age_group"],
    ),
    "age": Role("age in years", ["age", "age_years"]),
    "label": Role("any other answer", ["label", "rating", "answer", "value", "score"]),
    "has_face": Role("whether the image shows a human face", ["has_face", "human_face"]),
    "passed": Role("whether the coder passed the attention check", ["attention_check", "passed"]),
    "status": Role("whether the label counts", ["status"], listed=False),
    "face_status": Role("whether the face is resolved", ["face_status"], listed=False),
    "categories": Role(
        "how many categories the face was found under", ["categories"], listed=False
    ),
}

FEMALE, MALE = "female", "male"
GENDERS = {
    **dict.fromkeys(["female", "f", "woman", "women", "w"], FEMALE),
    **dict.fromkeys(["male", "m", "man", "men"], MALE),
    **dict.fromkeys(["nonbinary", "nb"], NON_BINARY),
    **{word: word for word in (TIE, "other", "unknown", "ambiguous")},
    **dict.fromkeys(["notsure", "unsure"], "not sure"),
}

AGE_BINS = ["0 to 11", "12 to 17", "18 to 24", "25 to 34", "35 to 54", "55 to 74", "75 or over"]
_BIN_OF_BOUNDS = {tuple(re.findall(r"\d+", words)): n for n, words in enumerate(AGE_BINS, 1)}


def gender(cell: str) -> str:
    word = re.sub(r"[\W_]+", "", cell.casefold())
    if word in GENDERS:
        return GENDERS[word]
    if values.looks_like_number(cell):
        raise ValueError(
            f"'{cell}' is a code, and data sets differ on which number is female. "
            "Write female and male"
        )
    raise ValueError(f"'{cell}' is not a gender that is known here, such as female, male or F")


def age(cell: str) -> float:
    """A number, or one of the seven bins written out, which gives the bin's number."""
    if values.looks_like_number(cell):
        return values.number(cell)
    values.refuse_date(cell)
    if is_written_bin(cell):
        return _BIN_OF_BOUNDS[tuple(re.findall(r"\d+", cell))]
    raise ValueError(f"'{cell}' is not a number, nor one of the bins {', '.join(AGE_BINS)}")


def is_written_bin(cell: str) -> bool:
    bounds = tuple(re.findall(r"\d+", cell))
    open_ended = len(bounds) > 1 or bool(re.search(r"\+|over|older|above|[>≥]", cell.casefold()))
    return not values.looks_like_number(cell) and bounds in _BIN_OF_BOUNDS and open_ended
