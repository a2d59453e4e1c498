"""Read a service's table of labels, and find the face that each row is about."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from annotation.face_tables import ImageFinder, find_columns
from corpus.models import Collection
from foundation import vocabulary
from foundation.boxes import Box
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import Sheet, read_table

NAMES = {
    "face": ("face",),
    "file": ("file", "filename", "path", "image", "photo", "url", "image_url", "sha256"),
    "gender": ("machine_gender", "dominant_gender", "gender", "gender_value", "sex"),
    "confidence": ("gender_confidence", "machine_confidence"),
    "age": vocabulary.AGE_YEARS_COLUMNS,
    "age_low": ("age_low", "age_range_low"),
    "age_high": ("age_high", "age_range_high"),
    "x": ("x", "left", "bounding_box_left"),
    "y": ("y", "top", "bounding_box_top"),
    "w": ("w", "width", "bounding_box_width"),
    "h": ("h", "height", "bounding_box_height"),
}
NUMBERS = [role for role in NAMES if role not in ("file", "gender")]
# Detectors draw their boxes differently, so two of one face may overlap by well under half.
MIN_OVERLAP = 0.3


class Answer(NamedTuple):
    gender: str
    confidence: float | None
    raw_age: float | None


class Row(NamedTuple):
    number: int
    file: str
    gender: str
    numbers: dict[str, float]


class SkippedRowError(Exception):
    pass


def read_answers(path: Path, collection: Collection) -> tuple[dict[int, Answer], Counter[str]]:
    """The answers by face, and the number of rows left out by reason."""
    sheet = read_table(path, [name for names in NAMES.values() for name in names])
    rows = _read_rows(sheet)
    by_face: dict[int, Answer] = {}
    left_out: Counter[str] = Counter()
    if sheet.notes:
        left_out["read as units, notes or totals"] = len(sheet.notes)
    in_percent = any(row.numbers.get("confidence", 0) > 1 for row in rows)
    face_of = _face_finder(collection, rows)
    claims: dict[int, list[tuple[float, int, Answer]]] = defaultdict(list)
    for row in rows:
        try:
            answer = _parse_answer(row, in_percent)
            if not answer.gender and answer.raw_age is None:
                raise SkippedRowError("no gender or age")
            face, fit = face_of(row)
            claims[face].append((fit, row.number, answer))
        except SkippedRowError as reason:
            left_out[str(reason)] += 1
        except ValueError as error:
            raise UserError(f"{sheet.name}, row {row.number}: {error}.") from None
    for face, own in claims.items():
        best = max(fit for fit, _, _ in own)
        (first, by_face[face]), *others = ((n, answer) for fit, n, answer in own if fit == best)
        for number, answer in others:
            if answer != by_face[face]:
                raise UserError(
                    f"{sheet.name}, rows {first} and {number}: one face has two "
                    "answers. If the image has several faces, give each its box."
                )
        if len(own) > 1:
            left_out["another row is about the same face"] += len(own) - 1
    if not by_face:
        reasons = "; ".join(left_out) or "it is empty"
        raise UserError(f"{sheet.name} has no row that can be used: {reasons}.")
    return by_face, left_out


def _read_rows(sheet: Sheet) -> list[Row]:
    # Rekognition's JSON, once flattened, has this in front of every name.
    plain = [re.sub(r"(?i)^face\W*details", "", column) for column in sheet.columns]
    needed = ("file", "face"), ("gender", "age", "age_low")
    repeated = {key.removeprefix("facedetails"): error for key, error in sheet.repeated.items()}
    at = find_columns(replace(sheet, columns=plain, repeated=repeated), NAMES, *needed)
    readers = {role: sheet.number_reader(at[role]) for role in NUMBERS if role in at}
    rows = []
    for number, cells in sheet.rows:
        given = {role: cells[i] for role, i in at.items() if not values.is_missing(cells[i])}
        if "confidence" in given:
            given["confidence"] = given["confidence"].rstrip("% ")
        numbers: dict[str, float] = {}
        if (span := vocabulary.parse_age_range(given.get("age", ""))) and span[1] is not None:
            numbers = {"age_low": span[0], "age_high": span[1]}
            del given["age"]
        try:
            values.reject_date(given.get("age", ""), or_its_days=True)
            numbers |= {role: read(given[role]) for role, read in readers.items() if role in given}
        except ValueError as error:
            raise UserError(f"{sheet.name}, row {number}: {error}.") from None
        rows.append(Row(number, given.get("file", ""), given.get("gender", ""), numbers))
    ages = (row.numbers["age"] for row in rows if "age" in row.numbers)
    if "age" in at and vocabulary.could_be_bin_numbers(plain[at["age"]], ages):
        raise UserError(
            f"{sheet.name}: the numbers in the column {sheet.columns[at['age']]} could be years or "
            "age bins. If they are years, call the column age_years."
        )
    return rows


def _parse_answer(row: Row, in_percent: bool) -> Answer:
    gender = vocabulary.find_gender(row.gender) or ""
    if row.gender and gender not in (vocabulary.FEMALE, vocabulary.MALE):
        raise ValueError(f"the gender '{row.gender}' must be written as female or male")
    confidence = row.numbers.get("confidence")
    if confidence is not None and not 0 <= confidence <= 100:
        raise ValueError(f"the confidence {confidence:g} is not from 0 to 1, or to 100")
    ends = ["age"] if "age" in row.numbers else ["age_low", "age_high"]
    ages = [row.numbers[role] for role in ends if role in row.numbers]
    if ages and len(ages) < len(ends):
        raise ValueError("an age range needs both its low end and its high end")
    if not all(0 <= age <= vocabulary.MAX_AGE for age in ages):
        raise ValueError(f"an age is not from 0 to {vocabulary.MAX_AGE}")
    share = confidence / 100 if confidence and in_percent else confidence
    return Answer(gender, share, sum(ages) / len(ages) if ages else None)


def _face_finder(collection: Collection, rows: list[Row]) -> Callable[[Row], tuple[int, float]]:
    """The function returns a row's face, and how well its box fits."""
    images = ImageFinder(collection, (row.file for row in rows))
    named = images.candidates()
    every = collection.images.values_list("pk", "width", "height").iterator()
    sizes = {pk: (width, height) for pk, width, height in every if pk in named}
    faces: dict[int, dict[int, Box]] = defaultdict(dict)
    known = set()
    for pk, image, *box in collection.faces.values_list("pk", "image", *Box._fields).iterator():
        known.add(pk)
        if image in sizes:
            faces[image][pk] = Box(*box)

    def face_of(row: Row) -> tuple[int, float]:
        image = images.find(row.file) if row.file else None
        if row.file and image is None:
            raise SkippedRowError("the collection has no such file")
        if (face := row.numbers.get("face")) is not None:
            if face not in (known if image is None else faces[image]):
                raise ValueError(
                    f"'{row.file or collection.name}' has no face {face:g}. The column face "
                    "is for the ids in this collection's table of faces"
                )
            return int(face), 1
        if image is None:
            raise ValueError("it names no file or face")
        return _match_box(row, faces[image], *sizes[image])

    return face_of


def _match_box(row: Row, faces: dict[int, Box], width: int, height: int) -> tuple[int, float]:
    if not faces:
        raise SkippedRowError("no face was found in the image")
    if not row.numbers.keys() >= set("xywh"):
        if len(faces) > 1:
            raise SkippedRowError("the image has several faces, and the row has no box")
        return next(iter(faces)), 1
    box = Box(*(row.numbers[side] for side in "xywh"))
    if min(box.w, box.h) <= 0:
        raise ValueError("a box's width and height must be above 0")
    if max(box.w, box.h) < 2:  # Shares of the image, which pass 1 where a face is cut off.
        box = Box(box.x * width, box.y * height, box.w * width, box.h * height)
    fit, face = max((box.overlap(own), pk) for pk, own in faces.items())
    if fit < MIN_OVERLAP:
        raise SkippedRowError("no face was found at its box")
    return face, fit
