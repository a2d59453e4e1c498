"""The comparison of the arms as findings, a sentence, tables and a figure."""

from collections.abc import Mapping

import pandas as pd

from analysis import estimates
from analysis.findings import Finding, Population, set_findings
from analysis.kinds.experiment import plots
from analysis.kinds.experiment.arm_comparison import Comparison, correct_together
from analysis.kinds.experiment.inputs import Experiment
from analysis.results import NO_NUMBER, Result, decimal, interval, p_phrase, p_value, percent
from analysis.stats.contrasts import ALPHA, Estimate
from foundation.options.messages import mention
from foundation.wording import abridge

MAX_SHOWN = 30
MAX_IN_SUMMARY = 3
TESTS = {"Welch": "Welch's test", "Newcombe": "Newcombe's score test"}
BOUNDS_NOTE = (
    "Lee bounds trim the arm that kept more participants. They hold if the arm changed everyone's "
    "chance of finishing in the same direction. The worst case gives every missing participant the "
    "lowest or the highest answer observed."
)
UNKNOWN_SIZES_NOTE = (
    "The data do not say how many were randomised, so the Lee bounds assume that the arms began "
    f"equal in size. Give {mention('participants')}, or {mention('randomised')} with their sizes."
)


def add_participants(result: Result, experiment: Experiment) -> None:
    answered = next(table for table in experiment.tables if len(table.assignment)).assignment
    finished = answered[answered["counted"]].groupby("arm")["person"].nunique()
    result.numbers["control"] = experiment.arms[0]
    result.numbers["participants"] = {
        arm: {
            "randomised": experiment.randomised and experiment.randomised[arm],
            "finished": int(finished.get(arm, 0)),
        }
        for arm in experiment.arms
    }
    result.numbers["arms"] = []


def add_comparisons(
    result: Result, comparisons: list[Comparison], primary: str | None, ages: Mapping[str, str]
) -> None:
    """`primary` is a column. `ages` gives the words for each column that is an age in years."""
    main = correct_together([c for c in comparisons if c.column == primary] or comparisons)
    others = [c for c in comparisons if c.column != primary] if len(main) < len(comparisons) else []
    comparisons = result.numbers["arms"] = main + correct_together(others)
    has_several_arms = len({comparison.arm for comparison in comparisons}) > 1
    findings = [_to_finding(comparison, has_several_arms) for comparison in comparisons]
    if len(main) == 1:
        set_findings(result, findings, findings[0].name)
        result.summary = _describe_one(main[0], ages)
    else:
        set_findings(result, findings[: len(main)])
        result.summary = _describe_several(main, ages)
    _add_tables(result, comparisons, len(main))
    _explain_methods(result, findings)
    caption = (
        f"Each arm's difference from {main[0].control}, with its 95% confidence interval and any "
        "bounds for attrition."
    )
    result.add_figure("arms", caption, plots.plot_differences, comparisons, list(ages))


def _find_population(comparison: Comparison) -> Population:
    if comparison.stimuli_are_sampled:
        return Population(["participants", "stimuli"])
    # Several trials each had their stimuli, even if no column names them.
    stimuli = comparison.stimuli or (comparison.trials if comparison.trials > 1 else 0)
    return Population(["participants"], {"stimuli": stimuli} if stimuli else {})


def _to_finding(comparison: Comparison, has_several_arms: bool) -> Finding:
    method = f"{TESTS[comparison.test]} with one value per participant"
    population = str(_find_population(comparison))
    if comparison.stimuli_are_sampled:
        method += ", plus the variance between stimuli"
    if comparison.uneven_attrition:
        method += ", at each of Lee's bounds for attrition"
        population += ", among those who would finish in either arm"
    elif comparison.completion != (1, 1):
        population += ", among those who finish"
    name = f"{comparison.outcome}: {comparison.arm}" if has_several_arms else comparison.outcome
    estimate = comparison.difference.estimate
    return Finding(name, estimate, comparison.interval, comparison.p, method, population)


def _explain_methods(result: Result, findings: list[Finding]) -> None:
    """The report gives the method only where all findings share one."""
    names: dict[str, list[str]] = {}
    for one in findings:
        names.setdefault(f"{one.method}. It speaks for {one.population}", []).append(one.name)
    if len(names) > 1:
        result.details += [f"Method for {abridge(own)}: {text}." for text, own in names.items()]


def _describe_one(comparison: Comparison, ages: Mapping[str, str]) -> str:
    """Only the arm was randomised, so nothing else is ever worded as a cause."""
    outcome, size, direction = _name_parts(comparison, ages)
    evidence = f"{_format_interval(comparison)}, {p_phrase(comparison.p)}"
    qualifier = _find_population(comparison).qualifier
    subject = f"Being randomised to {comparison.arm} rather than {comparison.control}"
    if comparison.is_cause:
        who = "" if comparison.completion == (1, 1) else " among those who finished"
        return f"{subject} {_verb(comparison)} {outcome} by {size}{who}{qualifier} ({evidence})."
    if min(comparison.p, comparison.difference.p) >= ALPHA:
        return (
            f"{subject} had no significant effect on {outcome}{qualifier} "
            f"({size} {direction}, {evidence})."
        )
    observed = (
        f"Among those who finished, {outcome} was {size} {direction} in {comparison.arm} than in "
        f"{comparison.control}{qualifier}"
    )
    if comparison.uneven_attrition and comparison.completion:
        rates = " against ".join(percent(rate, 0) for rate in comparison.completion)
        return f"{observed}, but {rates} finished, so that is not significant ({evidence})."
    bounds = interval(comparison.lee_interval, _places(comparison))
    who = "Attrition" if comparison.completion else "If the arms began equal in size, attrition"
    return f"{observed} ({evidence}). {who} could explain that: Lee's interval is {bounds}."


def _describe_several(family: list[Comparison], ages: Mapping[str, str]) -> str:
    outcomes = list(dict.fromkeys(ages.get(one.column, one.column) for one in family))
    subject = f"{len(family):,} comparisons with {family[0].control}, on {abridge(outcomes)},"
    qualifier = max((_find_population(one).qualifier for one in family), key=len)
    found = sorted((one for one in family if one.p_holm < ALPHA), key=lambda one: one.p)
    if not found:
        return f"None of the {subject} is significant after Holm's correction{qualifier}."
    clauses = [_describe_briefly(one, ages) for one in found[:MAX_IN_SUMMARY]]
    if len(found) > MAX_IN_SUMMARY:
        clauses.append(f"and {len(found) - MAX_IN_SUMMARY:,} more")
    return (
        f"{len(found):,} of the {subject} {'is' if len(found) == 1 else 'are'} significant after "
        f"Holm's correction{qualifier}: {'; '.join(clauses)}."
    )


def _describe_briefly(comparison: Comparison, ages: Mapping[str, str]) -> str:
    outcome, size, direction = _name_parts(comparison, ages)
    bounds = _format_interval(comparison)
    if comparison.is_cause:
        return f"the arm {comparison.arm} {_verb(comparison)} {outcome} by {size} ({bounds})"
    return (
        f"{outcome} was {size} {direction} in {comparison.arm} ({bounds}), which attrition could "
        "explain"
    )


def _name_parts(comparison: Comparison, ages: Mapping[str, str]) -> tuple[str, str, str]:
    """The outcome, and the difference's size and direction."""
    estimate = comparison.difference.estimate
    size = decimal(abs(estimate), _places(comparison))
    size += " years" if comparison.outcome in ages else ""
    direction = "lower" if estimate < 0 else "higher"
    return ages.get(comparison.outcome, comparison.outcome), size, direction


def _verb(comparison: Comparison) -> str:
    return "raised" if comparison.difference.estimate > 0 else "lowered"


def _format_interval(comparison: Comparison) -> str:
    allowance = " allowing for attrition" if comparison.uneven_attrition else ""
    return f"95% CI {interval(comparison.interval, _places(comparison))}{allowance}"


def _places(comparison: Comparison) -> int:
    return estimates.places_for(comparison.difference.se)


def _add_tables(result: Result, comparisons: list[Comparison], primary_count: int) -> None:
    flow = "; ".join(
        f"{arm}: {n['finished']:,}" + (f" of {n['randomised']:,}" if n["randomised"] else "")
        for arm, n in result.numbers["participants"].items()
    )
    shown, note = comparisons[:MAX_SHOWN], f"Finished: {flow}."
    if any(comparison.uneven_attrition for comparison in shown):
        note += " A star marks Lee's interval, which is used where attrition is uneven."
    if primary_count < len(comparisons):
        note += f" The primary outcome, {shown[0].column}, is corrected apart from the others."
    if len(comparisons) > MAX_SHOWN:
        note += " The table 'arms' has the rest."
    result.show_table(
        f"The arms as randomised, against {shown[0].control}",
        ["Outcome", "Arm", "Mean", "Control mean", "Difference", "95% CI", "p", "Holm p"],
        [[one.outcome, one.arm, *_format_difference(one)] for one in shown],
        note,
        is_check=True,
    )
    headings = ["Finishers", "Lee bounds", "Their 95% CI", "Worst case"]
    result.show_table(
        "Bounds for attrition, and checks of the difference",
        ["Outcome", "Arm", *headings, "With every answer given", "Within stimuli"],
        [[one.outcome, one.arm, *_format_checks(one)] for one in shown],
        BOUNDS_NOTE,
    )
    if any(not one.completion and one.n != one.n_control for one in comparisons):
        result.notes.append(UNKNOWN_SIZES_NOTE)
    result.tables["arms"] = pd.DataFrame(map(_flatten, comparisons))


def _format_difference(comparison: Comparison) -> list[str]:
    places = _places(comparison)
    numbers = (comparison.mean, comparison.mean_control, comparison.difference.estimate)
    return [
        *(decimal(number, places) for number in numbers),
        interval(comparison.interval, places) + ("*" if comparison.uneven_attrition else ""),
        p_value(comparison.p),
        p_value(comparison.p_holm),
    ]


def _format_checks(comparison: Comparison) -> list[str]:
    places = _places(comparison)
    bounds = (comparison.lee_bounds, comparison.lee_interval, comparison.worst_case)
    checks = (comparison.every_answer, comparison.within_stimuli)
    return [
        estimates.with_interval(comparison.difference, places),
        *(interval(pair, places) if pair and pair[0] < pair[1] else NO_NUMBER for pair in bounds),
        *(estimates.with_interval(check, places) for check in checks),
    ]


def _flatten(comparison: Comparison) -> dict[str, object]:
    record: dict[str, object] = {}
    for name, value in vars(comparison).items():
        if name == "difference":
            record |= estimates.to_record(value)
        elif name == "completion":
            record["completion"], record["completion_control"] = value or (None, None)
        elif name in ("lee_bounds", "lee_interval", "worst_case"):
            record[f"{name}_low"], record[f"{name}_high"] = value or (None, None)
        else:
            record[name] = value.estimate if isinstance(value, Estimate) else value
    return record
