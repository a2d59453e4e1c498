"""How close each way of combining labels comes to the known answers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from analysis.datasets import compared_groups
from analysis.datasets.ratings import Ratings
from analysis.kinds.consensus.aggregation import Combined
from analysis.stats import clustered, leave_one_out, voting
from analysis.stats.clustered import Measurement, Shares
from analysis.stats.jackknife import Labels, Ratios
from analysis.stats.means import Welch, welch
from foundation.vocabulary import FEMALE, MALE

METHODS = {
    "one_label": "One coder’s label",
    "majority": "Majority, ties to the first answer",
    "majority_untied": "Majority, untied units only",
    "dawid_skene": "Dawid-Skene",
    "mean": "Mean",
    "median": "Median",
}
AVERAGES = {"mean": leave_one_out.means, "median": leave_one_out.medians}

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Score:
    n: int
    accuracy: float
    """With a mean or a median rounded to the nearest whole number, halves up."""
    accuracy_interval: Bounds | None = None
    bias: float | None = None
    """Answer minus truth."""
    bias_interval: Bounds | None = None
    mean_absolute_error: float | None = None
    mean_absolute_error_interval: Bounds | None = None


@dataclass(frozen=True)
class Accuracy:
    methods: dict[str, Score]
    by_gender: dict[str, dict[str, Score]]
    bias_gap: Welch | None
    """The mean's bias for men minus that for women: what coders add to a true age gap."""


def recommended_method(question: Ratings) -> str:
    return "majority" if question.level == "nominal" else "median"


def is_continuous(question: Ratings) -> bool:
    """Whether the size of an error says more than whether there was one, as for years."""
    return question.level in ("interval", "ratio") and not question.is_binned


class Scorer:
    """One question's labels and consensus, beside the truth.

    A coder is taken to move any vote as they move the majority, and any bias as they move the mean.
    """

    def __init__(
        self,
        combined: Combined,
        truth: np.ndarray,
        units: np.ndarray,
        coders: np.ndarray | None,
        clusters: dict[str, np.ndarray],
    ) -> None:
        """`truth` has each unit's answer on the question's scale, or NaN. The rest are by row."""
        question = combined.question
        rows = np.flatnonzero(~np.isnan(truth)[units] & (question.codes >= 0))
        self._combined, self._truth, self._is_ordered = combined, truth, combined.means is not None
        self._clusters = compared_groups.take_rows(clusters, voting.first_rows(units, len(truth)))
        # From here on, one entry per label of a known unit.
        self._units, self._answers = units[rows], question.codes[rows]
        self._coders = None if coders is None else coders[rows]
        self._errors = question.values[rows] - truth[self._units]

    def measure(self, genders: np.ndarray | None) -> tuple[Accuracy, Shares] | None:
        """With what the intervals allow for. `genders` has each unit's, as a word."""
        if not len(self._units):
            return None
        groups = {"all": np.ones(len(self._truth), bool)}
        groups |= {} if genders is None else {name: genders == name for name in (FEMALE, MALE)}
        scores = {
            name: {"one_label": self._describe(self._errors[own])}
            for name, members in groups.items()
            if (own := members[self._units]).any()
        }
        shares = {}
        for method, answers in self._answers_by_method():
            errors = answers - self._truth
            for name, own_scores in scores.items():
                if not np.isnan(errors[groups[name]]).all():
                    scored = self._score(method, errors, groups[name])
                    own_scores[method], shares[name, method] = scored
        gap = None if genders is None else self._bias_gap(groups[FEMALE], groups[MALE])
        recommended = recommended_method(self._combined.question)
        return Accuracy(scores.pop("all"), scores, gap), shares["all", recommended]

    def _answers_by_method(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each unit's answer, as a number."""
        combined, scale = self._combined, np.append(self._combined.question.scale, np.nan)
        yield "majority", scale[combined.votes.leader]
        yield "majority_untied", np.where(combined.votes.tied, np.nan, scale[combined.votes.leader])
        if combined.weighted is not None:
            yield "dawid_skene", scale[combined.weighted]
        if combined.means is not None and combined.medians is not None:
            yield "mean", combined.means
            yield "median", combined.medians

    def _is_right(self, errors: np.ndarray) -> np.ndarray:
        return (errors >= -0.5) & (errors < 0.5) if self._is_ordered else errors == 0

    def _describe(self, errors: np.ndarray) -> Score:
        score = Score(len(errors), float(self._is_right(errors).mean()))
        if not self._is_ordered:
            return score
        bias, size = float(errors.mean()), float(np.abs(errors).mean())
        return replace(score, bias=bias, mean_absolute_error=size)

    def _score(self, method: str, errors: np.ndarray, group: np.ndarray) -> tuple[Score, Shares]:
        kept = group & ~np.isnan(errors)
        # A tie that is left out still shows which coders turn a vote, so its unit stays, as 0 of 0.
        voted = group & (np.bincount(self._units, minlength=len(group)) > 0)
        credit = self._labels(method, errors, self._is_right)
        right = self._ratios(self._is_right(errors), credit, voted)
        share = clustered.shares(replace(right, denominators=kept[voted].astype(float)))
        low, high = share.intervals[0].tolist()
        score = replace(self._describe(errors[kept]), accuracy_interval=(low, high))
        if not self._is_ordered:
            return score, share
        bias = clustered.measure(self._ratios(errors, self._shifts(), kept)).estimate
        score = replace(score, bias_interval=self._clip(bias.interval) if bias else None)
        if method in AVERAGES:
            sizes = self._ratios(np.abs(errors), self._labels(method, errors, np.abs), kept)
            bounds = _positive_interval(clustered.measure(sizes))
            score = replace(score, mean_absolute_error_interval=bounds and self._clip(bounds))
        return score, share

    def _bias_gap(self, women: np.ndarray, men: np.ndarray) -> Welch | None:
        if self._combined.means is None:
            return None
        errors = self._combined.means - self._truth
        women, men = women & ~np.isnan(errors), men & ~np.isnan(errors)
        if not (test := welch(errors[women], errors[men])):
            return None
        ratios = self._ratios(errors, self._shifts(), women | men)
        if not (gap := clustered.measure(ratios, women[women | men]).estimate):
            return None
        df, bounds = gap.df or test.df, self._clip(gap.interval, errors=2)
        return replace(test, se=gap.se, interval=bounds, t=-gap.t, df=df, p=gap.p)

    def _clip(self, bounds: Bounds, errors: int = 1) -> Bounds:
        """To what so many errors can add up to, on a scale that has ends."""
        if is_continuous(question := self._combined.question):
            return bounds
        most = errors * float(np.ptp(np.append(question.scale, self._truth[self._units])))
        return max(bounds[0], -most), min(bounds[1], most)

    def _ratios(self, values: np.ndarray, labels: Labels | None, kept: np.ndarray) -> Ratios:
        ratios = Ratios.of_means(values, np.arange(len(values)), self._clusters)
        return replace(ratios, labels=labels).take(kept)

    def _labels(
        self, method: str, errors: np.ndarray, score: Callable[[np.ndarray], np.ndarray]
    ) -> Labels | None:
        """What each label adds to the `score` of its unit's error."""
        if self._coders is None:
            return None
        if method in AVERAGES:
            left = AVERAGES[method](self._units, self._errors)
            scores = score(errors[self._units]).astype(float)
            without = np.where(np.isnan(left), np.nan, score(left))
        else:
            is_right = self._is_right(self._errors)
            scores, without = leave_one_out.majority_credit(self._units, self._answers, is_right)
        return leave_one_out.to_labels(self._units, self._coders, scores, without)

    def _shifts(self) -> Labels | None:
        if self._coders is None:
            return None
        return Labels.of_means(self._units, self._coders, self._errors)


def _positive_interval(size: Measurement) -> Bounds | None:
    """Symmetric in logarithms, since a mean of absolute errors is skewed and never negative."""
    if size.estimate is None or not size.value:
        return None
    factor = float(np.exp(size.estimate.margin / size.value))
    return size.value / factor, size.value * factor
