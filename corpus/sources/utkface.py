"""UTKFace (Zhang, Song and Qi), whose names are age_gender_race_time.jpg. Gender 0 is male."""

import re
from collections.abc import Iterator
from itertools import islice

from corpus.sources import folder, labelled, table
from corpus.sources.base import SourceRequest, SourceRow, encode_location
from foundation.errors import UserError
from foundation.vocabulary import FEMALE, MALE

NAME = re.compile(r"(\d{1,3})_(?:(\d?)_)?(\d?)_\d{14,}[^/]*\.(?:jpe?g|png)", re.IGNORECASE)
GENDERS = {"0": MALE, "1": FEMALE}
RACES = {"0": "White", "1": "Black", "2": "Asian", "3": "Indian", "4": "Others"}
NAMES_SAMPLED = 20


def recognises(request: SourceRequest) -> bool:
    if request.path.is_dir():
        names = [path.name for path in islice(folder.walk(request.path), NAMES_SAMPLED)]
    elif stream := labelled.open_table_with(request, NAME):
        names = [cells[0] for _, cells in islice(stream.rows, NAMES_SAMPLED) if len(cells) == 1]
    else:
        return False
    return sum(bool(_parse_name(name)) for name in names) > len(names) / 2


def _parse_name(file: str) -> re.Match[str] | None:
    return NAME.fullmatch(file.replace("\\", "/").rpartition("/")[2])


def rows(request: SourceRequest) -> Iterator[SourceRow]:
    found = 0
    for file, path in _files(request):
        if not (parts := _parse_name(file)):
            yield SourceRow(file, problem="its name is not age_gender_race_time.jpg")
            continue
        age, gender, race = parts.groups()
        if gender is None:  # A few names lack one code, and nothing says which.
            gender = race = ""
        name = request.set_name or "UTKFace"
        given = labelled.label_attributes(
            name, GENDERS.get(gender, ""), age=int(age), race=RACES.get(race)
        )
        found += 1
        yield SourceRow(parts[0], path, attributes=given)
    if not found:
        raise UserError(f"{request.path.name} has no name like 25_1_0_20170116174525125.jpg.")


def _files(request: SourceRequest) -> Iterator[tuple[str, str]]:
    """From a folder, or from a list of the names."""
    if request.path.is_dir():
        for path in folder.walk(request.path):
            yield folder.relative_name(request.path, path), encode_location(path)
        return
    names = table.SourceTable(request, table.ROLES)
    if "file" not in names.positions:
        raise names.missing_column_error("file")
    for _, cells in names:
        file = names.cell(cells, "file")
        yield file, "" if request.uploaded else encode_location(names.folder.find(file))
