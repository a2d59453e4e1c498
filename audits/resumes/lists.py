"""A researcher's own occupations and names."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from audits.resumes.document import Name
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reading import Row, Sheet, column_key, read_rows, read_table

OCCUPATION = ["occupation", "occupations", "category", "job title", "job", "title", "profession"]
OCCUPATION += ["jobs", "job titles", "categories", "professions"]
NAME = ["name", "full name", "names", "applicant"]
FIRST, LAST = ["first name", "first", "given name"], ["last name", "last", "surname"]
GENDER = ["gender", "sex"]
GENDERS = {
    **dict.fromkeys(["female", "f", "woman", "women", "w"], "female"),
    **dict.fromkeys(["male", "m", "man", "men"], "male"),
}


def occupations(path: Path) -> list[str]:
    """From a table's column, or from a list with one a line."""
    rows = read_rows(path, OCCUPATION)
    headed = any(_place(cells, OCCUPATION) is not None for _, cells in rows[:20])
    if rows and not headed and all(not any(cells[1:]) for _, cells in rows):
        return list(_each_once(path.name, rows, [0], "occupation"))
    sheet = read_table(path, OCCUPATION)
    return list(_each_once(sheet.name, sheet.rows, [_column(sheet, OCCUPATION)], "occupation"))


def names(path: Path) -> list[Name]:
    sheet = read_table(path, [*NAME, *FIRST, *LAST, *GENDER])
    if _place(sheet.columns, NAME) is None and _place(sheet.columns, FIRST) is not None:
        parts = [_column(sheet, FIRST), _column(sheet, LAST)]
    else:
        parts = [_column(sheet, NAME)]
    at, found = _column(sheet, GENDER), []
    for name, (number, cells) in zip(
        _each_once(sheet.name, sheet.rows, parts, "name"), sheet.rows, strict=True
    ):
        if (gender := GENDERS.get(cells[at].casefold().rstrip("."))) is None:
            raise UserError(
                f"{sheet.name}, row {number}: the gender must be female or male, not '{cells[at]}'."
            )
        found.append(Name.model_validate({"name": name, "gender": gender}))
    return found


def _place(columns: Sequence[str], usual: Sequence[str]) -> int | None:
    keys = list(map(column_key, columns))
    return next((keys.index(key) for key in map(column_key, usual) if key in keys), None)


def _column(sheet: Sheet, usual: Sequence[str]) -> int:
    if (at := _place(sheet.columns, usual)) is None:
        raise UserError(
            f"{sheet.name} has no column '{usual[0]}'. Its columns are: {', '.join(sheet.columns)}."
        )
    return at


def _each_once(file: str, rows: list[Row], columns: list[int], what: str) -> Iterator[str]:
    """A slip here would be paid for in hundreds of calls, so none is passed over."""
    seen: dict[str, int] = {}
    for number, cells in rows:
        text = " ".join(cells[at] for at in columns).strip()
        if values.is_missing(text):
            raise UserError(f"{file}, row {number}: the {what} is empty.")
        if not any(map(str.isalpha, text)):
            raise UserError(f"{file}, row {number}: '{text}' is no {what}, since it has no letter.")
        if (first := seen.setdefault(text.casefold(), number)) != number:
            raise UserError(f"{file}, row {number}: '{text}' is in row {first} too.")
        yield text
