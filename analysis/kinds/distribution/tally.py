"""One question's answers in each group, with intervals that allow for what was sampled."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.datasets import coding, compared_groups, levels
from analysis.datasets.ratings import Ratings
from analysis.findings import Population
from analysis.kinds.distribution.sample import Sample
from analysis.stats import clustered, leave_one_out, voting
from analysis.stats.jackknife import Ratios

ALL = "(all)"


@dataclass(frozen=True)
class Tally:
    shares: pd.DataFrame
    """One row per group and answer: group, n, answer, count, share, low and high."""
    population: Population


@dataclass(frozen=True)
class Members:
    """A member is what counts once in a group: a face, or an answer."""

    rows: np.ndarray
    """The data's rows that have an answer, once for each of their groups."""
    codes: np.ndarray
    """The member of each of those."""
    groups: np.ndarray
    """For each member."""
    names: list[str]
    blank: Ratios
    """One row per member, with its unit and clusters but no value yet."""
    coders: np.ndarray | None

    @classmethod
    def of(cls, sample: Sample, question: Ratings, by: str = "") -> "Members":
        every = np.arange(len(sample.units))
        groups = levels.groups(sample.data, by) if by else levels.Groups(every, every * 0, [ALL])
        answered = question.codes[groups.rows] >= 0
        rows = groups.rows[answered]
        group, used = pd.factorize(groups.codes[answered], sort=True)
        counted = sample.units[rows] if sample.noun == "faces" else rows
        codes = coding.combine(pd.factorize(counted)[0], group)
        first = voting.first_rows(codes, int(codes.max()) + 1)
        clusters = compared_groups.take_rows(sample.clusters(by), rows[first])
        blank = Ratios.of_means(np.zeros(len(first)), sample.units[rows[first]], clusters)
        coders = None if sample.coders is None else sample.coders[rows]
        return cls(rows, codes, group[first], [groups.names[code] for code in used], blank, coders)

    def ratios(self, values: np.ndarray, without_label: np.ndarray) -> Ratios:
        """From each member's value, and the value that it would have without each label."""
        ratios = replace(self.blank, numerators=values)
        if self.coders is None:
            return ratios
        is_only = np.bincount(self.codes)[self.codes] == 1
        scores = values[self.codes], np.where(is_only, np.nan, without_label)
        labels = leave_one_out.to_labels(self.codes, self.coders, *scores, self.groups[self.codes])
        return replace(ratios, labels=labels)


def count_answers(sample: Sample, question: Ratings, by: str = "") -> Tally:
    members, size = Members.of(sample, question, by), len(question.categories)
    answers = question.codes[members.rows]
    votes = np.bincount(members.codes * size + answers, minlength=len(members.groups) * size)
    votes = votes.reshape(-1, size).astype(np.int32)
    others = votes[members.codes] - np.eye(size, dtype=np.int32)[answers]
    (leads, ties), (leads_without, ties_without) = _leaders(votes), _leaders(others)
    tables, n = [], np.bincount(members.groups)
    for code, answer in enumerate(question.words):
        ratios = members.ratios(leads[:, code] / ties, leads_without[:, code] / ties_without)
        shares = clustered.shares(ratios, members.groups)
        low, high = shares.intervals.T
        counts = np.bincount(members.groups, ratios.numerators)
        columns = {"group": members.names, "n": n, "answer": answer, "count": counts}
        tables.append(pd.DataFrame(columns | {"share": shares.values, "low": low, "high": high}))
    table = pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)
    return Tally(table, sample.population(shares))


def measure_mean(sample: Sample, question: Ratings) -> clustered.Measurement:
    members = Members.of(sample, question)
    values = question.values[members.rows]
    means = voting.means(members.codes, values, len(members.groups))
    return clustered.measure(members.ratios(means, leave_one_out.means(members.codes, values)))


def _leaders(votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which answers have the most votes, and how many do. Dropping ties would bias the shares."""
    leads = votes == votes.max(axis=1, keepdims=True)
    return leads, leads.sum(axis=1)
