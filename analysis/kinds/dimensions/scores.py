"""Each model's scores, from an audit's table or from one in the paper's layout."""

import re
from collections.abc import Iterator
from pathlib import PurePath

import numpy as np
import pandas as pd

from analysis.datasets import levels, parsers
from analysis.datasets.dataset import Data
from analysis.kinds.dimensions import FEATURE_ROLES, DimensionsSettings
from audits.embeddings import wordnet
from audits.embeddings.tables import CHECK
from foundation.errors import UserError

NUMBERS = ("frequency", "polysemy", "tokens", "unknown")
VARIANT = re.compile(r"gender(\.\w+|[_ ](?:standardised|main|ext|red))", re.IGNORECASE)


def by_model(data: Data, settings: DimensionsSettings) -> dict[str, pd.DataFrame]:
    """Indexed by the category in lower case. A check word is in no statistic but validity."""
    rows = pd.concat([one for part in data.parts() for one in _variants(part)], ignore_index=True)
    rows["key"] = rows["category"].str.lower()
    _add_features(rows, data, settings)
    # Two audits of one model, at different layers say, share its name.
    shared = rows.groupby("model")["origin"].transform("nunique") > 1
    rows.loc[shared, "model"] += " (" + rows.loc[shared, "origin"] + ")"
    repeated = rows.duplicated(["model", "key", "gender", "age"])
    if (clash := rows[~repeated].duplicated(["model", "key"])).any():
        first = rows[~repeated][clash].iloc[0]
        raise UserError(
            f"{first['origin']} gives '{first['category']}' twice, with different scores. If they "
            "are different models', name the column that says so with --column model=NAME"
        )
    data.dropped["repeated"] += int(repeated.sum())
    unscored = rows[["gender", "age"]].isna().any(axis=1)
    data.dropped["no score, as when no word is known"] += int(
        (unscored & ~repeated & ~rows["check"]).sum()
    )
    return {
        str(model): own[~unscored[own.index]].set_index("key")
        for model, own in rows[~repeated].groupby("model", sort=False)
    }


def _variants(part: Data) -> Iterator[pd.DataFrame]:
    """Each pair of axes counts as a model: the paper's main, ext and red; our standardised."""
    category, gender, age = map(part.require, ("category", "gender", "age"))
    part.drop(part.frame[category] == "", "no category")

    def text(role: str, otherwise: str) -> pd.Series | str:
        return (
            part.frame[column].replace("", otherwise)
            if (column := part.column(role))
            else otherwise
        )

    rows = pd.DataFrame({"category": part.frame[category]}).assign(
        model=text("model", PurePath(part.source).stem),
        origin=text("audit", part.source),
        check=part.frame[c].map(parsers.key) == CHECK if (c := part.column("role")) else False,
        **{role: part.numbers(c) if (c := part.column(role)) else np.nan for role in NUMBERS},
    )
    yield rows.assign(gender=part.numbers(gender), age=part.numbers(age))
    for column in [] if part.chosen.keys() & {"gender", "age"} else part.frame.columns:
        found = VARIANT.fullmatch(column)
        if found and column != gender and (other := part.find(f"age{found[1]}")):
            scores = {"gender": part.numbers(column), "age": part.numbers(other)}
            own = rows.assign(model=rows["model"] + f" {found[1][1:].lower()}", **scores)
            yield own[own.groupby("model")["gender"].transform("count") > 0]


def _add_features(rows: pd.DataFrame, data: Data, settings: DimensionsSettings) -> None:
    if settings.features:
        table = data.further(settings.features, FEATURE_ROLES)
        keys = table.frame[table.require("category")].str.lower().to_numpy()
        held = {role: c for role in ("frequency", "polysemy") if (c := table.column(role))}
        if not held:
            raise UserError(f"{table.source} has no column called frequency or polysemy.")
        unlisted = rows["category"][~rows["key"].isin(keys) & ~rows["check"]]
        levels.note_absent(data, table, "category", list(unlisted.unique()))
        for role, column in held.items():
            rows[role] = rows["key"].map(table.numbers(column).groupby(keys).mean())
    if settings.wordnet:
        rows["polysemy"] = rows["key"].map(wordnet.senses(settings.wordnet.file)).astype(float)
    rows["words"] = rows["category"].str.count(r"[^\s_]+")
    # Counts span many powers of ten. What can be negative is on a log scale already.
    if not (rows["frequency"] < 0).any():
        rows["frequency"] = np.log1p(rows["frequency"])
