"""Fit the regression that the options ask for: linear, mixed, logistic or ordinal."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from analysis.datasets.dataset import Dataset
from analysis.kinds.regress import RegressOptions, random_effects
from analysis.kinds.regress.columns import Columns
from analysis.results import Numbers
from analysis.stats import logit, margins, mixed, ordinal, rare_events, regression
from analysis.stats.contrasts import MIN_SAMPLED, Estimate, Inference, ModelFitError, Span
from analysis.stats.margins import Means, Probabilities
from analysis.stats.terms import INTERCEPT, Design, label
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.wording import abridge

MIN_ROWS_PER_EFFECT = 20
"""With T rows for each fixed effect, log odds are too large by about one part in T."""
CLUSTERED = "errors clustered by {} (CR2, with Satterthwaite's degrees of freedom)"


@dataclass(frozen=True)
class Model:
    columns: Columns
    linear: regression.Fit
    """Least squares, which names the coefficients and says which the terms cannot tell apart."""
    family: str
    method: str
    errors: str
    """The name of the recommended ones in `inferences`."""
    inferences: dict[str, Inference]
    predictions: Means | Probabilities
    numbers: Numbers = field(default_factory=dict)
    """What only its family has in the JSON."""

    @property
    def design(self) -> Design:
        return self.linear.design

    @property
    def names(self) -> list[str]:
        """Thresholds take the intercept's place."""
        return self.design.names[1:] if self.family == "ordinal" else self.linear.names

    @cached_property
    def coefficients(self) -> dict[str, dict[str, Estimate]]:
        """By kind of error, those that have a valid estimate."""
        return {errors: self._estimate_all(errors) for errors in self.inferences}

    @cached_property
    def marginal_effects(self) -> dict[str, list[Estimate | None]]:
        """By coefficient, on each answer's probability. A linear model has none."""
        if not isinstance(self.predictions, Probabilities):
            return {}
        return {
            name: self.predictions.effects(index)
            for index, name in enumerate(self.design.names)
            if index and name in self.coefficients[self.errors]
        }

    def why_not(self, name: str) -> str:
        """Why a coefficient has no valid estimate."""
        if name in self.linear.unidentified or self.columns.clusters:
            return self.linear.why_not(name)
        return "it rests on a single row"

    def _estimate_all(self, errors: str) -> dict[str, Estimate]:
        inference, found = self.inferences[errors], {}
        for name in self.names:
            index = self.design.names.index(name)
            if estimate := inference.contrast(np.eye(1, len(inference.span.scale), index)[0]):
                is_ours = errors in (self.errors, "intercepts_only")
                found[name] = self._bounded(estimate, index) if is_ours else estimate
        return found

    def _bounded(self, estimate: Estimate, index: int) -> Estimate:
        if not isinstance(self.predictions, Means):
            return estimate
        low, high = self.predictions.bounds
        limit = (high - low) * margins.largest_effect(self.design, index)
        return margins.bounded(estimate, *((-limit, limit) if index else (low, high)))


def check_options(options: RegressOptions) -> None:
    chosen = {name for name, value in options if value}
    for name in ("random_slopes", "intercepts_only"):
        if name in chosen and not options.random:
            raise UserError(f"{mention(name)} is for a mixed model: add {mention('random')}.")
    for pair in (
        ("random", "clusters"),
        ("random", "effects"),
        ("random", "independent_rows"),
        ("clusters", "independent_rows"),
        ("random_slopes", "intercepts_only"),
    ):
        if chosen.issuperset(pair):
            raise UserError(f"Use either {' or '.join(map(mention, pair))}, not both.")
    if options.family != "linear" and options.random:
        raise UserError(
            f"{mention('random')} is for linear models. With {mention('family', options.family)}, "
            f"use {mention('clusters', options.random)}."
        )
    if options.family != "linear" and options.balanced:
        raise UserError(f"{mention('balanced')} is for linear models.")


def fit_model(data: Dataset, columns: Columns, options: RegressOptions) -> Model:
    if options.family != "linear":
        return _fit_log_odds(columns, options.family)
    if columns.random:
        return _fit_mixed(data, columns, options)
    fit = _least_squares(columns, clusters=columns.clusters, robust=True)
    inference, bounds = _allow_for_two_values(fit.inference(), columns, fit.design)
    inferences = {str(errors): one for errors, one in fit.inferences.items()}
    inferences[fit.errors] = inference
    errors = CLUSTERED.format(abridge(columns.clusters)) if fit.clusters else "robust errors (HC2)"
    means = Means(fit.design, inference, options.balanced, _mean_effect(columns, fit), bounds)
    return Model(
        columns, fit, "linear", f"least squares, with {errors}", fit.errors, inferences, means
    )


def _least_squares(columns: Columns, **errors: Any) -> regression.Fit:
    return regression.fit(
        columns.frame, columns.outcome.label, columns.terms, effects=columns.effects, **errors
    )


def _allow_for_two_values(
    inference: Inference, columns: Columns, design: Design
) -> tuple[Inference, tuple[float, float]]:
    """Also returns the range of the outcome's mean."""
    outcome = columns.frame[columns.outcome.label].to_numpy(float)
    low, high = float(outcome.min()), float(outcome.max())
    if not np.isin(outcome, (low, high)).all():
        return inference, margins.UNBOUNDED
    matrix = design.matrix()
    chances = (matrix @ Span.of(matrix).solve(matrix, outcome) - low) / (high - low)
    return rare_events.pad(inference, matrix, chances, 1 / (high - low)), (low, high)


def _mean_effect(columns: Columns, fit: regression.Fit) -> Estimate | None:
    """The mean of what the terms leave, with the fixed effects' values taken as a sample."""
    if not fit.effects:
        return None
    solution = [fit.inference().value(weights) or 0 for weights in np.eye(fit.design.width)]
    left = columns.frame[fit.outcome] - fit.design.matrix() @ np.array(solution)
    ways = [*fit.clusters, *(name for name, size in fit.effects.items() if size >= MIN_SAMPLED)]
    frame = columns.frame.assign(**{fit.outcome: left})
    return regression.fit(frame, fit.outcome, [], clusters=ways, robust=True).estimate(INTERCEPT)


def _fit_mixed(data: Dataset, columns: Columns, options: RegressOptions) -> Model:
    fit = _least_squares(columns)
    design, matrix = fit.design, fit.design.matrix()
    outcome = columns.frame[fit.outcome].to_numpy(float)
    slopes = random_effects.choose_slopes(data, columns, design, options)

    def fit_with(slopes: random_effects.Slopes) -> mixed.Mixed:
        groupings = {
            group: mixed.Grouping(columns.codes(group), design.indices((), *terms))
            for group, terms in slopes.items()
        }
        return mixed.fit(matrix, outcome, groupings)

    data.progress("Fitting the mixed model", 0, 1)
    simplest = found = fit_with({group: [] for group in slopes})
    if has_slopes := any(slopes.values()):
        try:
            found = fit_with(slopes)
        except ModelFitError as error:
            raise ModelFitError(
                f"{error} Name fewer slopes with {mention('random_slopes')}, or use "
                f"{mention('clusters', columns.random)} instead."
            ) from None
    inference, bounds = _allow_for_two_values(found.inference, columns, design)
    inferences = {"classical": fit.inference(), "mixed": inference}
    if has_slopes:
        inferences["intercepts_only"] = simplest.inference
    numbers: Numbers = {"sigma": found.residual_variance**0.5, "r2": None}
    numbers["random"] = {
        group: {"levels": int(columns.codes(group).max()) + 1, "slopes": list(map(label, terms))}
        for group, terms in slopes.items()
    }
    numbers |= random_effects.to_numbers(found, design, slopes)
    method = (
        "a linear mixed model (REML, with Satterthwaite's degrees of freedom) with "
        + random_effects.describe(slopes)
    )
    means = Means(design, inference, options.balanced, None, bounds)
    return Model(columns, fit, "linear", method, "mixed", inferences, means, numbers)


def _fit_log_odds(columns: Columns, family: str) -> Model:
    design, outcome = _design_with_dummies(columns, family), columns.outcome
    scale, answers = np.unique(columns.frame[outcome.label].to_numpy(float), return_inverse=True)
    matrix = design.matrix()
    working = _maximise(columns, family, design, matrix, answers)
    fit = _least_squares(columns, clusters=columns.clusters)

    inferences, errors, how = {"classical": working.classical()}, "classical", "classical errors"
    if columns.clusters:
        errors, how = "clustered", CLUSTERED.format(abridge(columns.clusters))
        inferences[errors] = working.clustered(list(map(columns.codes, columns.clusters)))
    inference = inferences[errors]
    numbers: Numbers = {"df": fit.df - len(scale) + 2, "sigma": None, "r2": None, "r2_within": None}
    reported: dict[int, dict[str, Any]] = {1: {}}
    if family == "ordinal":
        words = list(map(outcome.word, scale.tolist()))
        reported = {code: {outcome.column: word} for code, word in enumerate(words)}
        thresholds = {
            f"{words[k]}|{words[k + 1]}": inference.contrast(weights)
            for k, weights in enumerate(ordinal.threshold_weights(design.width, len(words) - 1))
        }
        numbers |= {"answers": words, "thresholds": {} if fit.effects else thresholds}
        method = f"ordinal (proportional odds) regression, in log odds, with {how}"
    else:
        odds = matrix @ working.solution
        inference = rare_events.pad(inference, matrix, special.expit(odds), logit.slope(odds))
        method = f"logistic regression's average marginal effect on the probability, with {how}"
    chances = Probabilities(design, matrix, working.solution, inference, reported, not fit.effects)
    return Model(columns, fit, family, method, errors, inferences, chances, numbers)


def _design_with_dummies(columns: Columns, family: str) -> Design:
    """The fixed effects come last, so that the other columns are those of least squares."""
    frame = columns.frame
    for name in columns.effects:
        if any(name in term for term in columns.terms):
            raise UserError(f"{name} is a term, so it cannot also be a fixed effect.")
    if sum(frame[name].nunique() for name in columns.effects) * MIN_ROWS_PER_EFFECT > len(frame):
        raise UserError(
            f"The fixed effects of {abridge(columns.effects)} have fewer than "
            f"{MIN_ROWS_PER_EFFECT} rows each on average, which would bias the {family} model's "
            f"log odds. Use {mention('clusters', columns.effects)} in their place, or "
            f"{mention('family', 'linear')}."
        )
    frame = frame.astype(dict.fromkeys(columns.effects, "category"))
    return regression.checked_design(frame, [*columns.terms, *columns.effects], False)


def _maximise(
    columns: Columns, family: str, design: Design, matrix: np.ndarray, answers: np.ndarray
) -> logit.WorkingModel:
    """Raises ModelFitError unless the terms have finite estimates.

    A fixed effect may be infinite: its rows then say nothing about the terms.
    """
    if not answers.any():
        raise ModelFitError(
            f"Every row has the same {columns.outcome.column}, so there is nothing to explain."
        )
    if (span := Span.of(matrix)).rank == 1:
        raise ModelFitError("No term varies, so no effect can be estimated.")
    if family == "logistic":
        working = logit.fit_matrix(matrix, answers.astype(float), np.ones(len(answers)))
    elif matrix.size * (answers.max() + 1) <= regression.MAX_CELLS:
        working = ordinal.fit(matrix, answers)
    else:
        raise ModelFitError("There are too many rows, coefficients and answers for one model.")
    units = np.eye(len(working.solution))
    separated = [
        design.names[index]
        for index in design.indices(*columns.terms)
        if span.identifies(units[index, : design.width])
        and not working.span.identifies(units[index])
    ]
    if separated:
        raise ModelFitError(
            f"The model has no estimates, because of separation: {columns.outcome.column} is "
            f"predicted perfectly in some or all rows, so the log odds of {abridge(separated)} "
            f"have no finite value. Merge or leave out rare values, or use "
            f"{mention('family', 'linear')}."
        )
    if not working.has_converged:
        raise ModelFitError("The model did not converge, so it has no estimates.")
    return working
