"""Whatever a table calls its participants and stimuli, the interval is the same."""

import numpy as np
import pandas as pd
import pytest

import facetally
from facetally import UserError


@pytest.fixture(scope="module")
def trials():
    random = np.random.default_rng(0)
    person, stimulus = np.divmod(np.arange(240), 6)
    effect = random.normal(0, 2, 6)[stimulus] * (person % 2)
    rating = effect + random.normal(size=40)[person] + random.normal(size=240)
    return pd.DataFrame(
        {
            "participant": person,
            "arm": np.where(person % 2, "treated", "control"),
            "stimulus": [f"advert {one}" for one in stimulus],
            "rating": rating.round(2),
        }
    )


SETTINGS = {
    "experiment": {},
    "distribution": {"questions": ["rating"]},
    "regress": {"outcome": "rating", "terms": ["arm"]},
}


def headline(kind, table, **more):
    return facetally.analyze(kind, table, **SETTINGS[kind], **more).to_dict()["headline"]


@pytest.mark.parametrize("kind", SETTINGS)
@pytest.mark.parametrize(
    "names", [("pid", "item"), ("user", "vignette"), ("subject", "stimulus_id"), ("id", "photo")]
)
def test_other_usual_names(trials, kind, names):
    renamed = trials.rename(columns=dict(zip(["participant", "stimulus"], names, strict=True)))
    columns = {"participant": "id"} if (kind, names[0]) == ("distribution", "id") else {}

    assert headline(kind, renamed, columns=columns)["ci"] == pytest.approx(
        headline(kind, trials)["ci"]
    )


@pytest.mark.parametrize("kind", ["experiment", "distribution"])
def test_a_stimulus_is_found_by_its_values(trials, kind):
    assert headline(kind, trials.rename(columns={"stimulus": "firm"})) == headline(kind, trials)


def test_trials_with_no_stimulus_speak_for_these_stimuli(trials):
    assert (
        "for these stimuli"
        in facetally.analyze("experiment", trials.drop(columns="stimulus")).summary
    )


def test_a_column_that_may_be_the_participant_is_asked_about(trials):
    table = trials.rename(columns={"participant": "seat"}).drop(columns="stimulus")

    with pytest.raises(UserError, match="each seat has several rows"):
        facetally.analyze("experiment", table)
    assert headline("experiment", table, columns={"participant": ""}, outcomes=["rating"])["ci"]


def test_two_possible_stimuli_are_asked_about(trials):
    table = trials.rename(columns={"stimulus": "item"}).assign(photo=np.arange(240) % 7)

    with pytest.raises(UserError, match="item and photo could each be the stimulus"):
        facetally.analyze("experiment", table)


def test_regress_names_a_recurring_column_that_it_did_not_use(trials):
    table = trials.rename(columns={"stimulus": "school"})

    notes = facetally.analyze("regress", table, **SETTINGS["regress"]).notes

    assert any(note.startswith("Rows share values of school") for note in notes)


def test_a_few_judges_of_both_arms_are_not_the_participants(trials):
    people = trials.groupby("participant").first()[["arm", "rating"]].reset_index(drop=True)
    judged = people.assign(judge=np.arange(40) % 3)

    assert headline("experiment", judged, outcomes=["rating"]) == headline("experiment", people)
