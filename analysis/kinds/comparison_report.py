"""The sentences, tables and JSON of a test between groups, for every kind that has `by`."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.results import (
    NO_NUMBER,
    DisplayTable,
    Result,
    decimal,
    interval,
    p_phrase,
    p_value,
    percent,
)
from analysis.stats.comparisons import Bounds, Comparison, FTest
from analysis.stats.contrasts import ALPHA
from foundation.wording import abridge, count

MAX_NAMED = 6


@dataclass(frozen=True)
class Measure:
    """What is compared."""

    key: str
    """In the JSON."""
    noun: str
    """For a sentence, such as 'the gap'."""
    unit: str = ""
    is_share: bool = False

    @property
    def title(self) -> str:
        return self.noun[0].upper() + self.noun[1:]

    def value(self, value: float) -> str:
        return percent(value) if self.is_share else decimal(value)

    def number(self, difference: float) -> str:
        return decimal(100 * difference, 1) if self.is_share else decimal(difference)

    def amount(self, difference: float) -> str:
        return f"{self.number(difference)} {'points' if self.is_share else self.unit}".strip()

    def bounds(self, bounds: Bounds | None) -> str:
        return " to ".join(map(self.number, bounds)) if bounds else NO_NUMBER

    def with_interval(self, value: float, bounds: Bounds | None) -> str:
        if bounds is None:
            return self.value(value)
        text = " to ".join(map(percent, bounds)) if self.is_share else interval(bounds)
        return f"{self.value(value)} ({text})"


SHARE_OF_WOMEN = Measure("share_women", "the share of women", is_share=True)
Tests = Sequence[tuple[Measure, Comparison]]


def add_tests(result: Result, column: str, tests: Tests) -> None:
    """Put the tests in the JSON and among the tables."""
    differences = result.numbers.setdefault("differences", {})
    differences[column] = {measure.key: comparison for measure, comparison in tests}
    if table := tabulate(f"Differences by {column}", column, tests):
        result.shown.append(table)
    else:
        result.notes.append(f"No difference by {column} can be tested: {_why_not(tests[0][1])}.")


def tabulate(title: str, column: str, tests: Tests, method: str = "") -> DisplayTable | None:
    """None if nothing could be compared. `method` opens the note."""
    rows = []
    for measure, comparison in tests:
        if joint := comparison.joint:
            name = f"{measure.title}: all groups, {_f_phrase(joint)}"
            rows.append([name, "", "", p_value(joint.p), ""])
        rows += [
            [
                f"{measure.title}: {name_group(column, pair.group)} minus "
                f"{name_group(column, pair.reference)}",
                measure.amount(pair.difference),
                measure.bounds(pair.interval),
                *map(format_p, (pair.p, pair.p_holm)),
            ]
            for pair in comparison.pairs
        ]
    if not rows:
        return None
    columns = ["Comparison", "Difference", "95% CI", "p", "Holm p"]
    width = len(columns) - all(len(comparison.pairs) < 2 for _, comparison in tests)
    notes = [method, *(note for _, comparison in tests for note in _method_notes(comparison))]
    notes += [
        f"{measure.title} is tested without {_list_names(comparison.left_out)}. A test takes the "
        "largest groups that have a value to compare."
        for measure, comparison in tests
        if comparison.left_out and comparison.p is not None
    ]
    note = " ".join(filter(None, dict.fromkeys(notes)))
    return DisplayTable(columns[:width], [row[:width] for row in rows], title, note)


def name_group(column: str, group: str) -> str:
    """A bare number needs its column's name, as in 'wave 2'."""
    return group if any(map(str.isalpha, group)) else f"{column} {group}"


def format_p(p: float | None) -> str:
    return NO_NUMBER if p is None else p_value(p)


def _list_names(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= MAX_NAMED else count(len(names), "group")


def _method_notes(comparison: Comparison) -> list[str]:
    if comparison.p is None:
        return []
    notes = ["The test is a jackknife, which allows for faces that recur."]
    if sizes := [f"{name} ({n:,})" for name, n in comparison.clusters.items()]:
        notes.append(f"It is clustered by {' and by '.join(sizes)}.")
    return notes + [
        f"A group has too few values of {name} to generalise, so the test is about these alone."
        for name in comparison.fixed
    ]


def _why_not(comparison: Comparison) -> str:
    if comparison.pairs or len(comparison.groups) > 1:
        return "nothing varies within the groups"
    return "fewer than two groups have a value from enough faces"


def _f_phrase(test: FTest) -> str:
    return f"F({decimal(test.df, 1)}, {decimal(test.df_error, 1)}) = {decimal(test.f, 2)}"


def evidence(measure: Measure, comparison: Comparison) -> str:
    """What goes in brackets after a finding."""
    parts = []
    if comparison.joint:
        parts.append(_f_phrase(comparison.joint))
    elif (pair := comparison.only_pair) and pair.interval:
        parts.append(f"95% CI {measure.bounds(pair.interval)}")
    only = [f"for these values of {abridge(comparison.fixed)} only"] if comparison.fixed else []
    return ", ".join([*parts, p_phrase(comparison.p), *only])


def describe(column: str, measure: Measure, comparison: Comparison, within: str = "") -> str:
    """A sentence without its full stop. `within` names the strata, as in 'searches'."""
    name = column.replace("_", " ")
    if comparison.p is None:
        return f"{measure.title} cannot be compared by {name}: {_why_not(comparison)}"
    verb = "differs" if comparison.p < ALPHA else "does not differ"
    where = f" within {within}" if within else ""
    finding = f"{measure.title} {verb} significantly by {name}{where}"
    if (pair := comparison.only_pair) is None:
        groups = count(
            sum(group.group not in comparison.left_out for group in comparison.groups), "group"
        )
        return f"{finding}, over {groups} ({evidence(measure, comparison)})"
    values = {group.group: measure.value(group.value) for group in comparison.groups}
    both = " and ".join(
        f"{values[group]} for {name_group(name, group)}" for group in (pair.reference, pair.group)
    )
    size = f"{'an adjusted' if within else 'a'} difference of {measure.amount(pair.difference)}"
    return f"{finding}: {both}, {size} ({evidence(measure, comparison)})"


def add_sentences(result: Result, column: str, tests: Tests) -> None:
    """After the summary's first sentence."""
    result.summary += "".join(f" {describe(column, *test)}." for test in tests)
