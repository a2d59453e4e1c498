"""Adience's folds (Eidinger, Enbar and Hassner): fold_0_data.txt and the like."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from corpus.sources import labelled
from corpus.sources.base import SourceRequest, SourceRow, encode_location
from foundation.errors import UserError
from foundation.tables import stream_reader, values

COLUMNS = ["user_id", "original_image", "face_id", "age", "gender"]
GROUPS = ["0-2", "4-6", "8-13", "15-20", "25-32", "38-43", "48-53", "60+"]
FIRST_YEARS = [0, 4, 8, 15, 25, 38, 48, 60]
"""An irregular label, such as 35 or (27, 32), is in the group it starts in."""
PREFIXES = {"faces": "coarse_tilt_aligned_face", "aligned": "landmark_aligned_face"}


def recognises(request: SourceRequest) -> bool:
    if request.path.is_dir():
        return bool(_folds(request.path))
    stream = labelled.open_table_with(request, re.compile("original.?image", re.IGNORECASE))
    return stream is not None and all(stream.column([name]) is not None for name in COLUMNS)


def _folds(path: Path) -> list[Path]:
    """The frontal folds repeat faces of these."""
    return sorted(path.glob("fold_[0-9]_data.txt")) if path.is_dir() else [path]


def rows(request: SourceRequest) -> Iterator[SourceRow]:
    for fold in _folds(request.path):
        stream = stream_reader.stream_table(fold, COLUMNS)
        positions = [index for name in COLUMNS if (index := stream.column([name])) is not None]
        if len(positions) < len(COLUMNS):
            raise UserError(f"{fold.name} needs Adience's columns: {', '.join(COLUMNS)}.")
        root = (request.photos or fold.parent).resolve()
        for row, cells in stream.rows:
            user, image, face, age, gender = (cells[position] for position in positions)
            face = face.removesuffix(".0")
            try:
                values.reject_date(age, or_its_days=True)
            except ValueError as error:
                raise UserError(f"{fold.name}, row {row}: {error}.") from None
            years = re.search(r"\d+", age)
            number = bisect_right(FIRST_YEARS, int(years[0])) if years else None
            attributes = labelled.label_attributes(
                request.set_name or "Adience",
                labelled.find_gender(gender) or "",
                age_bin=number,
                age_group=number and GROUPS[number - 1],
                age_as_given=age if years else "",
            )
            attributes |= {"person": f"{user}/{face}", "fold": fold.stem.removesuffix("_data")}
            file = f"{face}.{image}"
            path = "" if request.uploaded else encode_location(_photograph(root, user, file))
            yield SourceRow(f"{user}/{file}", path, attributes=attributes)
        for remark in stream.remarks():
            request.note(remark)


def _photograph(root: Path, user: str, name: str) -> Path:
    """In whichever of the set's two archives was unpacked."""
    paths = [
        parent / user / f"{prefix}.{name}"
        for archive, prefix in PREFIXES.items()
        for parent in (root / archive, root)
    ]
    return next((path for path in paths if path.is_file()), paths[0])
