import pytest

from analysis.findings import Finding, Population, set_findings
from analysis.results import Result


def findings(**p_values):
    return [Finding(name, 1.0, (0.5, 1.5), p, "", "") for name, p in p_values.items()]


def test_findings_of_equal_standing_are_corrected_together():
    result = Result("")

    set_findings(result, findings(a=0.02, b=0.04, c=0.01))

    assert result.headline is None
    assert [one.p_holm for one in result.findings] == pytest.approx([0.04, 0.04, 0.03])


def test_a_primary_finding_is_tested_alone():
    result = Result("")

    set_findings(result, findings(a=0.03, b=0.04, c=0.03), primary="b")

    assert (result.headline.name, result.headline.is_significant) == ("b", True)
    assert [one.is_significant for one in result.findings] == [False, False]


@pytest.mark.parametrize(
    ("counts", "qualifier", "words"),
    [
        ({"participants": 40, "stimuli": 5}, "", "participants and stimuli like these"),
        ({"faces": 9, "coders": 4}, ", by these coders", "faces like these, by these coders only"),
        ({"stimuli": 1}, ", for this stimulus", "this stimulus only"),
    ],
)
def test_an_interval_generalises_from_five(counts, qualifier, words):
    population = Population.of(counts)

    assert (population.qualifier, str(population)) == (qualifier, words)
