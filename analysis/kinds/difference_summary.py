"""One sentence for all of a result's tests between groups, which holds its error rate over them."""

from collections.abc import Mapping

from analysis.kinds import comparison_report
from analysis.kinds.comparison_report import Tests
from analysis.results import p_phrase
from analysis.stats.comparisons import adjust
from analysis.stats.contrasts import ALPHA
from foundation.wording import abridge


def describe(by_column: Mapping[str, Tests]) -> str:
    """To follow the summary's first sentence, so it starts with a space. Empty with no tests."""
    tests = [(column, *test) for column, own in by_column.items() for test in own]
    tested = [test for test in tests if test[2].p is not None]
    if len(tested) < 2:
        return "".join(f" {comparison_report.describe(*test)}." for test in tested or tests[:1])
    corrected = f"after Holm’s correction of {len(tested)} tests"
    found: dict[str, list[str]] = {}
    fixed: set[str] = set()
    adjusted = adjust([comparison.p for *_, comparison in tested])
    for (column, measure, comparison), p in zip(tested, adjusted, strict=True):
        if p is not None and p < ALPHA:
            by = f"by {column.replace('_', ' ')} ({p_phrase(p)})"
            found.setdefault(measure.noun, []).append(by)
            fixed.update(comparison.fixed)
    if not found:
        columns = " or ".join(dict.fromkeys(column.replace("_", " ") for column, *_ in tested))
        return f" There is no significant difference by {columns}, {corrected}."
    claims = "; ".join(f"{noun} differs significantly {abridge(by)}" for noun, by in found.items())
    only = f", for these values of {abridge(sorted(fixed))} only" if fixed else ""
    return f" {claims[0].upper()}{claims[1:]}, {corrected}{only}."
