"""The labels behind each category's figures, with the photographs and coders that they share."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.datasets import compared_groups, faces, labels, levels, parsers
from analysis.datasets.dataset import Dataset
from analysis.datasets.labour.images import ImageSummary
from analysis.datasets.roles import LabelOptions
from analysis.findings import CODERS, Population
from analysis.stats import clustered, voting
from analysis.stats.clustered import Measurement, Shares
from analysis.stats.jackknife import CODER, Labels, Ratios
from foundation.vocabulary import MALE

OCCUPATIONS, PHOTOGRAPHS, PEOPLE = "occupations", "photographs", "people"
CLUSTERS = (OCCUPATIONS, PHOTOGRAPHS, PEOPLE)


def read_sample(data: Dataset, options: LabelOptions, images: ImageSummary) -> pd.DataFrame | None:
    """One row per label of a woman or a man, and category. None for a table by category.

    `entry` numbers the face within its `category`, `woman` is its majority, and `vote` and `age`
    are the label's. The coder and the CLUSTERS are there if the data has them.
    """
    if images.faces is None:
        return None
    ids, column = faces.face_ids(data), data.require("category")
    groups = levels.groups(data, column, blank=None)
    found = pd.DataFrame({"row": groups.rows, "face": ids[groups.rows], "code": groups.codes})
    entries = images.faces.assign(entry=np.arange(len(images.faces)))
    entries["code"] = pd.Index(groups.names).get_indexer(pd.Index(entries["category"]))
    sample = found[is_neutral_search(data)[groups.rows]].merge(entries, on=["face", "code"])
    rows = sample["row"].to_numpy()
    sample["vote"] = ~faces.require_gender(data, options).equals(MALE)[rows]
    sample["age"] = np.nan if images.ages is None else images.ages[rows]
    if (coders := labels.coder_ids(data)) is not None:
        sample[CODER] = coders[rows]
    for name, codes in compared_groups.read_clusters(data, ids, column).items():
        sample[PHOTOGRAPHS if name == data.column("image") else PEOPLE] = codes[rows]
    return sample.drop(columns=["row", "code"])


def is_neutral_search(data: Dataset) -> np.ndarray:
    if not (column := data.column("variant")):
        return np.ones(len(data.frame), dtype=bool)
    is_neutral = data.parse(
        column, lambda text: parsers.spelling_key(text) in faces.NEUTRAL_SEARCHES, missing=True
    )
    return is_neutral.to_numpy(bool)


def to_ratios(
    sample: pd.DataFrame, values: np.ndarray, of_faces: np.ndarray | None = None
) -> tuple[Ratios, pd.DataFrame]:
    """A ratio for each entry, and its first label. It is the mean of `values`, or `of_faces`."""
    entries, distinct = pd.factorize(sample["entry"])
    first = voting.first_rows(entries, len(distinct))
    rows = sample.iloc[first]
    means = voting.means(entries, values, len(rows)) if of_faces is None else of_faces[first]
    clusters = {name: rows[name].to_numpy() for name in CLUSTERS if name in rows}
    ratios = Ratios.of_means(means, pd.factorize(rows["face"])[0], clusters)
    if CODER in sample:
        ratios = replace(ratios, labels=Labels.of_means(entries, sample[CODER].to_numpy(), values))
    return ratios, rows


def set_panel_aside(sample: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """Without the coders if they all vote on each face, and then their number.

    Such a panel has one majority, which its members' stray votes do not move. Nothing in the data
    shows how another panel's would differ, so a share of women is by these coders.
    """
    if CODER not in sample:
        return sample, {}
    coders = sample[CODER].nunique()
    if sample["entry"].value_counts().median() < coders:
        return sample, {}
    return sample.drop(columns=CODER), {CODER: coders}


def measure_shares(table: pd.DataFrame, sample: pd.DataFrame | None) -> Shares:
    """The share of women in each of the table's categories, all of which have a woman or a man."""
    n = (table["women"] + table["men"]).to_numpy(float)
    if sample is None:
        return Shares(table["women"].to_numpy() / n, n, {}, {})
    sample, panel = set_panel_aside(sample[sample["category"].isin(table.index)])
    ratios, rows = to_ratios(sample, *(sample[name].to_numpy(float) for name in ("vote", "woman")))
    groups = table.index.get_indexer(pd.Index(rows["category"]))
    shares = clustered.shares(ratios, groups)
    effective_n, clusters, fixed = shares.effective_n, dict(shares.clusters), shares.fixed | panel
    for name in ratios.clusters:  # Photographs and people, however few or large.
        if name in clusters or name in fixed:
            effective_n = np.minimum(effective_n, clustered.limit_sizes(ratios, name, groups)[0])
            clusters[name] = fixed.pop(name, 0) or clusters[name]
    return Shares(
        shares.values, np.where(np.isclose(effective_n, n), n, effective_n), clusters, fixed
    )


def name_clusters(counts: dict[str, int]) -> dict[str, int]:
    """By their plural nouns."""
    return {CODERS if name == CODER else name: n for name, n in counts.items()}


def describe_population(measured: Measurement | Shares, units: str = "faces") -> Population:
    sampled = dict.fromkeys([units, *name_clusters(measured.clusters)])
    return Population(list(sampled), name_clusters(measured.fixed))
