"""Compare the arms as randomised, for any design."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis import estimates
from analysis.datasets import levels
from analysis.kinds.experiment import ExperimentOptions, plots
from analysis.kinds.experiment.inputs import Answers, Experiment
from analysis.results import NO_NUMBER, Result, decimal, interval, p_value
from analysis.stats import arms, regression, shares
from analysis.stats.arms import Arm, Comparison
from analysis.stats.associations import MIN_CLUSTERS
from analysis.stats.contrasts import ALPHA, Estimate
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.tables.reader import column_key
from foundation.tables.reserved_columns import IMAGE_CHANGED, is_reserved

MAX_OPTIONS = 7
ANSWERS_PER_OPTION = 5
MAX_SHOWN = 30
NOT_OUTCOMES = ("participant", "arm", "stimulus", "status", "own_gender", "own_age", "coded_gender")
ROW_NUMBER_COLUMNS = {"", "x", "row", "index", "unnamed0"}
ABANDONED_STATUSES = ("returned", "timed_out")
"""These count as missing in the bounds, and none of their answers is used, even in a check."""
BOUNDS_NOTE = (
    "Lee bounds trim the arm that kept more participants. They hold if the arm changed everyone's "
    "chance of finishing in the same direction. The worst case gives every missing participant the "
    "lowest or the highest answer observed."
)
UNKNOWN_SIZES_NOTE = (
    "The data do not say how many were randomised, so the Lee bounds assume arms of equal size, "
    f"and there is no worst case. Give {mention('participants')}, or {mention('randomised')} with "
    "each arm's size."
)


Outcome = tuple[str, pd.DataFrame]
"""A name, and rows of person, arm, status, counted, value, and stimulus if there is one."""


def compare_arms(
    experiment: Experiment, options: ExperimentOptions, skip: list[str]
) -> list[Comparison]:
    """Compare each arm with the control on each outcome, except for the roles in `skip`."""
    treated = experiment.arms[1:]
    comparisons: list[Comparison] = []
    for name, rows in _find_outcomes(experiment, options, skip):
        experiment.trials.data.progress(f"Comparing the arms on {name}")
        comparisons += filter(None, (_compare(name, rows, arm, experiment) for arm in treated))
    adjusted = shares.holm([comparison.difference.p for comparison in comparisons])
    return [replace(c, p_holm=p) for c, p in zip(comparisons, adjusted, strict=True)]


def describe_effect(comparison: Comparison, is_age: bool) -> str:
    """A clause. Only this comparison is worded as a cause, since only the arm was randomised."""
    places = estimates.places_for(comparison.difference.se)
    outcome, unit = ("the age estimate", " years") if is_age else (comparison.outcome, "")
    size = f"{decimal(abs(comparison.difference.estimate), places)}{unit}"
    evidence = estimates.evidence(comparison.difference, places)
    if comparison.p_holm != comparison.difference.p:
        evidence += f", Holm {p_value(comparison.p_holm)}"
    subject = f"being randomised to {comparison.arm} rather than {comparison.control}"
    if comparison.p_holm < ALPHA:
        verb = "raised" if comparison.difference.estimate > 0 else "lowered"
        return f"{subject} {verb} {outcome} by {size} among those who finished ({evidence})"
    direction = "higher" if comparison.difference.estimate > 0 else "lower"
    return f"{subject} had no significant effect on {outcome} ({size} {direction}, {evidence})"


def add_comparisons(result: Result, comparisons: list[Comparison], experiment: Experiment) -> None:
    answered = next(table for table in experiment.tables if len(table.assignment))
    finished = answered.counted.assignment.groupby("arm")["person"]
    result.numbers["control"] = experiment.arms[0]
    result.numbers["participants"] = {
        arm: {
            "randomised": experiment.randomised and experiment.randomised[arm],
            "finished": int(finished.nunique().get(arm, 0)),
        }
        for arm in experiment.arms
    }
    result.numbers["arms"] = comparisons
    if not comparisons:
        return
    flow = "; ".join(
        f"{arm}: {n['finished']:,}" + (f" of {n['randomised']:,}" if n["randomised"] else "")
        for arm, n in result.numbers["participants"].items()
    )
    shown = comparisons[:MAX_SHOWN]
    more = " The table 'arms' has the rest." if len(comparisons) > MAX_SHOWN else ""
    differences = ["Mean", "Control mean", "Difference", *estimates.HEADINGS[1:], "Holm p"]
    bounds = ["Lee bounds", "Their 95% CI", "Worst case"]
    result.show_table(
        f"The arms as randomised, against {experiment.arms[0]}",
        ["Outcome", "Arm", *differences],
        [[c.outcome, c.arm, *_format_difference(c)] for c in shown],
        f"Each participant counts once, by their mean (Welch's test). Finished: {flow}.{more}",
    )
    result.show_table(
        "Bounds for attrition, and checks of the difference",
        ["Outcome", "Arm", *bounds, "With every answer given", "Within stimuli"],
        [[c.outcome, c.arm, *_format_checks(c)] for c in shown],
        BOUNDS_NOTE if experiment.randomised else f"{BOUNDS_NOTE} {UNKNOWN_SIZES_NOTE}",
    )
    units = dict.fromkeys(experiment.trials.data.columns_of(["age", "ideal_age"]), "years")
    result.tables["arms"] = pd.DataFrame(map(_flatten, comparisons))
    caption = (
        f"Each arm's difference from {experiment.arms[0]}, with its 95% confidence interval and "
        "the bounds for attrition."
    )
    result.add_figure("arms", caption, plots.plot_differences, comparisons, units)


def _find_outcomes(
    experiment: Experiment, options: ExperimentOptions, skip: list[str]
) -> Iterator[Outcome]:
    for name in options.outcomes:
        candidates = [table for table in experiment.tables if table.data.find_column(name)]
        table = (candidates or experiment.tables)[0]
        yield from _read_outcomes(table, table.data.require_column(name))
    if options.outcomes:
        return
    seen = set(ROW_NUMBER_COLUMNS)
    for table in experiment.tables:
        excluded = {table.data.column(role) for role in (*NOT_OUTCOMES, *skip)}
        excluded |= _find_demographics(table)
        for column in table.data.frame.columns:
            if column in excluded or column_key(column) in seen or _is_bookkeeping(column):
                continue
            seen.add(column_key(column))
            if _is_outcome(table, column, experiment.arms[0]):
                yield from _read_outcomes(table, column)


def _is_bookkeeping(column: str) -> bool:
    """Whether it is one of an export's own columns, even if its header was tidied in Excel."""
    key = re.sub(r"[\W_]+", "_", column.casefold())
    return is_reserved(key) or key == IMAGE_CHANGED


def _find_demographics(table: Answers) -> set[str]:
    """Age or gender columns that are constant per participant. Our exports prefix those."""
    if table.data.column("study"):
        return set()
    data, persons = table.data, table.assignment["person"].to_numpy()
    columns = data.columns_of(("gender", "age"))
    return {column for column in columns if data.text(column).groupby(persons).nunique().max() <= 1}


def _is_outcome(table: Answers, column: str, control: str) -> bool:
    """Numbers, or a few choices that many picked, in both the control and another arm."""
    answers = table.data.parse(column, levels.key_function(column))
    is_answered = answers.notna().to_numpy()
    answering = set(table.assignment["arm"][is_answered])
    if control not in answering or len(answering) < 2:
        return False
    has_few_values = answers.nunique() <= min(MAX_OPTIONS, is_answered.sum() / ANSWERS_PER_OPTION)
    return has_few_values or table.data.is_numeric(column)


def _read_outcomes(table: Answers, column: str) -> Iterator[Outcome]:
    assignment, data = table.assignment, table.data
    if stimulus := data.column("stimulus"):
        assignment = assignment.assign(stimulus=data.text(stimulus).map(column_key).to_numpy())
    if data.is_numeric(column):
        yield column, assignment.assign(value=data.numbers(column).to_numpy())
        return
    chosen = levels.factor(data, column)
    choices = list(chosen.cat.categories)
    if len(choices) > MAX_SHOWN:
        raise UserError(
            f"{mention('outcomes')}: {column} has {len(choices):,} different words, so it is "
            "neither a number nor a choice."
        )
    for choice in choices[len(choices) == 2 :]:
        share = (chosen == choice).astype(float).where(chosen.notna())
        yield f"the share with {column} = {choice}", assignment.assign(value=share.to_numpy())


def _compare(name: str, rows: pd.DataFrame, arm: str, experiment: Experiment) -> Comparison | None:
    control = experiment.arms[0]
    answered = rows[rows["arm"].isin([arm, control])].dropna(subset="value")
    answered = answered[~answered["status"].isin(ABANDONED_STATUSES)]
    rows = answered[answered["counted"]]

    def means(table: pd.DataFrame) -> list[np.ndarray]:
        sides = (table[table["arm"] == side] for side in (arm, control))
        return [side.groupby("person")["value"].mean().to_numpy() for side in sides]

    values = means(rows)
    if not (difference := arms.difference(*values)):
        return None
    sizes = experiment.randomised or dict.fromkeys(experiment.arms, max(map(len, values)))
    pair = Arm(values[0], sizes[arm]), Arm(values[1], sizes[control])
    extremes = (answered["value"].min(), answered["value"].max())
    return Comparison(
        outcome=name,
        arm=arm,
        control=control,
        n=len(values[0]),
        n_control=len(values[1]),
        mean=float(values[0].mean()),
        mean_control=float(values[1].mean()),
        difference=difference,
        p_holm=difference.p,
        lee_bounds=arms.lee_bounds(*pair),
        lee_interval=arms.lee_interval(*pair),
        worst_case=arms.worst_case(*pair, *extremes) if experiment.randomised else None,
        every_answer=arms.difference(*means(answered)) if len(answered) > len(rows) else None,
        within_stimuli=_fit_within_stimuli(rows, arm),
    )


def _fit_within_stimuli(rows: pd.DataFrame, arm: str) -> Estimate | None:
    if "stimulus" not in rows or rows["person"].nunique() < MIN_CLUSTERS:
        return None
    rows = rows.assign(treated=rows["arm"] == arm)
    model = regression.try_fit(
        rows, "value", ["treated"], effects=["stimulus"], clusters=["person"]
    )
    return model.estimate("treated") if model else None


def _format_difference(comparison: Comparison) -> list[str]:
    places = estimates.places_for(comparison.difference.se)
    means = [decimal(mean, places) for mean in (comparison.mean, comparison.mean_control)]
    return [*means, *estimates.to_cells(comparison.difference, places), p_value(comparison.p_holm)]


def _format_checks(comparison: Comparison) -> list[str]:
    places = estimates.places_for(comparison.difference.se)
    bounds = (comparison.lee_bounds, comparison.lee_interval, comparison.worst_case)
    checks = (comparison.every_answer, comparison.within_stimuli)
    cells = [interval(pair, places) if pair else NO_NUMBER for pair in bounds]
    return cells + [estimates.with_interval(check, places) for check in checks]


def _flatten(comparison: Comparison) -> dict[str, object]:
    record: dict[str, object] = {}
    for name, value in vars(comparison).items():
        if name == "difference":
            record |= estimates.to_record(value)
        elif name in ("lee_bounds", "lee_interval", "worst_case"):
            record[f"{name}_low"], record[f"{name}_high"] = value or (None, None)
        else:
            record[name] = value.estimate if isinstance(value, Estimate) else value
    return record
