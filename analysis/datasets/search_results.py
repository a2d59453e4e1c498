"""Reduce search results to one row per face and condition, following Ulloa and colleagues."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.datasets import labels, levels, ratings, statuses, wave_order
from analysis.datasets.dataset import Dataset
from analysis.datasets.search_options import CONTROLS, SearchOptions
from analysis.results import TooLittleDataError
from analysis.stats import factorial
from foundation.errors import UserError
from foundation.options.messages import mention, mention_column
from foundation.tables.statuses import FaceState
from foundation.vocabulary import FEMALE, GENDER_NOUNS, MALE, split_names
from foundation.wording import count

MAX_CELLS = 120
MAX_CONTROL_LEVELS = 100
UNNAMED = "all"
NO_ADJECTIVE = "no adjective"
GENDER_NOUN = re.compile(rf"(?<![^\s_+])({'|'.join(GENDER_NOUNS)})(?![^\s_+])", re.IGNORECASE)
RESERVED_COLUMNS = ["image", "face", "coder", "weight", "group", "input"]
FACTORS = ["gender", "query", "engine"]


@dataclass
class SearchResults:
    rows: pd.DataFrame
    """gender, query, engine, weight, the controls, and image (a number) if it is known."""
    controls: list[str]
    gender_from: str
    grouped_by: str = ""
    """The factor or control, if any, that the column `group` repeats."""
    votes: pd.DataFrame | None = None
    """face, coder and gender, if a face's gender is the majority of its labels."""

    @property
    def distinct_images(self) -> int | None:
        return int(self.rows["image"].nunique()) if "image" in self.rows else None

    @property
    def baseline(self) -> str:
        """The query that the others are compared with."""
        return str(self.rows["query"].cat.categories[0])

    @property
    def has_repeats(self) -> bool:
        return "image" in self.rows and bool(self.rows["image"].duplicated().any())

    @property
    def compares_engines_and_queries(self) -> bool:
        """As Ulloa and colleagues' study does."""
        return min(self.rows["engine"].nunique(), self.rows["query"].nunique()) > 1


def filter_rows(data: Dataset, options: SearchOptions) -> None:
    """Drop rows that do not count, give a face one row per category, and split folder names."""
    labels.count_non_binary(data, data.columns_of(["face", "image", "study"]), options.only)
    labels.keep_faces(data)
    if (status := statuses.read_statuses(data)) is not None:
        data.drop(status.eq(FaceState.NO_FACE), "no human face")
    labels.keep_passed(data)
    # Count faces before dropping unfinished ones, which are still in the image.
    if options.one_face and (faces := _count_faces(data)) is not None:
        data.drop_each({"no human face": faces == 0, "the image has several faces": faces > 1})
    statuses.keep_counted(data)
    labels.keep_only(data, options.only)
    labels.keep_resolved(data)
    if data.frame.empty:
        raise TooLittleDataError("No face is left to analyse.")
    if (query := data.column("query")) and data.column("categories"):
        split = data.text(query).map(split_names)
        data.frame = data.frame.assign(**{query: split}).explode(query)
    if not data.column("wave"):
        data.notes += _suggest_waves(data)
    if options.folders:
        _split_folders(data, [name.casefold() for name in options.folders])


def _suggest_waves(data: Dataset) -> list[str]:
    times = filter(None, map(data.find_column, ("year", "month", "date", "time", "session")))
    return [
        f"The values of {name} are pooled. If they are waves, use {mention_column('wave', name)}."
        for name in times
        if 1 < len(data.distinct(name)) <= MAX_CONTROL_LEVELS
    ]


def wave_column(data: Dataset) -> str:
    """The waves of a search. Two labellings of the same images are not that."""
    return data.column("wave") or ("" if data.is_relabelled else data.wave)


def separate_inputs(data: Dataset) -> str:
    """The column that names several inputs, if each holds its own search results."""
    return "" if data.is_relabelled else data.inputs_column


def read_results(
    data: Dataset, options: SearchOptions, extra: dict[str, pd.Series], by: str = ""
) -> SearchResults:
    """`extra` has columns that the kind has already read, aligned with the dataset's rows.

    With `by`, that column is each row's `group`, and an image counts in each of its groups.
    """
    controls = _read_controls(data, options, taken={*FACTORS, *RESERVED_COLUMNS, *extra})
    factor_columns = {role: data.column(role) for role in ("query", "engine")}
    columns = {role: _read_factor(data, column) for role, column in factor_columns.items()}
    splits = {"input": data.text(inputs)} if (inputs := separate_inputs(data)) else {}
    splits |= {"group": levels.factor(data, by)} if by else {}
    columns |= controls | splits | ({} if "weight" in extra else _read_ids(data))
    if "gender" not in extra and options.gender_from != "query" and data.column("gender"):
        columns["gender"] = ratings.gender_words(data, "gender", options.gender_codes)
    rows = pd.DataFrame({name: column.to_numpy() for name, column in (columns | extra).items()})
    rows["weight"] = rows.get("weight", 1)

    condition = ["query", "engine", *controls, *splits]
    for name in condition:
        rows = drop_rows(data, rows, rows[name].isna(), f"no {name}")
    votes = None
    if "coder" in rows and "gender" in rows:
        votes = rows.loc[rows["gender"].isin([FEMALE, MALE]), ["face", "coder", "gender"]]
        votes = votes.drop_duplicates(["face", "coder"], keep="last")
        rows = _take_majority(data, rows, ["face", *condition])
    if "face" in rows:
        rows = _drop_repeats(data, rows, ["face", *condition])
    rows, gender_from = _assign_gender(data, rows, options.gender_from)
    data.is_machine &= gender_from == "face"
    rows = drop_rows(data, rows, rows["gender"].isna(), "no gender")
    rows = drop_rows(data, rows, ~rows["gender"].isin([FEMALE, MALE]), "neither female nor male")
    rows = _order_queries(data, rows[rows["weight"] > 0], options.queries)
    if rows.empty and not by:
        raise TooLittleDataError("No face of a woman or of a man is left to analyse.")
    factors = dict.fromkeys([*controls, "gender", "engine"], "category")
    votes = votes if gender_from == "face" else None
    results = SearchResults(rows.astype(factors), list(controls), gender_from, votes=votes)
    if not by:
        return results
    role = next((role for role, column in factor_columns.items() if column == by), by)
    groups = _order_groups(splits["group"], is_wave=by == wave_column(data))
    rows = results.rows.astype({"group": pd.CategoricalDtype(groups)})
    return replace(results, rows=rows, grouped_by=role)


def _order_groups(groups: pd.Series, *, is_wave: bool) -> list[str]:
    if is_wave:
        return wave_order.in_order(list(groups.dropna().unique()))
    return list(groups.cat.categories)


def limit_to_model(data: Dataset, results: SearchResults, factors: list[str]) -> SearchResults:
    """Keep as many queries as a full factorial model can have, and the controls it can estimate."""
    rows = results.rows
    max_queries = max(2, MAX_CELLS // rows["engine"].nunique())
    if rows["engine"].nunique() * 2 > MAX_CELLS:
        raise UserError(
            f"{data.source} has {rows['engine'].nunique():,} engines in the column "
            f"{data.column('engine')}. Choose the right column with {mention_column('engine')}."
        )
    if (queries := rows["query"].nunique()) > max_queries:
        sizes = rows.groupby("query", observed=True)["weight"].sum()
        rows = rows[rows["query"].isin(sizes.nlargest(max_queries).index)]
        data.notes.append(
            f"The model and the figure use the {max_queries} largest of the {queries:,} queries. "
            f"Choose others with {mention('queries')}. The table 'by-query' has them all."
        )
    rows = rows.assign(query=rows["query"].cat.remove_unused_categories())
    candidates = [name for name in results.controls if rows[name].nunique() <= MAX_CONTROL_LEVELS]
    controls = factorial.separable(rows, factors, candidates)
    for name in results.controls:
        if name not in controls and rows[name].nunique() > 1:
            data.notes.append(
                f"{name} is left out of the model: it has too many values, or is collinear with "
                "the query, the engine and the other controls."
            )
    return SearchResults(rows, controls, results.gender_from)


def drop_rows(data: Dataset, rows: pd.DataFrame, unwanted: pd.Series, reason: str) -> pd.DataFrame:
    data.dropped[reason] += int(rows["weight"][unwanted].sum())
    return rows[~unwanted]


def _read_controls(data: Dataset, options: SearchOptions, taken: set[str]) -> dict[str, pd.Series]:
    usual = filter(None, map(data.column, CONTROLS))
    names = (*usual, *map(data.require_column, options.controls))
    factors = {name: levels.factor(data, name) for name in names}
    return {
        f"{name} (control)" if name in taken else name: factor
        for name, factor in factors.items()
        if factor.notna().any()
    }


def _count_faces(data: Dataset) -> pd.Series | None:
    stated = None
    if (column := data.column("faces")) and data.column("image"):
        stated = data.numbers(column)
        if not (data.inputs_column and stated.hasnans):  # One input may not have the column.
            return stated
    ids = _read_ids(data)
    if "image" not in ids:
        return None
    inputs = [data.codes(column) for column in [separate_inputs(data)] if column]
    counted = ids["face"].groupby([ids["image"].to_numpy(), *inputs]).transform("nunique")
    return counted if stated is None else stated.where(stated.notna(), counted.to_numpy())


def _read_ids(data: Dataset) -> dict[str, pd.Series]:
    """Without a face column, each image has one face. Without an image column, each face is one."""
    image, face = levels.ids_by_role(data, "image"), levels.ids_by_role(data, "image", "face")
    if face is None:
        return {}
    ids = {"image": face if image is None else image, "face": face}
    if (coders := labels.coder_ids(data)) is not None:
        ids["coder"] = pd.Series(coders, data.frame.index)
    return ids


def _read_factor(data: Dataset, column: str | None) -> pd.Series:
    if column is None or data.is_blank(column).all():
        return pd.Series(UNNAMED, data.frame.index)
    return levels.factor(data, column)


def _split_folders(data: Dataset, names: list[str]) -> None:
    column = data.require("query")
    folders = data.text(column).str.split("/")
    if (invalid := folders.map(len) != len(names)).any():
        raise UserError(
            f"{data.locate(invalid)}: '{data.text(column)[invalid.to_numpy()].iloc[0]}' does not "
            f"have the {count(len(names), 'level')} that {mention('folders')} names."
        )
    parts = {name: folders.str[index].to_numpy() for index, name in enumerate(names)}
    data.frame = data.frame.drop(columns=column).assign(**parts)
    data.chosen = {**data.chosen, **{name: name for name in names if name in data.roles}}
    data.offered += names


def _take_majority(data: Dataset, rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Reduce labels to one row per face, by the majority of each coder's last answer."""
    rows = drop_rows(data, rows, rows["gender"].isna(), "no gender")
    superseded = rows.duplicated([*keys, "coder"], keep="last")
    rows = drop_rows(data, rows, superseded, labels.ANSWERED_AGAIN)
    rows = rows.assign(votes=rows.groupby([*keys, "gender"])["coder"].transform("size"))
    leaders = rows[rows["votes"] == rows.groupby(keys)["votes"].transform("max")]
    leaders = leaders.drop_duplicates([*keys, "gender"])
    tied = leaders.duplicated(keys, keep=False)
    data.dropped["the vote on gender is tied"] += int(leaders["votes"][tied].sum())
    data.notes.append("The rows are coders' labels, so each face's gender is the majority vote.")
    return leaders[~tied]


def _drop_repeats(data: Dataset, rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    if "gender" in rows:
        genders = rows["gender"].where(rows["gender"].isin([FEMALE, MALE]))
        faces = [rows[name] for name in ("face", "input") if name in rows]
        mixed = int(genders.groupby(faces).nunique().gt(1).sum())
        if mixed and not data.is_relabelled:
            data.notes.append(
                f"{count(mixed, 'image')} had both genders in different rows. Check that the "
                f"column {data.column('image') or data.column('face')} names an image, not a rank."
            )
        conflicts = genders.groupby([rows[key] for key in keys]).transform("nunique") > 1
        rows = drop_rows(data, rows, conflicts, "one image has both genders in one condition")
    # Of an image's repeats, keep the one with the fewest missing values.
    rows = rows.iloc[np.argsort(rows.isna().sum(axis=1).to_numpy(), kind="stable")]
    return drop_rows(data, rows, rows.duplicated(keys), "a repeat of the image in its condition")


def _assign_gender(data: Dataset, rows: pd.DataFrame, gender_from: str) -> tuple[pd.DataFrame, str]:
    parts = {query: _split_query(query) for query in rows["query"].unique()}
    named = rows["query"].map({query: gender for query, (gender, _) in parts.items()})
    is_named = named.notna()
    if gender_from == "auto" and "gender" in rows and not is_named.all():
        if is_named.any():
            data.notes.append(
                "Queries that name a gender are left out. Analyse them by that gender with "
                f"{mention('gender_from', 'query')}, or keep them with "
                f"{mention('gender_from', 'face')}."
            )
        return drop_rows(data, rows, is_named, "the query names a gender"), "face"
    if gender_from == "face" or (gender_from == "auto" and not is_named.any()):
        if "gender" not in rows:
            raise data.missing_column_error("gender")
        return rows, "face"
    if not is_named.any():
        raise TooLittleDataError("No query names a gender, as 'woman' or 'intelligent man' would.")
    remainders = {query: rest for query, (_, rest) in parts.items()}
    rows = rows.assign(gender=named, query=rows["query"].map(remainders))
    return drop_rows(data, rows, ~is_named, "the query names no gender"), "query"


def _split_query(query: str) -> tuple[str | None, str]:
    """The single gender that a query names, if any, and the rest of the query."""
    genders = {GENDER_NOUNS[word.casefold()] for word in GENDER_NOUN.findall(query)}
    rest = " ".join(re.sub("[_+]", " ", GENDER_NOUN.sub("", query)).casefold().split())
    return (genders.pop(), rest or NO_ADJECTIVE) if len(genders) == 1 else (None, query)


def _order_queries(data: Dataset, rows: pd.DataFrame, wanted: list[str]) -> pd.DataFrame:
    """The query with the fewest words comes first, unless the user gives an order."""
    order = sorted(
        rows["query"].unique(), key=lambda q: (q != NO_ADJECTIVE, len(q.split()), q.casefold())
    )
    if wanted:
        order = list(dict.fromkeys(levels.find_level(name, order, "query") for name in wanted))
        rows = drop_rows(data, rows, ~rows["query"].isin(order), "another query")
    return rows.assign(query=pd.Categorical(rows["query"], order))
