"""How well a machine's yes or no matches people's, and how often a detector finds a face."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from analysis.stats import shares

RESAMPLES = 9999


def _share(hits: int, n: int) -> float | None:
    return hits / n if n else None


@dataclass(frozen=True)
class Confusion:
    tp: int
    tn: int
    fp: int
    fn: int

    @classmethod
    def of(cls, machine: np.ndarray, people: np.ndarray) -> "Confusion":
        cells = (machine & people, ~machine & ~people, machine & ~people, ~machine & people)
        return cls(*(int(cell.sum()) for cell in cells))

    @property
    def f_score(self) -> float | None:
        return _share(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    def without_false_positives(self) -> "Confusion":
        """What Ulloa and colleagues print in brackets: those are corrected, and misses are not."""
        return Confusion(self.tp, self.tn + self.fp, 0, self.fn)

    def record(self) -> dict[str, float | None]:
        scores: dict[str, float | None] = {"n": sum(vars(self).values()), **vars(self)}
        for name, n in (("precision", self.tp + self.fp), ("recall", self.tp + self.fn)):
            low, high = shares.exact_interval(self.tp, n) if n else (None, None)
            scores |= {name: _share(self.tp, n), f"{name}_low": low, f"{name}_high": high}
        corrected = self.without_false_positives().f_score
        return scores | {"f_score": self.f_score, "f_score_without_false_positives": corrected}


def rates_differ(hits: np.ndarray, totals: np.ndarray) -> tuple[str, float] | None:
    """The name and p of a test that the groups share one rate."""
    table = np.column_stack([hits, totals - hits])
    if len(table) < 2:
        return None
    if len(table) == 2 or not table.sum(axis=0).all():
        return "Fisher's exact test", float(stats.fisher_exact(table[:2]).pvalue)
    if stats.contingency.expected_freq(table).min() >= 5:
        return "χ² test", float(stats.chi2_contingency(table).pvalue)
    drawn = stats.MonteCarloMethod(RESAMPLES, batch=200, rng=np.random.default_rng(0))
    test = stats.chi2_contingency(table, correction=False, method=drawn)
    return "simulated χ² test", float(test.pvalue)
