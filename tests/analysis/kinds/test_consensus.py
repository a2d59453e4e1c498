import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from tests.support.label_tables import numbers, rejected, report, saved, simulated_labels
from tests.support.reference import shared

EDGES = [12, 18, 25, 35, 55, 75]
# From crowd-kit 1.4.2 with its defaults: Dawid-Skene's accuracy; and, on the tasks whose vote is
# not tied, how many its majority gets right and how its answers divide.
CROWD_KIT = {
    "age_years": (0.602794, 620, {"1": 420, "2": 111, "3": 105, "4": 127, "5": 138, "6": 32}),
    "face_sentiment": (0.640411, 363, {"0": 267, "1": 155, "2": 72, "3": 62}),
    "snow_rte": (0.9275, 685, {"0": 328, "1": 407}),
}
SMALL = """face,file,coder,gender,age_bin
1,a.jpg,x,female,3
1,a.jpg,y,female,3
1,a.jpg,z,male,6
2,b.jpg,x,male,5
2,b.jpg,y,female,4
2,b.jpg,z,non-binary,6
3,b.jpg,x,male,2
3,b.jpg,y,male,2
"""


@pytest.mark.parametrize("data", CROWD_KIT)
def test_real_crowds_give_what_crowd_kit_gives(command, data):
    accuracy, right, divided = CROWD_KIT[data]
    files = [shared(f"data/crowd/{data}_{part}.csv") for part in ("labels", "truth")]
    flags = ["--bin-edges", ",".join(map(str, EDGES))] if data == "age_years" else []

    found = json.loads(command("analyze", "consensus", *files, *flags, "--json"))

    scores, question = found["truth"]["label"]["methods"], found["questions"]["label"]
    assert scores["dawid_skene"]["accuracy"] == pytest.approx(accuracy, abs=0.005)
    assert scores["majority_untied"]["accuracy"] == right / sum(divided.values())
    assert question["majority"] == {**divided, "tie": found["units"] - sum(divided.values())}


def test_single_guesses_of_real_ages_run_high():
    labels, truth = (shared(f"data/crowd/age_years_{part}.csv") for part in ("labels", "truth"))

    found = numbers("consensus", labels, truth=truth)
    unnamed = numbers("consensus", pd.read_csv(labels).drop(columns="worker"), truth=truth)

    scores, fixed = (one["truth"]["label"]["methods"] for one in (found, unnamed))
    assert scores["one_label"]["bias"] == pytest.approx(3.3, abs=0.05)
    means = pd.read_csv(labels).groupby("task")["label"].mean()
    errors = means - pd.read_csv(truth, index_col="task")["truth"]
    bias = stats.ttest_1samp(errors, 0).confidence_interval()
    assert fixed["mean"]["bias_interval"] == pytest.approx(list(bias))
    assert np.ptp(scores["mean"]["bias_interval"]) > 2 * np.ptp(bias)
    right = errors.between(-0.5, 0.5, inclusive="left").sum()
    share = proportion_confint(right, len(errors), method="beta")
    assert fixed["mean"]["accuracy_interval"] == pytest.approx(list(share))
    assert found["headline"]["estimate"] == scores["median"]["mean_absolute_error"]
    assert ["by these coders" in one["summary"] for one in (found, unnamed)] == [False, True]


def test_each_face_gets_its_majority_mean_median_and_mode(tmp_path):
    found = report("consensus", saved(tmp_path, SMALL))

    columns = ["face", "labels", "gender", "age_bin", "age_bin_median", "age_bin_mode"]
    assert found.result.tables["consensus"][columns].to_numpy().tolist() == [
        ["1", 3, "female", 4, 3, "3"],
        ["2", 3, "tie", 5, 5, "tie"],
        ["3", 2, "male", 2, 2, "2"],
    ]
    assert found.to_dict()["recommended"]["gender"] == {"female": 1, "male": 1, "tie": 1}
    assert found.to_dict()["age_by_gender"] == {"female": 4, "male": 2, "tie": 5}
    assert found.to_dict()["as_published"] == {
        "gender": {"female": 1, "male": 2},
        "age_bin": {"mean": pytest.approx((4 + 4.5 + 2) / 3)},
    }


def test_a_bias_against_women_alone_is_measured(tmp_path):
    random = np.random.default_rng(0)
    truth = pd.DataFrame({"face": range(400), "gender": ["Female", "Male"] * 200})
    truth["age"] = random.integers(20, 60, 400)
    labels = pd.concat([truth.assign(coder=coder) for coder in "xyz"])
    labels["age"] = labels["age"] + random.normal(1, 2, 1200) - 3 * (labels["gender"] == "Female")

    found = numbers(
        "consensus", saved(tmp_path, labels.round()), truth=saved(tmp_path, truth, "truth.csv")
    )["truth"]

    assert found["gender"]["methods"]["majority"]["accuracy"] == 1
    biases = [found["age"]["by_gender"][one]["mean"]["bias"] for one in ("female", "male")]
    assert biases == pytest.approx([-2, 1], abs=0.25)
    assert found["age"]["bias_gap"]["gap"] == pytest.approx(biases[1] - biases[0])


def test_truth_in_years_is_binned_and_a_file_of_two_faces_gets_none(tmp_path):
    truth = saved(tmp_path, "file,age\nA.JPG,24\nb.jpg,40\nc.jpg,9\n", "truth.csv")

    found = numbers("consensus", saved(tmp_path, SMALL), truth=truth)

    scores = found["truth"]["age_bin"]["methods"]
    assert (scores["mean"]["n"], scores["mean"]["bias"], scores["median"]["bias"]) == (1, 1, 0)
    assert "No truth is used where several faces share a file." in found["notes"]


def test_truth_may_be_a_column_of_the_labels(tmp_path):
    table = "task,worker,label,gold\n1,a,cat,Cat\n1,b,cat,\n2,a,dog,fox\n3,a,dog,\n"

    majority = numbers("consensus", saved(tmp_path, table))["truth"]["label"]["methods"]["majority"]

    assert (majority["n"], majority["accuracy"]) == (2, 0.5)


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ("face,age\n1,20\n1,30\n", "truth.csv, row 3: this face already has a different row"),
        ("face,age\n1,20\n2,young\n", "truth.csv, row 3, column age: 'young' is not a number"),
        ("who,age\n1,20\n", "needs a column that names the face or the file"),
        ("face,height\n1,20\n", "has no column called truth, gender, age or age_bin"),
    ],
)
def test_a_bad_table_of_truth_says_why(tmp_path, truth, message):
    with rejected(message):
        numbers("consensus", saved(tmp_path, SMALL), truth=saved(tmp_path, truth, "truth.csv"))


def test_a_coder_who_guesses_has_the_lowest_skill(tmp_path):
    table = simulated_labels()
    guesses = table["coder"] == "c3"
    table.loc[guesses, "gender"] = np.resize(["female", "male"], guesses.sum())

    skills = report("consensus", saved(tmp_path, table)).result.tables["coder-skills"]

    ranked = skills.sort_values("gender_skill")
    assert ranked["coder"].iloc[0] == "c3"
    assert ranked["gender_skill"].iloc[0] < 0.65 < 0.8 < ranked["gender_skill"].iloc[1]


@pytest.mark.parametrize(
    ("table", "sentence"),
    [
        ("face,coder,gender,face_status\n1,a,male,open\n", "No face is resolved yet"),
        ("face,coder,label\n1,a,\n", "No row has an answer"),
        ("face,coder,gender\n1,a,male\n1,b,male\n", "1 male"),
    ],
)
def test_too_little_data_gives_a_sentence(tmp_path, table, sentence):
    assert sentence in numbers("consensus", saved(tmp_path, table))["summary"]


def test_its_figures_are_drawn(tmp_path):
    truth = saved(tmp_path, "face,gender,age_bin\n1,f,3\n2,m,4\n3,m,2\n", "truth.csv")
    result = report("consensus", saved(tmp_path, SMALL), truth=truth).result

    labels = {name: one.draw().axes[0].get_xlabel() for name, one in result.figures.items()}

    assert list(labels) == ["consensus-truth", "consensus"]
    assert all(labels.values())


def test_only_a_known_truth_gives_a_headline(tmp_path):
    path = saved(tmp_path, SMALL)
    truth = saved(tmp_path, "face,gender,age_bin\n1,f,3\n2,f,7\n3,m,2\n", "truth.csv")

    gender, age = (numbers("consensus", path, truth=truth, primary=name) for name in ("", "age"))

    majority = gender["truth"]["gender"]["methods"]["majority"]
    assert (gender["headline"]["estimate"], gender["headline"]["ci"]) == (
        pytest.approx(2 / 3),
        majority["accuracy_interval"],
    )
    assert age["headline"]["estimate"] == gender["findings"][0]["estimate"]
    assert age["summary"].startswith("On 3 faces with a known truth, the median on perceived age")
    assert age["truth"]["age_bin"]["by_gender"]["female"]["mean"]["bias_interval"] == [-6, 6]
    assert numbers("consensus", path)["headline"] is None
