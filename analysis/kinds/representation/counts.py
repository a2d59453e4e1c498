"""Tables in which a row stands for many faces."""

import pandas as pd

from analysis.datasets import cells
from analysis.datasets.dataset import Data
from analysis.datasets.parsers import FEMALE, MALE
from foundation.errors import UserError


def read(data: Data) -> dict[str, pd.Series]:
    """The columns `weight` and perhaps `gender`; none if each row is one face.

    A table with a column of women and one of men becomes two rows for each of its own.
    """
    total = data.column("count")
    if data.column("gender") or not (data.column("female") or data.column("male")):
        is_counts = total and ("count" in data.chosen or not data.column("image"))
        if not total or not is_counts:
            return {}
        data.notes.append(f"Each row stands for as many faces as its column {total} says.")
        return {"weight": cells.counts(data, total)}

    women, men = (cells.counts(data, data.require(role)) for role in ("female", "male"))
    if total:
        rest = cells.counts(data, total) - women - men
        if (rest < 0).any():
            raise UserError(f"{data.where(rest < 0)}: the women and men are more than {total}.")
        data.dropped["neither female nor male"] += int(rest.sum())
    genders = pd.Series([FEMALE, MALE]).repeat(len(data.frame))
    data.frame = pd.concat([data.frame, data.frame])
    return {"weight": pd.concat([women, men]), "gender": genders}
