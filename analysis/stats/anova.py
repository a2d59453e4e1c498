"""Analysis of variance and of deviance, by comparing models with and without each term."""

from collections.abc import Callable
from functools import cache
from typing import Protocol

from scipy import stats

from analysis.stats.contrasts import Inference, JointTest
from analysis.stats.terms import Design, label

Tests = dict[str, JointTest | None]
"""By term. None where the data do not identify the test."""


class Model(Protocol):
    @property
    def design(self) -> Design: ...

    def submodel(self, indices: list[int]) -> tuple[float, int]: ...


def tables(model: Model, error: tuple[float, int] | None = None) -> dict[str, Tests]:
    """F tests given the `error` (its variance and df), else likelihood ratios.

    Type I tests a term after those before it, type II after all that do not contain it, and type
    III after all others. Type III needs a sum-coded design with no empty cell.
    """
    design, terms = model.design, model.design.terms

    @cache
    def loss(*kept: tuple[str, ...]) -> tuple[float, int]:
        return model.submodel(design.indices((), *kept))

    def test(
        term: tuple[str, ...], is_included: Callable[[tuple[str, ...]], bool]
    ) -> JointTest | None:
        without = loss(*(other for other in terms if other != term and is_included(other)))
        within = loss(*(other for other in terms if other == term or is_included(other)))
        gain, df = max(0.0, without[0] - within[0]), within[1] - without[1]
        if not df:
            return None
        if error is None:
            return JointTest(gain, df, None, float(stats.chi2.sf(gain, df)))
        ratio = gain / df / error[0]
        return JointTest(ratio, df, error[1], float(stats.f.sf(ratio, df, error[1])))

    found: dict[str, Tests] = {"type_1": {}, "type_2": {}, "type_3": {}}
    for index, term in enumerate(terms):
        above = [other for other in terms if set(term) < set(other)]
        identified = not above or loss(*terms)[1] == design.width
        found["type_1"][label(term)] = test(term, terms[:index].__contains__)
        found["type_2"][label(term)] = test(term, [t for t in terms if t not in above].__contains__)
        found["type_3"][label(term)] = test(term, terms.__contains__) if identified else None
    return found


def wald(design: Design, inference: Inference) -> Tests:
    """Type III tests that hold with clustered errors, where comparing fits does not."""
    return {label(term): inference.joint(design.indices(term)) for term in design.terms}
