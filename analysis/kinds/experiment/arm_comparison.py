"""The plain comparison of arms as randomised, which suits any design."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from analysis import estimates
from analysis.datasets import cells, levels
from analysis.kinds.experiment import ExperimentSettings, plots
from analysis.kinds.experiment.inputs import Answers, Experiment
from analysis.results import NO_NUMBER, DisplayTable, FigureSpec, Result, decimal, interval, p_value
from analysis.stats import arms, regression, shares
from analysis.stats.arms import Arm, Comparison
from analysis.stats.associations import MIN_CLUSTERS
from analysis.stats.contrasts import ALPHA, Estimate
from experiments.columns import IMAGE_CHANGED, is_reserved
from foundation.errors import UserError
from foundation.tables.reader import column_key

MAX_OPTIONS = 7
ANSWERS_PER_OPTION = 5
MAX_SHOWN = 30
NOT_OUTCOMES = ("participant", "arm", "stimulus", "status", "own_gender", "own_age", "coded_gender")
ROW_NUMBERS = {"", "x", "row", "index", "unnamed0"}
GIVEN_UP = ("returned", "timed_out")
"""They count as missing in the bounds, and no answer of theirs is used, even in a check."""
BOUNDS = (
    "Lee's bounds trim the arm that kept more people; they hold if the arm moved everyone's chance "
    "of finishing the same way. The worst case gives everyone missing the lowest or the highest "
    "answer seen."
)
UNKNOWN = (
    "These files do not say how many were randomised, so Lee's bounds assume arms of equal size, "
    "and there is no worst case. Give --participants, or --randomised with each arm's number."
)


@dataclass(frozen=True)
class Outcome:
    name: str
    rows: pd.DataFrame
    """person, arm, status, counted, value, and stimulus if there is one."""


def compare(
    experiment: Experiment, settings: ExperimentSettings, skip: list[str]
) -> list[Comparison]:
    """Each arm against the control, on each outcome. `skip` holds roles that are no outcomes."""
    control, *treated = experiment.arms
    found: list[Comparison] = []
    for outcome in _outcomes(experiment, settings, skip):
        experiment.trials.data.step(f"Comparing the arms on {outcome.name}")
        found += filter(None, (_compare(outcome, arm, control, experiment) for arm in treated))
    adjusted = shares.holm([one.difference.p for one in found])
    return [replace(one, p_holm=p) for one, p in zip(found, adjusted, strict=True)]


def finding(one: Comparison, outcome: str, unit: str = "") -> str:
    """A clause. This alone is worded as a cause, for this alone was randomised."""
    places = estimates.places_for(one.difference.se)
    size = f"{decimal(abs(one.difference.estimate), places)}{unit}"
    evidence = estimates.evidence(one.difference, places)
    if one.p_holm != one.difference.p:
        evidence += f", Holm {p_value(one.p_holm)}"
    subject = f"being randomised to {one.arm} rather than {one.control}"
    if one.p_holm < ALPHA:
        verb = "raised" if one.difference.estimate > 0 else "lowered"
        return f"{subject} {verb} {outcome} by {size} among those who finished ({evidence})"
    way = "higher" if one.difference.estimate > 0 else "lower"
    return f"{subject} had no clear effect on {outcome} ({size} {way}, {evidence})"


def add_to(result: Result, found: list[Comparison], experiment: Experiment) -> None:
    answered = next(table for table in experiment.tables if len(table.who))
    finished = answered.counted.who.groupby("arm")["person"]
    result.numbers["control"] = experiment.arms[0]
    result.numbers["participants"] = {
        arm: {
            "randomised": experiment.randomised and experiment.randomised[arm],
            "finished": int(finished.nunique().get(arm, 0)),
        }
        for arm in experiment.arms
    }
    result.numbers["arms"] = found
    if not found:
        return
    flow = "; ".join(
        f"{arm}: {n['finished']:,}" + (f" of {n['randomised']:,}" if n["randomised"] else "")
        for arm, n in result.numbers["participants"].items()
    )
    shown = found[:MAX_SHOWN]
    more = " The table 'arms' has the rest." if len(found) > MAX_SHOWN else ""
    result.shown += [
        DisplayTable(
            [
                "Outcome",
                "Arm",
                "Mean",
                "Control's mean",
                "Difference",
                *estimates.HEADINGS[1:],
                "Holm p",
            ],
            list(map(_row, shown)),
            f"The arms as randomised, against {experiment.arms[0]}",
            f"Each participant counts once, by their mean (Welch's test). Finished: {flow}.{more}",
        ),
        DisplayTable(
            [
                "Outcome",
                "Arm",
                "Lee's bounds",
                "Their 95% interval",
                "Worst case",
                "With every answer given",
                "Within stimuli",
            ],
            list(map(_checks, shown)),
            "Bounds for attrition, and checks of the difference",
            BOUNDS if experiment.randomised else f"{BOUNDS} {UNKNOWN}",
        ),
    ]
    ages = filter(None, map(experiment.trials.data.column, ("age", "ideal_age")))
    result.tables["arms"] = pd.DataFrame(map(_record, found))
    result.figures["arms"] = FigureSpec(
        f"Each arm's difference from {experiment.arms[0]}, with its 95% interval and the bounds "
        "for attrition.",
        partial(plots.differences, found, dict.fromkeys(ages, "years")),
    )


def _outcomes(
    experiment: Experiment, settings: ExperimentSettings, skip: list[str]
) -> Iterator[Outcome]:
    for name in settings.outcomes:
        having = [one for one in experiment.tables if one.data.find(name)]
        table = (having or experiment.tables)[0]
        yield from _measures(table, table.data.named(name))
    if settings.outcomes:
        return
    seen: set[str] = set()
    for table in experiment.tables:
        taken = {table.data.column(role) for role in (*NOT_OUTCOMES, *skip)}
        taken |= _about_the_participant(table)
        for column in table.data.frame.columns:
            if column in taken or column_key(column) in seen | ROW_NUMBERS or _is_ours(column):
                continue
            seen.add(column_key(column))
            if _is_an_answer(table, column, experiment.arms[0]):
                yield from _measures(table, column)


def _is_ours(column: str) -> bool:
    """The bookkeeping of an export, whose header a spreadsheet's user may have tidied."""
    key = re.sub(r"[\W_]+", "_", column.casefold())
    return is_reserved(key) or key == IMAGE_CHANGED


def _about_the_participant(table: Answers) -> set[str]:
    """An age or a gender that a person gives once. Our own exports name those participant_…"""
    if table.data.column("study"):
        return set()
    by_person = table.data.frame.groupby(table.who["person"].to_numpy())
    found = filter(None, map(table.data.column, ("gender", "age")))
    return {column for column in found if by_person[column].nunique().le(1).all()}


def _is_an_answer(table: Answers, column: str, control: str) -> bool:
    """Numbers, or a few options that many chose, in the control and another arm."""
    answers = table.data.parsed(column, levels.key_for(column))
    given = answers.notna().to_numpy()
    answering = set(table.who["arm"][given])
    if control not in answering or len(answering) < 2:
        return False
    few = answers.nunique() <= min(MAX_OPTIONS, given.sum() / ANSWERS_PER_OPTION)
    return few or cells.are_numbers(table.data, column)


def _measures(table: Answers, column: str) -> Iterator[Outcome]:
    who, data = table.who, table.data
    if stimulus := data.column("stimulus"):
        who = who.assign(stimulus=data.frame[stimulus].map(column_key).to_numpy())
    if cells.are_numbers(data, column):
        yield Outcome(column, who.assign(value=data.numbers(column).to_numpy()))
        return
    chosen = levels.factor(data, column)
    options = list(chosen.cat.categories)
    if len(options) > MAX_SHOWN:
        raise UserError(
            f"--outcomes: {column} holds {len(options):,} different words, not numbers or options."
        )
    for option in options[len(options) == 2 :]:
        share = (chosen == option).astype(float).where(chosen.notna())
        yield Outcome(f"the share with {column} = {option}", who.assign(value=share.to_numpy()))


def _compare(outcome: Outcome, arm: str, control: str, experiment: Experiment) -> Comparison | None:
    given = outcome.rows[outcome.rows["arm"].isin([arm, control])].dropna(subset="value")
    given = given[~given["status"].isin(GIVEN_UP)]
    rows = given[given["counted"]]

    def means(table: pd.DataFrame) -> list[np.ndarray]:
        return [
            table[table["arm"] == one].groupby("person")["value"].mean().to_numpy()
            for one in (arm, control)
        ]

    values = means(rows)
    if not (difference := arms.difference(*values)):
        return None
    sizes = experiment.randomised or dict.fromkeys(experiment.arms, max(map(len, values)))
    pair = Arm(values[0], sizes[arm]), Arm(values[1], sizes[control])
    extremes = (given["value"].min(), given["value"].max())
    return Comparison(
        outcome=outcome.name,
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
        every_answer=arms.difference(*means(given)) if len(given) > len(rows) else None,
        within_stimuli=_within_stimuli(rows, arm),
    )


def _within_stimuli(rows: pd.DataFrame, arm: str) -> Estimate | None:
    if "stimulus" not in rows or rows["person"].nunique() < MIN_CLUSTERS:
        return None
    rows = rows.assign(treated=rows["arm"] == arm)
    model = regression.try_fit(
        rows, "value", ["treated"], effects=["stimulus"], clusters=["person"]
    )
    return model.estimate("treated") if model else None


def _row(one: Comparison) -> list[str]:
    places = estimates.places_for(one.difference.se)
    means = [decimal(mean, places) for mean in (one.mean, one.mean_control)]
    return [
        one.outcome,
        one.arm,
        *means,
        *estimates.cells(one.difference, places),
        p_value(one.p_holm),
    ]


def _checks(one: Comparison) -> list[str]:
    places = estimates.places_for(one.difference.se)
    bounds = (one.lee_bounds, one.lee_interval, one.worst_case)
    return [
        one.outcome,
        one.arm,
        *(interval(pair, places) if pair else NO_NUMBER for pair in bounds),
        *(
            estimates.with_interval(check, places)
            for check in (one.every_answer, one.within_stimuli)
        ),
    ]


def _record(one: Comparison) -> dict[str, object]:
    record: dict[str, object] = {}
    for name, value in vars(one).items():
        if name == "difference":
            record |= estimates.record(value)
        elif name in ("lee_bounds", "lee_interval", "worst_case"):
            record[f"{name}_low"], record[f"{name}_high"] = value or (None, None)
        else:
            record[name] = value.estimate if isinstance(value, Estimate) else value
    return record
