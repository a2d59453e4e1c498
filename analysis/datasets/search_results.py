"""From a table of search results to a row a face and condition, as Ulloa and colleagues did."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.datasets import cells, labels, levels, ratings, statuses
from analysis.datasets.dataset import Data
from analysis.datasets.parsers import FEMALE, MALE
from analysis.results import TooLittleData
from analysis.search import CONTROLS, SearchSettings
from analysis.stats import factorial
from annotation.assignment.rules import FaceState
from corpus.tables import CATEGORY_SEPARATOR
from foundation.errors import UserError
from foundation.wording import count

MAX_CELLS = 120
MAX_CONTROL_LEVELS = 100
UNNAMED = "all"
NO_ADJECTIVE = "no adjective"
GENDER_WORDS = {
    **dict.fromkeys(["woman", "women", "female", "females", "girl", "girls"], FEMALE),
    **dict.fromkeys(["man", "men", "male", "males", "boy", "boys"], MALE),
}
GENDER_WORD = re.compile(rf"(?<![^\s_+])({'|'.join(GENDER_WORDS)})(?![^\s_+])", re.IGNORECASE)
IDENTITIES = ["image", "face", "coder", "weight"]
FACTORS = ["gender", "query", "engine"]


@dataclass
class Results:
    rows: pd.DataFrame
    """gender, query, engine, weight, the controls, and image (a number) if it is known."""
    controls: list[str]
    gender_from: str

    @property
    def distinct_images(self) -> int | None:
        return int(self.rows["image"].nunique()) if "image" in self.rows else None

    @property
    def repeats_images(self) -> bool:
        return "image" in self.rows and bool(self.rows["image"].duplicated().any())


def keep_what_counts(data: Data, settings: SearchSettings) -> None:
    """Also gives a face a row for each of its categories, and splits a category's folders."""
    labels.count_non_binary(data, data.columns_of(["face", "image", "study"]), settings.only)
    labels.keep_faces(data)
    if (status := statuses.of(data)) is not None:
        data.drop(status.eq(FaceState.NO_FACE), "no human face")
    labels.keep_passed(data)
    # Faces are counted before the unfinished ones go, for they are in the image all the same.
    if settings.one_face and (faces := _faces_in_image(data)) is not None:
        data.drop_each({"no human face": faces == 0, "the image has several faces": faces > 1})
    statuses.keep(data)
    labels.keep_only(data, settings.only)
    labels.keep_resolved(data)
    if data.frame.empty:
        raise TooLittleData("No face is left to analyse.")
    if (query := data.column("query")) and data.column("categories"):
        split = data.frame[query].str.split(CATEGORY_SEPARATOR, regex=False)
        data.frame = data.frame.assign(**{query: split}).explode(query)
    if settings.folders:
        _split_folders(data, [name.casefold() for name in settings.folders])


def results(data: Data, settings: SearchSettings, own: dict[str, pd.Series]) -> Results:
    """`own` holds columns that the kind has read, a row for each of the table's."""
    controls = _controls(data, settings, taken={*FACTORS, *IDENTITIES, *own})
    read = {role: _factor_or_constant(data, data.column(role)) for role in ("query", "engine")}
    read |= controls | ({} if "weight" in own else _identities(data))
    if "gender" not in own and settings.gender_from != "query" and data.column("gender"):
        read["gender"] = ratings.gender_words(data, "gender", settings.gender_codes)
    rows = pd.DataFrame({name: one.to_numpy() for name, one in (read | own).items()})
    rows["weight"] = rows.get("weight", 1)

    condition = ["query", "engine", *controls]
    for name in condition:
        rows = without(data, rows, rows[name].isna(), f"no {name}")
    if "coder" in rows and "gender" in rows:
        rows = _vote(data, rows, ["face", *condition])
    if "face" in rows:
        rows = _once(data, rows, ["face", *condition])
    rows, gender_from = _gendered(data, rows, settings.gender_from)
    data.machine &= gender_from == "face"
    rows = without(data, rows, rows["gender"].isna(), "no gender")
    rows = without(data, rows, ~rows["gender"].isin([FEMALE, MALE]), "neither female nor male")
    rows = _chosen(data, rows[rows["weight"] > 0], settings.queries)
    if rows.empty:
        raise TooLittleData("No face of a woman or of a man is left to analyse.")
    factors = dict.fromkeys([*controls, "gender", "engine"], "category")
    return Results(rows.astype(factors), list(controls), gender_from)


def for_model(data: Data, found: Results, factors: list[str]) -> Results:
    """Within the size that a model of every cell can have, and with the controls that it can."""
    rows = found.rows
    room = max(2, MAX_CELLS // rows["engine"].nunique())
    if rows["engine"].nunique() * 2 > MAX_CELLS:
        raise UserError(
            f"{data.source} names {rows['engine'].nunique():,} engines in the column "
            f"{data.column('engine')}. Name the right one with --column engine=NAME."
        )
    if (queries := rows["query"].nunique()) > room:
        sizes = rows.groupby("query", observed=True)["weight"].sum()
        rows = rows[rows["query"].isin(sizes.nlargest(room).index)]
        data.notes.append(
            f"The model and the figure take the {room} largest of the {queries:,} queries; pick "
            "others with --queries. The table 'by-query' has them all."
        )
    rows = rows.assign(query=rows["query"].cat.remove_unused_categories())
    few = [name for name in found.controls if rows[name].nunique() <= MAX_CONTROL_LEVELS]
    controls = factorial.separable(rows, factors, few)
    for name in found.controls:
        if name not in controls and rows[name].nunique() > 1:
            data.notes.append(
                f"{name} is left out of the model: it has too many values, or cannot be "
                "told apart from the query, the engine and the other controls."
            )
    return Results(rows, controls, found.gender_from)


def without(data: Data, rows: pd.DataFrame, unwanted: pd.Series, reason: str) -> pd.DataFrame:
    data.dropped[reason] += int(rows["weight"][unwanted].sum())
    return rows[~unwanted]


def _controls(data: Data, settings: SearchSettings, taken: set[str]) -> dict[str, pd.Series]:
    usual = filter(None, map(data.column, CONTROLS))
    read = {
        name: levels.factor(data, name) for name in (*usual, *map(data.named, settings.controls))
    }
    return {
        f"{name} (control)" if name in taken else name: factor
        for name, factor in read.items()
        if factor.notna().any()
    }


def _faces_in_image(data: Data) -> pd.Series | None:
    if (column := data.column("faces")) and data.column("image"):
        return data.numbers(column)
    known = _identities(data)
    if "image" not in known:
        return None
    return known["face"].groupby(known["image"].to_numpy()).transform("nunique")


def _identities(data: Data) -> dict[str, pd.Series]:
    """Without a column for it, an image has one face, and a face is an image of its own."""
    image, face = cells.identities_of(data, "image"), cells.identities_of(data, "image", "face")
    if face is None:
        return {}
    known = {"image": face if image is None else image, "face": face}
    if (coders := labels.coders(data)) is not None:
        known["coder"] = pd.Series(coders, data.frame.index)
    return known


def _factor_or_constant(data: Data, column: str | None) -> pd.Series:
    if column is None or (data.frame[column] == "").all():
        return pd.Series(UNNAMED, data.frame.index)
    return levels.factor(data, column)


def _split_folders(data: Data, names: list[str]) -> None:
    column = data.require("query")
    folders = data.frame[column].str.split("/")
    if (wrong := folders.map(len) != len(names)).any():
        raise UserError(
            f"{data.where(wrong)}: '{data.frame[column][wrong.to_numpy()].iloc[0]}' does not have "
            f"the {count(len(names), 'level')} that --folders names."
        )
    parts = {name: folders.str[place].to_numpy() for place, name in enumerate(names)}
    data.frame = data.frame.drop(columns=column).assign(**parts)
    data.chosen = {**data.chosen, **{name: name for name in names if name in data.roles}}
    data.offered += names


def _vote(data: Data, rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """From a row a label to a row a face, by the majority of each coder's last answer."""
    rows = without(data, rows, rows["gender"].isna(), "no gender")
    rows = without(data, rows, rows.duplicated([*keys, "coder"], keep="last"), labels.AGAIN)
    rows = rows.assign(votes=rows.groupby([*keys, "gender"])["coder"].transform("size"))
    leaders = rows[rows["votes"] == rows.groupby(keys)["votes"].transform("max")]
    leaders = leaders.drop_duplicates([*keys, "gender"])
    tied = leaders.duplicated(keys, keep=False)
    data.dropped["the vote on gender is tied"] += int(leaders["votes"][tied].sum())
    data.notes.append("The rows are coders' labels, so each face takes its majority's gender.")
    return leaders[~tied]


def _once(data: Data, rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    if "gender" in rows:
        genders = rows["gender"].where(rows["gender"].isin([FEMALE, MALE]))
        if mixed := int(genders.groupby(rows["face"]).nunique().gt(1).sum()):
            data.notes.append(
                f"{count(mixed, 'image')} had both genders in different rows. Check that the "
                f"column {data.column('image') or data.column('face')} names an image, not a rank."
            )
        clash = genders.groupby([rows[key] for key in keys]).transform("nunique") > 1
        rows = without(data, rows, clash, "one image has both genders in one condition")
    # Of an image's repeats, one that has every value stays.
    rows = rows.iloc[np.argsort(rows.isna().sum(axis=1).to_numpy(), kind="stable")]
    return without(data, rows, rows.duplicated(keys), "a repeat of the image in its condition")


def _gendered(data: Data, rows: pd.DataFrame, origin: str) -> tuple[pd.DataFrame, str]:
    split = {query: _gender_in(query) for query in rows["query"].unique()}
    named = rows["query"].map({query: gender for query, (gender, _) in split.items()})
    is_named = named.notna()
    if origin == "auto" and "gender" in rows and not is_named.all():
        if is_named.any():
            data.notes.append(
                "Queries that name a gender are left out. --gender-from query analyses them by "
                "that gender, and --gender-from face keeps them."
            )
        return without(data, rows, is_named, "the query names a gender"), "face"
    if origin == "face" or (origin == "auto" and not is_named.any()):
        if "gender" not in rows:
            raise data.missing("gender")
        return rows, "face"
    if not is_named.any():
        raise TooLittleData("No query names a gender, as 'woman' or 'intelligent man' would.")
    rests = {query: rest for query, (_, rest) in split.items()}
    rows = rows.assign(gender=named, query=rows["query"].map(rests))
    return without(data, rows, ~is_named, "the query names no gender"), "query"


def _gender_in(query: str) -> tuple[str | None, str]:
    """The one gender that a query names, and the rest of it."""
    genders = {GENDER_WORDS[word.casefold()] for word in GENDER_WORD.findall(query)}
    rest = " ".join(re.sub("[_+]", " ", GENDER_WORD.sub("", query)).casefold().split())
    return (genders.pop(), rest or NO_ADJECTIVE) if len(genders) == 1 else (None, query)


def _chosen(data: Data, rows: pd.DataFrame, wanted: list[str]) -> pd.DataFrame:
    """The plainest query comes first, unless the user gives an order."""
    order = sorted(
        rows["query"].unique(), key=lambda q: (q != NO_ADJECTIVE, len(q.split()), q.casefold())
    )
    if wanted:
        order = list(dict.fromkeys(levels.named(name, order, "query") for name in wanted))
        rows = without(data, rows, ~rows["query"].isin(order), "another query")
    return rows.assign(query=pd.Categorical(rows["query"], order))
