"""A regression's findings, and the sentence that opens it."""

from analysis import estimates
from analysis.datasets.dataset import Dataset
from analysis.findings import Finding, set_findings
from analysis.kinds.regress.columns import split_term
from analysis.kinds.regress.model import Model
from analysis.results import Result, decimal, interval
from analysis.stats.contrasts import Estimate
from analysis.stats.means import has_variation
from analysis.stats.terms import INTERCEPT, label
from foundation.errors import UserError, suggest
from foundation.options.messages import mention
from foundation.wording import abridge, count

MAX_NAMED = 3
SCALES = {"linear": "outcome", "logistic": "probability", "ordinal": "log odds"}


def effects(model: Model) -> dict[str, Estimate]:
    """Each coefficient's effect on the headline's scale, where it has a valid one."""
    if model.family == "logistic":
        return {name: effect for name, (effect,) in model.marginal_effects.items() if effect}
    return {
        name: one for name, one in model.coefficients[model.errors].items() if name != INTERCEPT
    }


def quantity(model: Model) -> str:
    """What an effect changes."""
    outcome = model.columns.outcome
    if model.family == "ordinal":
        return f"the log odds of a higher {outcome.column}"
    if model.family == "logistic":
        return outcome.label.replace("share with", "the probability that", 1)
    return outcome.label


def summarise(data: Dataset, model: Model, primary: str | None) -> Result:
    design, found = model.design, effects(model)
    declared = _primary_names(data, model, primary) if primary else []
    candidates = declared or design.names[1:]
    highest = max(design.terms, key=len)
    first = list(highest)
    if declared:
        first = list(design.columns[design.names.index(declared[0])])
    for name in first:
        if not has_variation(design.variables[name].values):
            return Result(f"The effect of {name} cannot be estimated: it is the same in every row.")
    if not (names := [name for name in candidates if name in found]):
        why = model.why_not(candidates[0])
        return Result(f"The effect of {candidates[0]} cannot be estimated: {why}.")

    result, population = Result(""), model.columns.population
    findings = [
        Finding(name, one.estimate, one.interval, one.p, model.method, str(population))
        for name, one in found.items()
        if name in names or len(names) == 1
    ]
    set_findings(result, findings, names[0] if len(names) == 1 else "")
    has_others = len(design.terms) > 1 or model.columns.effects
    start = f"In {count(design.n, 'row')}{', other things equal' if has_others else ''}, "
    if result.headline:
        estimate = found[result.headline.name]
        places = estimates.places_for(estimate.se)
        claim = _describe_effect(model, result.headline, places) + population.qualifier
        evidence = estimates.evidence(estimate, places)
        result.summary = f"{start}{claim}{estimates.caveat_for(estimate.p)} ({evidence})."
    else:
        result.summary = f"{start}{_sum_up(model, result.findings, found)}."
    return result


def _primary_names(data: Dataset, model: Model, primary: str) -> list[str]:
    """The coefficients of a term, or the one coefficient that is named."""
    design = model.design
    if named := [name for name in design.names[1:] if name.casefold() == primary.casefold()]:
        return named
    if "=" not in primary and (indices := design.indices(tuple(split_term(data, primary)))):
        return [design.names[index] for index in indices]
    known = dict.fromkeys([*map(label, design.terms), *design.names[1:]])
    raise UserError(
        f"{mention('primary')}: '{primary}' is not in the model. {suggest(primary, known)}"
    )


def _sum_up(model: Model, findings: list[Finding], found: dict[str, Estimate]) -> str:
    clear = sorted((one for one in findings if one.is_significant), key=lambda one: one.p or 0)
    claim = (
        f"{len(clear) or 'none'} of the {len(findings):,} effects on {quantity(model)} "
        f"{'differ' if len(clear) > 1 else 'differs'} significantly from zero after Holm's "
        f"correction{model.columns.population.qualifier}"
    )
    named = []
    for one in clear[:MAX_NAMED]:
        places = estimates.places_for(found[one.name].se)
        named.append(
            f"{one.name} ({decimal(one.estimate, places)}, 95% CI {interval(one.ci, places)})"
        )
    if len(clear) > MAX_NAMED:
        named.append(count(len(clear) - MAX_NAMED, "other"))
    return f"{claim}: {abridge(named)}" if named else claim


def _describe_effect(model: Model, finding: Finding, places: int) -> str:
    design, steps = model.design, []
    column = design.columns[design.names.index(finding.name)]
    for name, level in column.items():
        variable = design.variables[name]
        if variable.levels and level is not None:
            steps.append(
                f"where {name} is {variable.levels[level]} rather than {variable.levels[0]}"
            )
        elif variable.is_indicator:
            steps.append(f"where {name} is 1 rather than 0")
        else:
            steps.append(f"for each unit of {name}")
    size = decimal(abs(finding.estimate), places)
    change = f"{size} {'higher' if finding.estimate >= 0 else 'lower'}"
    if len(steps) > 1:
        claim = (
            f"the difference in {quantity(model)} {steps[0]} is {change} {' and '.join(steps[1:])}"
        )
    else:
        claim = (
            f"{quantity(model)} {'are' if model.family == 'ordinal' else 'is'} {change} {steps[0]}"
        )
    # A marginal effect is averaged over the columns that it interacts with. A coefficient is not.
    others = dict.fromkeys(
        name
        for term in design.terms
        if set(column) < set(term)
        for name in term
        if name not in column
    )
    if not others or model.family == "logistic":
        return claim
    held = [f"{name} = {(design.variables[name].levels or [0])[0]}" for name in others]
    return f"{claim}, at {abridge(held)}"
