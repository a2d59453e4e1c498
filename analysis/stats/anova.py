"""Analysis of variance and of deviance, by comparing models with and without each term."""

from collections.abc import Callable
from functools import cache

from analysis.stats.contrasts import Inference, JointTest, make_joint_test
from analysis.stats.terms import Design, label

Tests = dict[str, JointTest | None]
"""By term. None where the data do not identify the test."""


def tables(
    design: Design,
    submodel: Callable[[list[int]], tuple[float, int]],
    variance: float = 1.0,
    df_error: int | None = None,
) -> dict[str, Tests]:
    """F tests given the error's `variance` and `df_error`, else likelihood ratios.

    Type I tests a term after those before it, type II after all that do not contain it, and type
    III after all others. Type III needs a sum-coded design with no empty cell.
    """
    terms = design.terms

    @cache
    def loss(*kept: tuple[str, ...]) -> tuple[float, int]:
        return submodel(design.indices((), *kept))

    def test(term: tuple[str, ...], included: list[tuple[str, ...]]) -> JointTest | None:
        without = loss(*(other for other in included if other != term))
        within = loss(*(other for other in terms if other == term or other in included))
        gain, df = max(0.0, without[0] - within[0]), within[1] - without[1]
        return make_joint_test(gain / variance, df, df_error) if df else None

    tests: dict[str, Tests] = {"type_1": {}, "type_2": {}, "type_3": {}}
    for index, term in enumerate(terms):
        above = [other for other in terms if set(term) < set(other)]
        identified = not above or loss(*terms)[1] == design.width
        tests["type_1"][label(term)] = test(term, terms[:index])
        tests["type_2"][label(term)] = test(term, [t for t in terms if t not in above])
        tests["type_3"][label(term)] = test(term, terms) if identified else None
    return tests


def wald(design: Design, inference: Inference) -> Tests:
    """Type III tests that hold with clustered errors, where comparing fits does not."""
    return {label(term): inference.joint(design.indices(term)) for term in design.terms}
