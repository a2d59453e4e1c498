"""How well a machine's yes or no matches people's."""

from dataclasses import dataclass

import numpy as np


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
        scores["precision"] = _share(self.tp, self.tp + self.fp)
        scores["recall"] = _share(self.tp, self.tp + self.fn)
        corrected = self.without_false_positives().f_score
        return scores | {"f_score": self.f_score, "f_score_without_false_positives": corrected}
