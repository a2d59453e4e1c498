"""Do the arms differ in who left, or in who is in them?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from crowd.models import Study
from experiments import attrition as flow
from experiments.protocol import protocol_of

SMALLEST_EXPECTED = 5
SHUFFLES = 9999
NO_ANSWER = "No answer"


@dataclass(frozen=True)
class Independence:
    method: str
    p: float

    def __str__(self) -> str:
        return f"{self.method}, p {'< 0.001' if self.p < 0.001 else f'= {self.p:.3f}'}"


@dataclass(frozen=True)
class Comparison:
    """Counts with a row an answer and a column an arm."""

    title: str
    counts: dict[str, list[int]]
    test: Independence | None

    def shown(self) -> list[tuple[str, list[str]]]:
        totals = [sum(column) for column in zip(*self.counts.values(), strict=True)]
        return [
            (name, [f"{n:,} ({n / t:.0%})" if t else "0" for n, t in zip(row, totals, strict=True)])
            for name, row in self.counts.items()
        ]


def attrition(arms: Sequence[flow.ArmFlow]) -> Comparison:
    """Those still at work have no outcome yet, and are left out."""
    counts = {"Finished": [arm.finished for arm in arms], "Lost": [arm.lost for arm in arms]}
    return Comparison("Attrition", counts, independence(list(counts.values())))


def attrition_finding(arms: Sequence[flow.ArmFlow]) -> str:
    if not (ended := [arm for arm in arms if arm.lost + arm.finished]):
        return "Nobody has finished or left yet."
    rates = ", ".join(f"{arm.name} {arm.lost / (arm.lost + arm.finished):.1%}" for arm in ended)
    if (test := attrition(arms).test) is None:
        return f"Lost after randomisation: {rates}. There is no difference to test."
    verdict = "The arms differ" if test.p < 0.05 else "There is no clear difference"
    return f"Lost after randomisation: {rates}. {verdict} ({test})."


def demographics(study: Study, *, finished_only: bool) -> list[Comparison]:
    """Whoever withdrew has no answers left, and is left out."""
    arms = [arm.name for arm in protocol_of(study).arms]
    people = flow.with_outcomes(study).filter(person__withdrawn=False)
    if finished_only:
        people = people.filter(outcome=flow.FINISHED)
    answers = list(people.values_list("arm", "person__demographics"))
    comparisons = []
    for question in study.document.demographics.questions:
        labels = {option.value: option.label for option in question.options}
        # An option may itself be called "No answer", so people are counted by label.
        values = (((given or {}).get(question.key, ""), arm) for arm, given in answers)
        seen = Counter((labels.get(value, NO_ANSWER), arm) for value, arm in values)
        in_order = [*labels.values(), NO_ANSWER]
        rows = {label: [seen[label, arm] for arm in arms] for label in in_order}
        counts = {label: row for label, row in rows.items() if any(row)}
        comparisons.append(Comparison(question.prompt, counts, independence(list(counts.values()))))
    return comparisons


def independence(counts: list[list[int]]) -> Independence | None:
    """None unless at least two rows and two columns hold someone."""
    import numpy as np
    from scipy import stats

    if not counts:
        return None
    table = np.array(counts)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return None
    if table.shape == (2, 2):
        return Independence("Fisher’s exact test", float(stats.fisher_exact(table).pvalue))
    if stats.contingency.expected_freq(table).min() >= SMALLEST_EXPECTED:
        return Independence("chi-square test", float(stats.chi2_contingency(table).pvalue))
    shuffling = stats.MonteCarloMethod(n_resamples=SHUFFLES, rng=np.random.default_rng(0))
    p = stats.chi2_contingency(table, correction=False, method=shuffling).pvalue
    return Independence("chi-square test, by simulation", float(p))
