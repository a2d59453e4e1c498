"""Choose a mixed model's random slopes, and report its variances."""

from itertools import combinations

import numpy as np

from analysis.datasets.dataset import Dataset
from analysis.estimates import places_for
from analysis.kinds.regress import RegressOptions
from analysis.kinds.regress.columns import Columns, split_term
from analysis.results import Numbers, Result, decimal
from analysis.stats import mixed
from analysis.stats.terms import Design, crossed, label, parts
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.wording import abridge

MAX_PER_GROUPING = 8
"""An intercept and slopes. Their covariance then has 36 parameters."""

Slopes = dict[str, list[tuple[str, ...]]]
"""By random effect, the terms whose coefficients vary."""


def choose_slopes(
    data: Dataset, columns: Columns, design: Design, options: RegressOptions
) -> Slopes:
    """By default all that the data can measure: Barr and colleagues' (2013) maximal model."""
    matrix, asked, chosen = design.matrix(), _parse_slopes(data, columns, options), {}
    for group in columns.random:
        codes = columns.codes(group)
        possible = _measurable(design, matrix, codes, columns.terms)
        wanted = [term for term in columns.terms if set(term) in asked.get(group, [])]
        is_default = not (asked or options.intercepts_only)
        chosen[group] = possible if is_default else _measurable(design, matrix, codes, wanted)
        if refused := [term for term in wanted if term not in chosen[group]]:
            raise UserError(
                f"{label(refused[0])} cannot have a random slope by {group}: that needs it to vary "
                f"within a {group}, with more rows than random effects."
            )
        if (size := len(design.indices((), *chosen[group]))) > MAX_PER_GROUPING:
            example = f"{':'.join(chosen[group][0])}:{group}"
            raise UserError(
                f"Each {group} would have {size} random effects, and the most is "
                f"{MAX_PER_GROUPING}. Name the slopes that matter, as in "
                f"{mention('random_slopes', example)}, or use {mention('clusters')} instead."
            )
        if lacking := [label(term) for term in possible if term not in chosen[group]]:
            data.notes.append(
                f"There is no random slope of {abridge(lacking)} by {group}. If such an effect "
                f"differs from one {group} to another, its interval is too narrow."
            )
    return chosen


def describe(slopes: Slopes) -> str:
    """'random intercepts by subj and category, and slopes of gender by category'."""
    by_group = [
        f"of {abridge(list(map(label, terms)))} by {group}"
        for group, terms in slopes.items()
        if terms
    ]
    intercepts = f"random intercepts by {abridge(list(slopes))}"
    return f"{intercepts}, and slopes {', and '.join(by_group)}" if by_group else intercepts


def to_numbers(fit: mixed.Mixed, design: Design, slopes: Slopes) -> Numbers:
    components, correlations = [], []
    for group, covariance in fit.covariances.items():
        names = [design.names[index] for index in design.indices((), *slopes[group])]
        sd = np.sqrt(covariance.diagonal())
        components += [
            {"group": group, "term": name, "variance": own**2, "sd": own}
            for name, own in zip(names, sd.tolist(), strict=True)
        ]
        correlations += [
            {"group": group, "terms": [names[i], names[j]]}
            | {"correlation": float(np.clip(covariance[i, j] / (sd[i] * sd[j]), -1, 1))}
            for i, j in combinations(np.flatnonzero(sd), 2)
        ]
    variance = fit.residual_variance
    components.append(
        {"group": "Residual", "term": None, "variance": variance, "sd": variance**0.5}
    )
    return {
        "variance_components": components,
        "random_correlations": correlations,
        "singular": fit.singular,
    }


def show_variances(result: Result) -> None:
    components = result.numbers["variance_components"]
    places = places_for(components[-1]["sd"] / 10)
    rows = [
        [
            f"{one['term']} by {one['group']}" if one["term"] else one["group"],
            *(decimal(one[size], places) if one["sd"] else "0" for size in ("variance", "sd")),
        ]
        for one in components
    ]
    result.show_table("", ["Random effect", "Variance", "SD"], rows, is_check=True)
    for group in result.numbers["singular"]:
        zero = [one["term"] for one in components if one["group"] == group and not one["sd"]]
        result.notes.append(
            f"The variance of {abridge(zero)} by {group} is estimated at zero (a singular fit)."
            if zero
            else f"The fit is singular: a combination of the random effects by {group} has a "
            "variance estimated at zero, so do not interpret their correlations."
        )


def _parse_slopes(
    data: Dataset, columns: Columns, options: RegressOptions
) -> dict[str, list[set[str]]]:
    """An interaction brings its lower-order terms."""
    asked: dict[str, list[set[str]]] = {}
    for text in options.random_slopes:
        names = split_term(data, text)
        groups = [name for name in names if name in columns.random]
        term = set(names) - set(groups)
        if len(groups) != 1 or term not in map(set, columns.terms):
            example = f"{columns.terms[0][0]}:{columns.random[0]}"
            raise UserError(
                f"{mention('random_slopes')}: write '{text}' as one of the model's terms and one "
                f"of its random effects, like {example}."
            )
        asked.setdefault(groups[0], []).extend(set(parts(one)) for one in crossed(*term))
    return asked


def _measurable(
    design: Design, matrix: np.ndarray, codes: np.ndarray, terms: list[tuple[str, ...]]
) -> list[tuple[str, ...]]:
    """Each adds something within two groups or more, and leaves some rows for the residual."""
    kept: list[tuple[str, ...]] = []
    rank = int(codes.max()) + 1
    for term in terms:
        larger = mixed.rank_within(matrix[:, design.indices((), *kept, term)], codes)
        if rank + 2 <= larger < len(codes):
            kept, rank = [*kept, term], larger
    return kept
