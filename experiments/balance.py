"""Do the arms differ in who left, or in who is in them?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from crowd.models import Study
from experiments.attrition import FINISHED, ArmFlow, annotate_outcomes
from experiments.protocol import protocol_of

MIN_EXPECTED_COUNT = 5
SHUFFLES = 9999
NO_ANSWER = "No answer"


@dataclass(frozen=True)
class IndependenceTest:
    method: str
    p: float

    def __str__(self) -> str:
        return f"{self.method}, p {'< 0.001' if self.p < 0.001 else f'= {self.p:.3f}'}"


@dataclass(frozen=True)
class Comparison:
    """Counts, with one row per answer and one column per arm."""

    title: str
    counts: dict[str, list[int]]
    test: IndependenceTest | None

    def shown(self) -> list[tuple[str, list[str]]]:
        totals = [sum(column) for column in zip(*self.counts.values(), strict=True)]
        return [
            (name, [f"{n:,} ({n / t:.0%})" if t else "0" for n, t in zip(row, totals, strict=True)])
            for name, row in self.counts.items()
        ]


def compare_attrition(arms: Sequence[ArmFlow]) -> Comparison:
    """Active participants have no outcome yet, and are left out."""
    counts = {"Finished": [arm.finished for arm in arms], "Lost": [arm.lost for arm in arms]}
    return Comparison("Attrition", counts, compute_independence(list(counts.values())))


def describe_attrition(arms: Sequence[ArmFlow]) -> str:
    if not (ended := [arm for arm in arms if arm.lost + arm.finished]):
        return "Nobody has finished or left yet."
    rates = ", ".join(f"{arm.name} {arm.lost / (arm.lost + arm.finished):.1%}" for arm in ended)
    if (test := compare_attrition(arms).test) is None:
        return f"Attrition after randomisation: {rates}. There is no difference to test."
    verdict = "The arms differ" if test.p < 0.05 else "There is no clear difference"
    return f"Attrition after randomisation: {rates}. {verdict} ({test})."


def compare_demographics(study: Study, *, finished_only: bool) -> list[Comparison]:
    """Whoever withdrew has no answers left, and is left out."""
    arms = [arm.name for arm in protocol_of(study).arms]
    people = annotate_outcomes(study).filter(person__withdrawn=False)
    if finished_only:
        people = people.filter(outcome=FINISHED)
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
        comparisons.append(
            Comparison(question.prompt, counts, compute_independence(list(counts.values())))
        )
    return comparisons


def compute_independence(counts: list[list[int]]) -> IndependenceTest | None:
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
        return IndependenceTest("Fisher’s exact test", float(stats.fisher_exact(table).pvalue))
    if stats.contingency.expected_freq(table).min() >= MIN_EXPECTED_COUNT:
        return IndependenceTest("chi-square test", float(stats.chi2_contingency(table).pvalue))
    shuffling = stats.MonteCarloMethod(n_resamples=SHUFFLES, rng=np.random.default_rng(0))
    p = stats.chi2_contingency(table, correction=False, method=shuffling).pvalue
    return IndependenceTest("chi-square test, by simulation", float(p))
