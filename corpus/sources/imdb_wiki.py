"""IMDb-Wiki's `imdb.mat` and `wiki.mat` (Rothe, Timofte and Van Gool). Gender 0 is female."""

import hashlib
import math
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from corpus.sources import labelled
from corpus.sources.base import SourceRequest, SourceRow, encode_location
from foundation.errors import UserError
from foundation.tables.values import to_text
from foundation.vocabulary import FEMALE, MALE

SETS = {"imdb": "IMDb-Wiki (IMDb)", "wiki": "IMDb-Wiki (Wikipedia)"}
GENDERS = {0.0: FEMALE, 1.0: MALE}
FIELDS = ("full_path", "gender", "dob", "photo_taken", "name", "face_score", "second_face_score")
YEAR_ZERO_DAYS = 366
"""MATLAB counts days from the year 0, and Python from the year 1."""


def recognises(request: SourceRequest) -> bool:
    return _mat_file(request.path) is not None


def _mat_file(path: Path) -> Path | None:
    if path.is_file():
        return path if path.suffix.lower() == ".mat" else None
    return next((file for key in SETS if (file := path / f"{key}.mat").is_file()), None)


def rows(request: SourceRequest) -> Iterator[SourceRow]:
    mat = _mat_file(request.path) or request.path
    key, columns = _load(mat)
    root = (request.photos or mat.parent).resolve()
    for file, gender, born, taken, name, score, second in zip(*columns, strict=True):
        # The paper's age: the photograph's year less the year of birth.
        birth_year = _year(born)
        age = None if birth_year is None or math.isnan(taken) else int(taken) - birth_year
        attributes = labelled.label_attributes(
            request.set_name or SETS[key], GENDERS.get(float(gender), ""), age=age
        )
        attributes |= {
            # Enough to tell one person's photographs from another's, without keeping a name.
            "person": hashlib.sha256(_text(name).encode()).hexdigest()[:12] if name.size else "",
            "photo_year": to_text(float(taken)),
            "set_has_face": to_text(bool(math.isfinite(score))),
            "set_has_second_face": to_text(not math.isnan(second)),
        }
        yield SourceRow(_text(file), encode_location(root / _text(file)), attributes=attributes)


def _load(mat: Path) -> tuple[str, list[Any]]:
    """A MATLAB file cannot be read in parts."""
    from scipy.io import loadmat

    try:
        content = loadmat(mat, variable_names=list(SETS))
        key = next(key for key in SETS if key in content)
        columns = [content[key][0, 0][field].ravel() for field in FIELDS]
        if len(set(map(len, columns))) == 1:
            return key, columns
    except Exception:  # scipy reports a file that it cannot parse in many ways.
        pass
    raise UserError(f"{mat.name} is not IMDb-Wiki's imdb.mat or wiki.mat, or it is damaged.")


def _text(cell: Any) -> str:
    return str(cell.ravel()[0]) if cell.size else ""


def _year(serial: float) -> int | None:
    """A few dates of birth are invalid, some from before the year 1."""
    days = float(serial) - YEAR_ZERO_DAYS
    return date.fromordinal(int(days)).year if 1 <= days <= date.max.toordinal() else None
