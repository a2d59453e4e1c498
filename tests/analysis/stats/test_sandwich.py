import json

import numpy as np
import pandas as pd
import pytest

from analysis.stats import regression, sandwich
from tests.support.reference import FROM_R

CASES = json.loads((FROM_R / "sandwich.json").read_text())


@pytest.fixture(scope="module")
def panel():
    return pd.read_csv(FROM_R / "panel.csv")


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['effects']} {case['cluster']}")
def test_cr2_equals_club_sandwich(panel, case):
    clusters = [] if case["cluster"] == "row" else [case["cluster"]]
    model = regression.fit(
        panel, "y", case["terms"], effects=case["effects"], clusters=clusters, robust=True
    )

    for key in ("estimate", "se", "df", "p"):
        ours = [getattr(model.estimate(name), key) for name in case["names"]]
        assert ours == pytest.approx(case[key], rel=1e-8), key
    joint = model.inference().joint(model.design.indices("kind"))
    assert [joint.statistic, joint.df_error, joint.p] == pytest.approx(case["joint"], rel=1e-8)


def test_the_approximation_for_many_effects_is_close_to_cr2(panel, monkeypatch):
    def estimate():
        model = regression.fit(panel, "y", ["x"], effects=["person", "job"], clusters=["person"])
        return model.estimate("x")

    exact = estimate()
    monkeypatch.setattr(sandwich, "MAX_DUMMIES", 0)
    rough = estimate()

    assert rough.se != exact.se
    assert rough.margin == pytest.approx(exact.margin, rel=0.05)


def test_a_single_treated_cluster_gets_no_error(panel):
    model = regression.fit(
        panel.assign(arm=panel.person == 12), "y", ["arm", "x"], clusters=["person"]
    )

    assert model.estimate("arm") is None
    assert model.estimate("x") is not None


def test_two_ways_are_never_more_certain_than_either(panel):
    def se(*clusters):
        return regression.fit(panel, "y", ["x"], clusters=clusters).estimate("x").se

    assert se("person", "job") >= max(se("person"), se("job")) - 1e-12


def test_a_way_that_is_nested_in_another_changes_nothing(panel):
    nested = panel.assign(visit=panel.person * 10 + panel.day)
    one, both = (
        regression.fit(nested, "y", ["arm"], clusters=clusters).estimate("arm")
        for clusters in (["person"], ["visit", "person"])
    )

    assert one == both


def test_two_ways_hold_their_error_rate():
    """Effects vary over 6 stimuli, so clustering by participant alone is wrong far too often."""
    random = np.random.default_rng(0)
    person, stimulus = np.divmod(np.arange(240), 6)
    rows = pd.DataFrame({"person": person, "stimulus": stimulus, "arm": person % 2})
    wrong = {("person",): 0, ("person", "stimulus"): 0}
    for _ in range(200):
        effect = 1.5 * random.normal(size=6)[stimulus] * rows.arm
        rows["y"] = effect + random.normal(size=40)[person] + random.normal(size=240)
        for clusters in wrong:
            model = regression.fit(rows, "y", ["arm"], effects=["stimulus"], clusters=clusters)
            wrong[clusters] += model.estimate("arm").p < 0.05

    assert wrong["person", "stimulus"] <= 14 < 50 <= wrong[("person",)]
