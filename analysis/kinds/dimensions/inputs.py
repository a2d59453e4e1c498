"""Read each model's scores, from an audit's table or from one in the paper's layout."""

import re
from collections.abc import Iterator
from pathlib import PurePath

import numpy as np
import pandas as pd

from analysis.datasets import levels, parsers, sources
from analysis.datasets.dataset import Dataset
from analysis.kinds.dimensions import FEATURE_ROLES, DimensionsOptions
from foundation.errors import UserError
from foundation.options.messages import mention, mention_column
from foundation.word_lists import CHECK, read_wordnet_senses

NUMBERS = ("frequency", "polysemy", "tokens", "unknown")
VARIANT = re.compile(r"gender(\.\w+|[_ ](?:standardised|main|ext|red))", re.IGNORECASE)


def read_scores(data: Dataset, options: DimensionsOptions) -> dict[str, pd.DataFrame]:
    """By model, indexed by the lower-case category. Check words are used only for validity."""
    rows = pd.concat(
        [variant for part in data.split_by_file() for variant in _read_variants(part)],
        ignore_index=True,
    )
    rows["key"] = rows["category"].str.lower()
    _add_features(rows, data, options)
    # Two audits of one model, such as at different layers, share its name.
    is_ambiguous = rows.groupby("model")["origin"].transform("nunique") > 1
    for name in ("model", "source_model"):
        rows.loc[is_ambiguous, name] += " (" + rows.loc[is_ambiguous, "origin"] + ")"
    repeated = rows.duplicated(["model", "key", "gender", "age"])
    if (conflicts := rows[~repeated].duplicated(["model", "key"])).any():
        first = rows[~repeated][conflicts].iloc[0]
        raise UserError(
            f"{first['origin']} lists '{first['category']}' twice, with different scores. If they "
            f"are from different models, name the model column with {mention_column('model')}."
        )
    data.dropped["repeated"] += int(repeated.sum())
    unscored = rows[["gender", "age"]].isna().any(axis=1)
    is_lost = unscored & ~repeated & ~rows["check"]
    data.dropped["no score, as when no word is known"] += int(is_lost.sum())
    return {
        str(model): scores[~unscored[scores.index]].set_index("key")
        for model, scores in rows[~repeated].groupby("model", sort=False)
    }


def _read_variants(part: Dataset) -> Iterator[pd.DataFrame]:
    """Each pair of axes counts as a model: the paper's main, ext and red, and our standardised."""
    category, gender, age = map(part.require, ("category", "gender", "age"))
    part.drop(part.is_blank(category), "no category")

    def text(role: str, default: str) -> pd.Series | str:
        return part.text(c).replace("", default) if (c := part.column(role)) else default

    rows = pd.DataFrame({"category": part.text(category)}).assign(
        model=text("model", PurePath(part.source).stem),
        origin=text("audit", part.source),
        check=part.parse(c, parsers.spelling_key) == CHECK if (c := part.column("role")) else False,
        **{role: part.numbers(c) if (c := part.column(role)) else np.nan for role in NUMBERS},
    )
    rows = rows.assign(source_model=rows["model"], variant="")
    yield rows.assign(gender=part.numbers(gender), age=part.numbers(age))
    for column in [] if part.chosen.keys() & {"gender", "age"} else part.frame.columns:
        match = VARIANT.fullmatch(column)
        if match and column != gender and (age_column := part.find_column(f"age{match[1]}")):
            scores = {"gender": part.numbers(column), "age": part.numbers(age_column)}
            name = match[1][1:].lower()
            variant = rows.assign(model=rows["model"] + f" {name}", variant=name, **scores)
            yield variant[variant.groupby("model")["gender"].transform("count") > 0]


def _add_features(rows: pd.DataFrame, data: Dataset, options: DimensionsOptions) -> None:
    if options.features:
        table = sources.read_further(data, options.features, FEATURE_ROLES)
        keys = table.text(table.require("category")).str.lower().to_numpy()
        columns = {role: c for role in ("frequency", "polysemy") if (c := table.column(role))}
        if not columns:
            raise UserError(f"{table.source} has no column called frequency or polysemy.")
        unlisted = rows["category"][~rows["key"].isin(keys) & ~rows["check"]]
        levels.note_absent(data, table, "category", list(unlisted.unique()))
        for role, column in columns.items():
            rows[role] = rows["key"].map(table.numbers(column).groupby(keys).mean())
    if options.wordnet:
        if isinstance(path := options.wordnet.input, pd.DataFrame):
            raise UserError(f"{mention('wordnet')} needs the path of WordNet's index.noun.")
        rows["polysemy"] = rows["key"].map(read_wordnet_senses(path)).astype(float)
    rows["words"] = rows["category"].str.count(r"[^\s_]+")
    # Counts span many powers of ten. Negative values mean that they are already logs.
    if not (rows["frequency"] < 0).any():
        rows["frequency"] = np.log1p(rows["frequency"])
