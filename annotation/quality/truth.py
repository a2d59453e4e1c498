"""Read a table of known answers, and find the face that each row is about."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from annotation.face_tables import ImageFinder, find_columns
from annotation.scheme import AGE, GENDER, Scheme
from annotation.spellings import Spellings, labels_of
from corpus.models import Collection, Face
from crowd.studies.schema import ChoiceQuestion
from foundation import vocabulary
from foundation.errors import UserError, suggest
from foundation.tables import values
from foundation.tables.reader import Sheet, read_table

NAMES = {
    "face": ("face", "face_id"),
    "file": ("file", "filename", "path", "image", "photo", "url", "image_url"),
    "gender": ("true_gender", "gender", "sex"),
    "age": ("true_age", "age_years", "age"),
    "age_bin": ("true_age_bin", "age_bin", "age_group"),
    "practice": ("practice",),
    "feedback": ("feedback",),
}
MAX_ROWS = 20_000


class Truth(NamedTuple):
    gender: str
    age: float | None
    age_bin: int | None
    practice: bool
    feedback: str


def read_truths(
    path: Path, scheme: Scheme, collection: Collection
) -> tuple[dict[int, Truth], dict[str, list[int]]]:
    """By face, in the table's order; and the numbers of the rows left out, by reason."""
    sheet = read_table(path, [name for names in NAMES.values() for name in names])
    rows = _read_rows(sheet, scheme)
    faces_of = _face_finder(collection, [cells for _, cells in rows])
    by_face: dict[int, Truth] = {}
    left_out: dict[str, list[int]] = defaultdict(list)
    if sheet.notes:
        left_out["read as units, notes or totals"] = sheet.notes
    for number, cells in rows:
        try:
            faces, truth = faces_of(cells), _parse_truth(cells, scheme)
            if len(faces) != 1:
                left_out["several faces" if faces else "no face found"].append(number)
            elif not truth.gender and truth.age_bin is None:
                left_out["no answer to a question of this study"].append(number)
            elif by_face.setdefault(faces[0], truth) != truth:
                raise ValueError("a row above gives other answers for the same face")
        except ValueError as error:
            stop = "" if str(error).endswith((".", "?")) else "."
            raise UserError(f"{sheet.name}, row {number}: {error}{stop}") from None
    if not by_face:
        raise UserError(f"{sheet.name} has no row that can be used: {'; '.join(left_out)}.")
    return by_face, left_out


def fits_scheme(scheme: Scheme, gender: str, age: float | None, age_bin: int | None) -> bool:
    cells = {"gender": gender, "age": values.to_text(age), "age_bin": values.to_text(age_bin)}
    try:
        now = _parse_truth(cells, scheme)
    except ValueError:
        return False
    return (now.gender, now.age_bin) == (gender, age_bin)


def _read_rows(sheet: Sheet, scheme: Scheme) -> list[tuple[int, dict[str, str]]]:
    """Each row's number, and its cells by role."""
    at = find_columns(sheet, NAMES, ("file", "face"), ("gender", "age", "age_bin"))
    if len(sheet.rows) > MAX_ROWS:
        raise UserError(f"{sheet.name} has more than {MAX_ROWS:,} rows, the limit.")
    if "age" in at and "age_bin" not in at and (question := scheme.question(AGE)):
        _reject_bins_as_years(sheet, at["age"], question)
    return [
        (number, {role: "" if values.is_missing(row[i]) else row[i] for role, i in at.items()})
        for number, row in sheet.rows
    ]


def _reject_bins_as_years(sheet: Sheet, at: int, question: ChoiceQuestion) -> None:
    """Bins 1 to 7, read as years, would make every face a child's."""
    ages = [(number, row[at]) for number, row in sheet.rows if values.looks_like_number(row[at])]
    name = sheet.columns[at].casefold().removeprefix("true")
    numbers = (values.number(age, ".") for _, age in ages)
    if vocabulary.could_be_bin_numbers(name, numbers, len(question.options)):
        raise UserError(
            f"{sheet.name}, row {ages[0][0]}: the age {ages[0][1]}, like all in the column "
            f"{sheet.columns[at]}, could be years or the number of a bin. "
            "Call the column age_years or age_bin."
        )


def _face_finder(
    collection: Collection, rows: list[dict[str, str]]
) -> Callable[[dict[str, str]], list[int]]:
    images = ImageFinder(collection, (cells.get("file", "") for cells in rows))

    def faces_of(cells: dict[str, str]) -> list[int]:
        faces = Face.objects.values_list("pk", flat=True)
        if file := cells.get("file"):
            if (image := images.find(file)) is None:
                raise ValueError(f"the collection '{collection.name}' has no file '{file}'")
            faces = faces.filter(image=image)
        if number := cells.get("face"):
            face = _parse_whole(number, 2**53, "face")
            if not faces.filter(pk=face, collection=collection).exists():
                raise ValueError(f"'{file or collection.name}' has no face {number}")
            return [face]
        if not file:
            raise ValueError("it names no file or face")
        return list(faces)

    return faces_of


def _parse_truth(cells: dict[str, str], scheme: Scheme) -> Truth:
    gender, age, age_bin = "", None, None
    if (question := scheme.question(GENDER)) and cells.get("gender"):
        gender = _parse_gender(cells["gender"], question)
    if question := scheme.question(AGE):
        age, age_bin = _parse_age(cells.get("age", ""), cells.get("age_bin", ""), question)
    practice = values.parse_boolean(cells.get("practice") or "no")
    return Truth(gender, age, age_bin, practice, cells.get("feedback", ""))


def _parse_gender(cell: str, question: ChoiceQuestion) -> str:
    if len(found := Spellings(question).meanings(cell)) == 1:
        return found[0]
    if values.looks_like_number(cell):
        raise ValueError(f"data sets differ on what the gender {cell} means. Write female or male")
    raise ValueError(f"'{cell}' is not a gender of this study. {suggest(cell, question.values)}")


def _parse_age(years: str, bin_: str, question: ChoiceQuestion) -> tuple[float | None, int | None]:
    given = _parse_bin(bin_, question) if bin_ else None
    if not years:
        return None, given
    values.reject_date(years, or_its_days=True)
    if not values.looks_like_number(years):
        if (written := _parse_bin(years, question)) != (given or written):
            raise ValueError(f"the age {years} is bin {written}, not {given}")
        return None, written
    if not 0 <= (age := values.number(years)) <= vocabulary.MAX_AGE:
        raise ValueError(f"the age {years} is not from 0 to {vocabulary.MAX_AGE}")
    if not (edges := vocabulary.bin_edges(labels_of(question))):
        if given is None:
            raise ValueError("the study's age bins do not say their years. Add a column age_bin")
        return age, given
    if (found := vocabulary.bin_of_years(age, edges)) != (given or found):
        raise ValueError(f"the age {years} is in bin {found}, not {given}")
    return age, found


def _parse_bin(cell: str, question: ChoiceQuestion) -> int:
    """From its number, or from its words."""
    values.reject_date(cell, or_its_days=True)
    if values.looks_like_number(cell):
        return _parse_whole(cell, len(question.options), "age bin")
    if len(found := Spellings(question).meanings(cell)) == 1:
        return int(found[0])
    bins = ", ".join(labels_of(question))
    raise ValueError(f"'{cell}' is not a number, nor one of the study's age bins: {bins}")


def _parse_whole(cell: str, high: int, noun: str) -> int:
    number = values.number(cell)
    if not number.is_integer() or not 1 <= number <= high:
        raise ValueError(f"there is no {noun} {cell}")
    return int(number)
