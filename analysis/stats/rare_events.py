"""Errors for a yes/no outcome where one answer is rare.

A group that by luck has no events looks as if it had no variance. So where a contrast rests on
few events, each row's variance is taken as if its group had two more of each answer, as by Agresti
and Coull (1998). A row's leverage h stands for one over its group's size.
"""

from dataclasses import dataclass, field, fields

import numpy as np

from analysis.stats.contrasts import Inference, JointTest, Span

MIN_INCREASE = 0.2
"""What two more events add to the variance from ten. A smaller increase is not made."""


@dataclass(frozen=True)
class _Padded(Inference):
    inner: Inference = field(kw_only=True)
    plain: np.ndarray = field(kw_only=True)
    extra: np.ndarray = field(kw_only=True)

    def joint(self, indices: list[int]) -> JointTest | None:
        is_rare = self._is_rare(np.eye(len(self.plain))[:, indices])
        return super().joint(indices) if is_rare else self.inner.joint(indices)

    def _spread(self, contrasts: np.ndarray) -> tuple[np.ndarray, float | None]:
        covariance, df = self.inner._spread(contrasts)
        return covariance + contrasts.T @ self.extra @ contrasts * self._is_rare(contrasts), df

    def _is_rare(self, contrasts: np.ndarray) -> bool:
        plain, extra = (np.diag(contrasts.T @ one @ contrasts) for one in (self.plain, self.extra))
        return bool((extra > MIN_INCREASE * plain).any())


def pad(
    inference: Inference, matrix: np.ndarray, chances: np.ndarray, slopes: np.ndarray | float
) -> Inference:
    """`slopes` are those of the rows' fitted `chances` on the model's linear predictor."""
    weights = np.broadcast_to(slopes, len(matrix))
    root = Span.of(matrix * np.sqrt(weights)[:, None]).root
    basis = matrix @ root
    leverage = np.einsum("ij,ij->i", basis, basis) * weights
    fitted = chances.clip(0, 1)
    padded = (fitted + 2 * leverage) / (1 + 4 * leverage)
    influence = basis @ root.T * (weights > 0)[:, None]
    plain, total = (influence.T * (p * (1 - p)) @ influence for p in (fitted, padded))
    shared = {one.name: getattr(inference, one.name) for one in fields(Inference)}
    return _Padded(**shared, inner=inference, plain=plain, extra=total - plain)
