"""A linear, mixed, logistic or ordinal model of the user's choosing."""

from collections.abc import Sequence

import pandas as pd

from analysis import estimates
from analysis.datasets import row_tables
from analysis.datasets.dataset import Dataset
from analysis.kinds.regress import RegressOptions, plots, predictions, random_effects, summary
from analysis.kinds.regress.columns import read_columns
from analysis.kinds.regress.model import Model, check_options, fit_model
from analysis.results import MAX_ROWS_SHOWN, Numbers, Result, decimal, interval, p_value
from analysis.stats.terms import label
from foundation.options.messages import mention
from foundation.wording import abridge, count

MAX_WITHHELD = 4
NOT_CAUSAL = "An effect is an association, unless its term was randomised."
CLASSICAL = "Classical standard errors treat every row as independent, and of equal variance."
LOWER_ORDER = (
    "The coefficient of a term that is also in an interaction is its effect where the other "
    "columns are at their baselines, or 0."
)


def combine_inputs(parts: Sequence[Dataset], options: RegressOptions) -> Dataset:
    return row_tables.combine(parts)


def run(data: Dataset, options: RegressOptions) -> Result:
    check_options(options)
    model = fit_model(data, read_columns(data, options), options)
    result = summary.summarise(data, model, options.primary)
    result.numbers = _numbers(model)
    _add_notes(result, model, options)
    _show_findings(result, model)
    if model.columns.random:
        random_effects.show_variances(result)
    _add_coefficients(result, model)
    _add_joint_tests(result, model)
    if model.family != "linear":
        predictions.add_marginal_effects(result, model)
    predictions.add_margins(result, data, model, options.balanced)
    return result


def _numbers(model: Model) -> Numbers:
    methods = {"as_published": "classical", "recommended": model.errors}
    if model.columns.effects and "clustered_all_dummies" in model.inferences:
        methods["all_dummies_counted"] = "clustered_all_dummies"
    if "intercepts_only" in model.inferences:
        methods["intercepts_only"] = "intercepts_only"
    about = ("n", "df", "sigma", "r2", "r2_within", "effects", "clusters", "unidentified")
    return {
        "outcome": model.linear.outcome,
        "family": model.family,
        "headline_scale": summary.SCALES[model.family],
        **{name: getattr(model.linear, name) for name in about},
        **{
            method: {"errors": errors, "coefficients": model.coefficients[errors]}
            for method, errors in methods.items()
        },
        **model.numbers,
    }


def _add_notes(result: Result, model: Model, options: RegressOptions) -> None:
    unidentified = model.linear.unidentified
    withheld = [name for name in model.names if name not in model.coefficients[model.errors]]
    for name in withheld[:MAX_WITHHELD]:
        why = "is not identified" if name in unidentified else "has no standard error"
        result.notes.append(f"{name} {why}: {model.why_not(name)}.")
    if len(withheld) > MAX_WITHHELD:
        more = count(len(withheld) - MAX_WITHHELD, "more term")
        result.notes.append(f"The same applies to {more}.")
    if model.columns.clusters and not options.clusters:
        result.notes.append(
            f"Errors are clustered by {abridge(model.columns.clusters)}, whose values repeat. "
            f"Name other columns with {mention('clusters')}, or use "
            f"{mention('independent_rows', True)}."
        )
    result.details += [NOT_CAUSAL, CLASSICAL]
    if any(len(term) > 1 for term in model.design.terms):
        result.details.append(LOWER_ORDER)


def _show_findings(result: Result, model: Model) -> None:
    shown = [*filter(None, [result.headline]), *result.findings][:MAX_ROWS_SHOWN]
    if not shown:
        return
    quantity, found = summary.quantity(model), summary.effects(model)
    caption = f"Each term's effect on {quantity}, with its 95% confidence interval."
    result.add_figure("effects", caption, plots.effects, shown, quantity)
    rows = []
    for one in result.findings[:MAX_ROWS_SHOWN]:
        places = estimates.places_for(found[one.name].se)
        sizes = [decimal(one.estimate, places), interval(one.ci, places)]
        rows.append([one.name, *sizes, p_value(one.p), p_value(one.p_holm)])
    title = f"{'Other effects' if result.headline else 'Effects'} on {quantity}"
    is_check = not result.headline and len(rows) <= predictions.MAX_ROWS_CHECKED
    note = (
        "" if result.headline else f"Declare one term with {mention('primary')} to test it alone."
    )
    headings = ["Term", "Estimate", "95% CI", "p", "Holm's p"]
    result.show_table(title, headings, rows, note, is_check=is_check)


def _add_coefficients(result: Result, model: Model) -> None:
    result.tables["coefficients"] = pd.DataFrame(
        {"term": name, "errors": errors, **estimates.to_record(found.get(name))}
        | {"not_identified": model.linear.unidentified.get(name)}
        for errors, found in model.coefficients.items()
        for name in model.names
    )
    # Beside the recommended errors stand the simpler ones of the same kind of model.
    simpler = "intercepts_only" if model.columns.random else "classical"
    is_compared = simpler in model.inferences and simpler != model.errors
    headings, rows = ["Term", *estimates.HEADINGS], []
    if is_compared:
        classical = ["Classical SE", "Classical p"]
        headings += ["Intercepts only", "Its SE", "Its p"] if model.columns.random else classical
    for name in model.names[:MAX_ROWS_SHOWN]:
        estimate = model.coefficients[model.errors].get(name)
        known = estimate or model.coefficients["classical"].get(name)
        places = estimates.places_for(known.se) if known else 2
        row = [name, *estimates.to_cells(estimate, places)]
        row[1] = decimal(known.estimate, places) if known else "not identified"
        if is_compared:
            value, se, _, p = estimates.to_cells(model.coefficients[simpler].get(name), places)
            row += [value, se, p] if model.columns.random else [se, p]
        rows.append(row)
    scale = "" if model.family == "linear" else ", in log odds"
    title = f"Model of {model.linear.outcome}{scale}"
    result.show_table(title, headings, rows, _describe_fit(result.numbers, model))


def _describe_fit(numbers: Numbers, model: Model) -> str:
    facts = [count(numbers["n"], "row")]
    if numbers["r2"] is not None:
        facts.append(f"R² {decimal(numbers['r2'])}")
    for kind in ("effects", "clusters"):
        facts += [f"{levels:,} {kind} of {name}" for name, levels in numbers[kind].items()]
    facts += [
        f"baseline of {variable.name}: {variable.levels[0]}"
        for variable in model.design.variables.values()
        if variable.levels
    ]
    if len(model.names) > MAX_ROWS_SHOWN:
        facts.append(f"the table 'coefficients' has all {len(model.names):,} terms")
    return "; ".join(facts) + "."


def _add_joint_tests(result: Result, model: Model) -> None:
    design, inference = model.design, model.inferences[model.errors]
    wide = [term for term in design.terms if len(design.indices(term)) > 1]
    tests = {label(term): inference.joint(design.indices(term)) for term in wide}
    result.numbers["joint_tests"] = tests
    rows = [
        [
            name,
            decimal(test.statistic, 2),
            f"{test.df}, {decimal(test.df_error, 1)}" if test.df_error else str(test.df),
            p_value(test.p),
        ]
        for name, test in tests.items()
        if test
    ]
    headings = ["Term", "χ²" if model.errors == "classical" else "F", "df", "p"]
    result.show_table("Whether a term's coefficients are all zero", headings, rows)
