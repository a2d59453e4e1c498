"""A linear model of the user's choosing."""

from collections.abc import Sequence
from math import prod
from typing import Any

import pandas as pd

from analysis import estimates
from analysis.datasets import row_tables
from analysis.datasets.dataset import Dataset
from analysis.kinds.regress import RegressOptions, plots
from analysis.kinds.regress.model import fit_model
from analysis.results import (
    MAX_ROWS_SHOWN,
    NO_NUMBER,
    Result,
    decimal,
    interval,
    p_value,
)
from analysis.stats import margins
from analysis.stats.means import has_variation
from analysis.stats.regression import Errors, Fit
from analysis.stats.terms import label
from foundation.options.messages import mention
from foundation.tables.reader import column_key
from foundation.wording import count

MAX_MARGINS = 120
MAX_LINES = 8
MAX_PLOTS = 8
CLUSTERED = (
    "Classical standard errors, which the papers mostly report, treat every row as independent. "
    "Clustered standard errors allow for rows with the same {} resembling each other. The "
    "estimates are the same."
)
UNCLUSTERED = (
    "No clusters were named, so the published and the recommended standard errors are both "
    "classical, and treat every row as independent."
)
NOT_CAUSAL = "A coefficient is an association, unless its term was randomised."


def combine_inputs(parts: Sequence[Dataset], options: RegressOptions) -> Dataset:
    return row_tables.combine(parts)


def run(data: Dataset, options: RegressOptions) -> Result:
    fit = fit_model(data, options)
    data.dropped.update(fit.dropped)

    result = Result(_summary(fit), _numbers(fit), notes=_notes(data, fit))
    _show_coefficients(result, fit)
    _add_joint_tests(result, fit)
    result.tables["coefficients"] = pd.DataFrame(
        {"term": name, "errors": errors, **estimates.to_record(fit.estimate(name, errors))}
        | {"not_identified": fit.unidentified.get(name)}
        for errors in fit.inferences
        for name in fit.names
    )
    _add_margins(result, data, fit, options.balanced)
    return result


def _numbers(fit: Fit) -> dict[str, Any]:
    methods: dict[str, Errors] = {"as_published": "classical"}
    methods["recommended"] = "clustered" if fit.clusters else "classical"
    if fit.clusters and fit.effects:
        methods["all_dummies_counted"] = "clustered_all_dummies"
    about = ("n", "df", "sigma", "r2", "r2_within", "effects", "clusters", "unidentified")
    return {
        "outcome": fit.outcome,
        **{name: getattr(fit, name) for name in about},
        **{
            method: {"errors": errors, "coefficients": fit.coefficients(errors)}
            for method, errors in methods.items()
        },
    }


def _summary(fit: Fit) -> str:
    """Describes the first interaction of the highest order, or else the first term."""
    terms = sorted(fit.design.terms, key=len, reverse=True)
    for name in terms[0]:
        if not has_variation(fit.design.variables[name].values):
            return f"The effect of {name} cannot be estimated: it is the same in every row."
    for term in terms:
        for position in fit.design.indices(term):
            if estimate := fit.estimate(fit.design.names[position]):
                places = estimates.places_for(estimate.se)
                size = decimal(abs(estimate.estimate), places)
                claim = _describe_effect(fit, fit.design.columns[position], size, estimate.estimate)
                caveat = estimates.caveat_for(estimate.p)
                others = len(fit.design.terms) > 1 or fit.effects
                return (
                    f"In {count(fit.n, 'row')}{', other things equal' if others else ''}, {claim}"
                    f"{caveat} ({estimates.evidence(estimate, places)})."
                )
    name = fit.design.names[1]
    return f"The effect of {name} cannot be estimated: {fit.why_not(name)}."


def _describe_effect(fit: Fit, column: dict[str, int | None], size: str, value: float) -> str:
    steps = []
    for name, level in column.items():
        levels = fit.design.variables[name].levels
        if levels is None or level is None:
            steps.append(f"for each unit of {name}")
        else:
            steps.append(f"where {name} is {levels[level]} rather than {levels[0]}")
    change = f"{size} {'higher' if value >= 0 else 'lower'}"
    if len(steps) == 1:
        return f"{fit.outcome} is {change} {steps[0]}"
    return f"the difference in {fit.outcome} {steps[0]} is {change} {' and '.join(steps[1:])}"


def _show_coefficients(result: Result, fit: Fit) -> None:
    headings = ["Term", *estimates.HEADINGS]
    rows = []
    for name in fit.names[:MAX_ROWS_SHOWN]:
        estimate, classical = fit.estimate(name), fit.estimate(name, "classical")
        places = estimates.places_for(classical.se) if classical else 2
        row = [name, *estimates.to_cells(estimate, places)]
        row[1] = decimal(classical.estimate, places) if classical else "not identified"
        if fit.clusters:
            row += estimates.to_cells(classical, places)[1::2]
        rows.append(row)
    title = f"Model of {fit.outcome}"
    if fit.clusters:
        headings += ["As published: classical SE", "Classical p"]
        title += f", with standard errors clustered by {' and '.join(fit.clusters)} (recommended)"
    facts = [count(fit.n, "row"), f"R² {decimal(fit.r2)}"]
    facts += [f"{levels:,} effects of {name}" for name, levels in fit.effects.items()]
    facts += [f"{levels:,} clusters of {name}" for name, levels in fit.clusters.items()]
    facts += [
        f"baseline of {variable.name}: {variable.levels[0]}"
        for variable in fit.design.variables.values()
        if variable.levels
    ]
    if len(fit.names) > MAX_ROWS_SHOWN:
        facts.append(f"the table 'coefficients' has all {len(fit.names):,} terms")
    result.show_table(title, headings, rows, "; ".join(facts) + ".")


def _add_joint_tests(result: Result, fit: Fit) -> None:
    wide = [term for term in fit.design.terms if len(fit.design.indices(term)) > 1]
    tests = {label(term): fit.inference().joint(fit.design.indices(term)) for term in wide}
    result.numbers["joint_tests"] = tests
    rows = [
        [name, decimal(test.statistic, 2), f"{test.df}, {test.df_error:,}", p_value(test.p)]
        for name, test in tests.items()
        if test
    ]
    result.show_table("Whether a term's coefficients are all zero", ["Term", "F", "df", "p"], rows)


def _notes(data: Dataset, fit: Fit) -> list[str]:
    withheld = [name for name in fit.names if not fit.estimate(name)]
    notes = []
    for name in withheld[:MAX_LINES]:
        why = "is not identified" if name in fit.unidentified else "has no clustered standard error"
        notes.append(f"{name} {why}: {fit.why_not(name)}.")
    if len(withheld) > MAX_LINES:
        notes.append(f"The same applies to {count(len(withheld) - MAX_LINES, 'more term')}.")
    if fit.clusters:
        notes.append(CLUSTERED.format(" or ".join(fit.clusters)))
        for name, levels in fit.clusters.items():
            notes += estimates.note_few_clusters(levels, name)
    elif (person := data.column("person")) and len(data.distinct(person)) < len(data.frame):
        notes.append(
            f"{UNCLUSTERED} Each {person} has several rows: add {mention('clusters', person)}."
        )
    else:
        notes.append(UNCLUSTERED)
    return [*notes, NOT_CAUSAL]


def _add_margins(result: Result, data: Dataset, fit: Fit, balanced: bool) -> None:
    records: list[dict[str, Any]] = []
    rows: list[list[str]] = []
    for done, term in enumerate(fit.design.terms):
        data.progress("Computing the marginal means", done, len(fit.design.terms))
        grid = margins.grids(fit, term)
        sizes = [len(values) for values in grid.values()]
        if prod(sizes) > MAX_MARGINS:
            result.notes.append(f"{label(term)} has too many values for marginal means.")
            continue
        identified = margins.marginal_means(fit, grid, balanced)
        if len(identified) < prod(sizes):
            some = "Some marginal means" if identified else "The marginal means"
            result.notes.append(f"{some} of {label(term)} are not identified, and are left out.")
        records += [{"term": label(term), **margin._asdict()} for margin in identified]
        if sizes[0] != margins.POINTS_ON_A_LINE or isinstance(next(iter(grid.values()))[0], str):
            rows += map(_margin_row, identified)
        if len(identified) > 1 and prod(sizes[1:]) <= MAX_LINES and len(result.figures) < MAX_PLOTS:
            name = f"effect-{done + 1}-{_slug(term)}".strip("-")
            caption = (
                f"Predicted {fit.outcome} by {' and '.join(grid)}, averaged over the other "
                "terms, with 95% confidence intervals."
            )
            result.add_figure(name, caption, plots.partial_effect, identified, grid, fit.outcome)
    result.numbers["marginal_means"] = records
    if records:
        result.tables["marginal-means"] = pd.DataFrame(map(_flatten, records))
    note = f"The other terms are {'weighted equally' if balanced else 'as observed'}."
    note += " The confidence intervals treat the fixed effects as known." if fit.effects else ""
    headings = ["At", f"Mean {fit.outcome}", "95% CI"]
    result.show_table("Marginal means", headings, rows[:MAX_ROWS_SHOWN], note)


def _slug(term: tuple[str, ...]) -> str:
    return "-".join(filter(str.isascii, map(column_key, term)))[:40]


def _margin_row(margin: margins.Margin) -> list[str]:
    places = estimates.places_for(margin.se or 0)
    bounds = interval(margin.interval, places) if margin.interval else NO_NUMBER
    return [plots.describe_point(margin.at), decimal(margin.mean, places), bounds]


def _flatten(record: dict[str, Any]) -> dict[str, Any]:
    low, high = record["interval"] or (None, None)
    kept = {name: record[name] for name in ("term", "at", "mean", "se")}
    return kept | {"at": plots.describe_point(record["at"]), "low": low, "high": high}
