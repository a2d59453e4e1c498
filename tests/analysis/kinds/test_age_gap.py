import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from analysis.stats import regression
from tests.support.label_tables import numbers, rejected, report, saved, simulated_labels
from tests.support.reference import shared

FACE_SETS = {
    "fig1e.wiki": ["faces_wiki.csv"],
    "fig1g.utk": ["faces_utk.csv"],
    "fig1h.adience": ["faces_adience.csv"],
}
OUR_NAMES = {"n_f": "n_female", "n_m": "n_male", "mean_f": "mean_female", "mean_m": "mean_male"}
AUTHORS_COLUMNS = (
    "Data.Source,Social.Category,searchDEMO,image_id,face_id,WorkerId,Human.Face,Img.Gender,"
    "Img.Age,Attention.Check\n"
)


@pytest.fixture(scope="module")
def labels():
    table = simulated_labels()
    said_male = (table["gender"] == "male").groupby(table["face"]).transform("mean")
    return table.assign(male=(said_male > 0.5).astype(int))


@pytest.fixture(scope="module")
def faces(labels):
    named = {name: (name, "first") for name in ("male", "category", "source")}
    return labels.groupby("face").agg(age_bin=("age_bin", "mean"), **named)


@pytest.fixture(scope="module")
def path(labels, tmp_path_factory):
    return saved(tmp_path_factory.mktemp("labels"), labels.drop(columns="male"))


def ols(table, terms):
    return smf.ols(f"age_bin ~ male {terms}", table).fit().params["male"]


def in_years(faces):
    table = faces.assign(gender=np.where(faces["male"], "male", "female")).drop(columns="male")
    return table.rename(columns={"age_bin": "age"})


def welch(table):
    female, male = (table["age_bin"][table["male"] == one] for one in (0, 1))
    return stats.ttest_ind(female, male, equal_var=False)


@pytest.mark.parametrize("figure", FACE_SETS)
def test_the_papers_face_sets(command, figure):
    file, *flags = FACE_SETS[figure]
    expected = json.loads(shared("data/age-gender/expected.json").read_text())[figure]
    expected["t"] = expected.pop("welch_t")
    del expected["pooled_t"]

    printed = command("analyze", "age-gap", shared(f"data/age-gender/{file}"), *flags, "--json")

    for method in ("as_published", "recommended"):
        found = json.loads(printed)[method]
        ours = {key: found[OUR_NAMES.get(key, key)] for key in expected}
        assert ours == pytest.approx(expected, rel=2e-6, abs=0)


def test_the_three_published_tests_equal_scipy(path, faces):
    found = numbers("age-gap", path)

    means = faces.groupby(["category", "male"])["age_bin"].mean()
    pairs = means.unstack().dropna()
    for key, test in {
        "as_published": welch(faces),
        "category_means": welch(means.reset_index()),
        "paired": stats.ttest_rel(pairs[0], pairs[1]),
    }.items():
        ours = found[key]
        assert [ours["t"], ours["df"], ours["p"]] == pytest.approx([test[0], test.df, test[1]])
        assert ours["interval"] == pytest.approx([-one for one in test.confidence_interval()[::-1]])


def test_the_headline_is_the_gap_over_faces_and_allows_for_categories_and_coders(path, faces):
    found = numbers("age-gap", path)

    headline, ours, clustered = (
        found["headline"],
        found["recommended"],
        found["models"]["clustered"],
    )
    assert headline["estimate"] == pytest.approx(ols(faces, ""))
    for one in (ours, clustered):
        assert (one["gap"], one["interval"], one["p"]) == tuple(headline.values())[:3]
    assert ours["se"] > 2 * found["as_published"]["se"]
    assert clustered["clusters"] == {"category": 30, "coder": 25}
    assert headline["population"] == "faces, categories and coders like these"
    low, high = headline["ci"]
    assert found["summary"] == (
        f"Women look 0.96 age bins younger than men, on average (95% CI {low:.2f} to {high:.2f}, "
        "p < 0.001)."
    )


def test_the_share_of_women_is_exact_alone_and_wider_in_categories(faces):
    table = in_years(faces)
    exact = stats.binomtest(int((faces["male"] == 0).sum()), len(faces)).proportion_ci()

    alone = numbers("age-gap", table[["gender", "age"]])["women"]["interval"]
    low, high = numbers("age-gap", table)["women"]["interval"]

    assert alone == pytest.approx(list(exact))
    assert high - low > 2 * (exact.high - exact.low)


@pytest.mark.parametrize(
    ("sizes", "words"),
    [
        ({"categories": 4}, ", for these categories"),
        ({"categories": 1, "coders": 3}, ", for this category and by these coders"),
        ({"categories": 5, "coders": 5}, ""),
    ],
)
def test_fewer_than_five_categories_or_coders_are_not_generalised_from(sizes, words):
    assert numbers("age-gap", simulated_labels(200, **sizes))["summary"].endswith(f"){words}.")


def test_older_women_keep_the_sign_of_the_gap(faces):
    table = in_years(faces.assign(male=1 - faces["male"]))

    found = numbers("age-gap", table)

    assert found["headline"]["ci"][1] < 0
    assert found["summary"].startswith(
        "Women are 0.96 years older than men, on average (men minus women: −0.96, 95% CI −1."
    )


def test_an_interval_stays_within_the_scale():
    table = pd.DataFrame({"gender": list("ffmm"), "age_bin": [1, 2, 3, 7], "source": "a"})

    found = numbers("age-gap", table, by=["source"])

    (group,) = found["by"]["source"]
    assert found["headline"]["ci"] == [group["low"], group["high"]] == [-6, 6]


def test_the_published_method_is_shown_only_for_its_kind_of_data(path, faces):
    ours = report("age-gap", in_years(faces), young_below=4, controls=["source", "category"])

    assert "As published: Welch over faces" in report("age-gap", path).to_text(full=False)
    assert "published" not in ours.to_text()
    assert ours.to_dict()["as_published"]["t"] == pytest.approx(welch(faces).statistic)


def test_the_short_report_recommends_one_estimate(path):
    text = report("age-gap", path).to_text(full=False)

    assert (text.count("Recommended"), len(text.splitlines()) <= 25) == (1, True)


def test_the_models_equal_statsmodels_and_find_the_planted_gap(path, labels, faces):
    found = numbers("age-gap", path)["models"]

    for key, table, terms in (
        ("within_categories", faces, "+ C(category)"),
        ("category_and_coder_effects", labels, "+ C(category) + C(coder)"),
    ):
        assert found[key]["gap"] == pytest.approx(ols(table, terms))
        assert found[key]["clusters"] == {"category": 30, "coder": 25}
        assert found[key]["interval"][0] < 0.5 < found[key]["interval"][1]


def test_without_coders_the_gap_within_categories_has_cr2_errors(faces):
    found = numbers("age-gap", in_years(faces))["models"]["within_categories"]

    fit = regression.fit(faces, "age_bin", ["male"], effects=["category"], clusters=["category"])
    assert found["interval"] == pytest.approx(fit.estimate("male").interval)


def test_coders_who_differ_in_their_gap_widen_every_interval(labels):
    leaning = (pd.factorize(labels["coder"])[0] % 2 - 0.5) * 4 * labels["male"]
    plain = labels.rename(columns={"age_bin": "age"}).drop(columns="male")

    def widths(table):
        found = numbers("age-gap", table.assign(age=table["age"] + 20), **asked)
        models = [*found["models"].values(), found["controls"]["face_size"]["model"]]
        groups = [
            group[f"{kind}high"] - group[f"{kind}low"]
            for group in found["by"]["source"]
            for kind in ("", "within_")
        ]
        return np.array([*(np.ptp(model["interval"]) for model in models), *groups])

    asked = {"by": ["source"], "controls": ["face_size"]}
    assert (widths(plain.assign(age=plain["age"] + leaning)) > 2 * widths(plain)).all()


def test_photographs_whose_ids_restart_are_not_merged():
    face = np.tile(np.arange(12), 2)
    table = pd.DataFrame({"source": np.repeat(["a", "b"], 12), "face": face, "image": face // 4})
    table = table.assign(gender=list("fm") * 12, age=20 + np.arange(24) * 7 % 11)

    found = numbers("age-gap", table, ids_within=["source"])

    assert found["models"]["clustered"]["clusters"] == {"image": 6}


def test_many_photographs_of_one_person_are_clustered(tmp_path):
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(40), 25)
    table = pd.DataFrame({"name": person, "male": person % 2})
    table["age_bin"] = (random.normal(4, 1, 40)[person] + random.normal(0, 0.3, 1000)).clip(1, 7)

    found = numbers(
        "age-gap",
        saved(tmp_path, table),
        columns={"gender": "male"},
        gender_codes=["0=female", "1=male"],
    )

    people = table.groupby("name").mean()
    assert found["recommended"]["t"] == pytest.approx(welch(people).statistic)
    assert found["as_published"]["p"] < 0.05 < found["headline"]["p"]
    assert found["headline"]["population"] == "faces and people like these"
    assert found["summary"].startswith("There is no significant gap")


def test_by_a_column_equals_only_that_value(path, faces):
    found = numbers("age-gap", path, by=["source"])["by"]["source"]
    alone = numbers("age-gap", path, only=["source=wikipedia"])

    assert [one["group"] for one in found] == ["Google", "Wikipedia"]
    assert found[1]["gap"] == pytest.approx(ols(faces[faces["source"] == "Wikipedia"], ""))
    assert [found[1]["low"], found[1]["high"]] == pytest.approx(alone["headline"]["ci"])
    within = [found[1]["within_low"], found[1]["within_high"]]
    assert within == pytest.approx(alone["models"]["within_categories"]["interval"])
    with rejected(r"no row has 'Gogle'.*Did you mean 'Google'"):
        numbers("age-gap", path, only=["source=Gogle"])


def test_controls_equal_statsmodels(tmp_path, path, labels):
    about = pd.DataFrame({"word": [f"Job {n}" for n in range(28)], "frequency": np.arange(28) ** 2})
    table = labels.merge(about.assign(category=about["word"].str.lower()), how="left")
    by_face = table.groupby("face")
    table["agreeing"] = by_face["gender"].transform(lambda one: one.value_counts().iloc[0] / 3)
    table["spread"] = by_face["age_bin"].transform("std", ddof=0)
    known = table.dropna()

    found = numbers(
        "age-gap",
        path,
        controls=["demographics", "agreement", "image_features"],
        category_table=saved(tmp_path, about, "words.csv"),
    )

    everything = "+ C(coder_gender) + agreeing + spread + face_size + frequency"
    for name, rows, terms in (
        ("demographics", table, "+ C(coder_gender)"),
        ("agreement", table, "+ agreeing + spread"),
        ("image_features", table, "+ face_size"),
        ("frequency", known, "+ frequency"),
        ("all together", known, everything),
    ):
        ours = found["controls"][name]
        assert ours["model"]["gap"] == pytest.approx(ols(rows, terms)), name
        assert ours["without"]["gap"] == pytest.approx(ols(rows, "")), name
    fit = regression.fit(table, "age_bin", ["male", "face_size"], clusters=["category", "coder"])
    ours = found["controls"]["image_features"]["model"]
    assert ours["interval"] == pytest.approx(fit.estimate("male").interval)
    assert any("words.csv has no row for 2 values of category" in note for note in found["notes"])


def test_a_table_of_coders_does_not_pass_for_the_faces_own_columns(tmp_path, path, labels):
    coders = labels.groupby("coder", as_index=False).agg(gender=("coder_gender", "first"))

    found = numbers(
        "age-gap",
        saved(tmp_path, labels.drop(columns=["male", "coder_gender"])),
        coder_table=saved(tmp_path, coders, "coders.csv"),
        by=["coder_gender"],
    )

    assert found["by"] == numbers("age-gap", path, by=["coder_gender"])["by"]


def test_a_control_that_is_gender_by_another_name_gives_no_coefficient(tmp_path, labels):
    table = labels.rename(columns={"male": "beard"})

    model = numbers("age-gap", saved(tmp_path, table), controls=["beard"])["controls"]["beard"]

    assert model["model"]["gap"] is None
    assert "cannot be told apart from beard" in model["model"]["why_not"]


def test_the_stated_coder_bias_undoes_the_result(tmp_path, faces):
    table = in_years(faces)
    bias = numbers("age-gap", saved(tmp_path, table))["coder_bias"]

    def corrected(by):
        older = table.assign(age=table["age"] + by * (table["gender"] == "female"))
        return numbers("age-gap", saved(tmp_path, older))["recommended"]

    assert corrected(bias["to_erase"])["gap"] == pytest.approx(0, abs=1e-9)
    assert corrected(bias["to_reach_chance"])["p"] == pytest.approx(0.05)


def test_the_published_method_repeats_faces_and_breaks_ties(tmp_path):
    votes = {
        ("nurse", 1): ["Female,3", "Female,3", "Non-binary,6"],
        ("medic", 1): ["Female,3", "Female,3", "Non-binary,6"],
        ("nurse", 2): ["Male,6", "Female,6"],
        ("nurse", 3): ["Female,2"],
        ("medic", 4): ["Male,5"],
        ("medic", 5): ["Male,4"],
    }
    rows = [
        f"Google,{category},None,{image},0,w{coder},Yes,{answer},TRUE\n"
        for (category, image), answers in votes.items()
        for coder, answer in enumerate(answers)
    ]
    rows += ["Google,nurse,None,3,0,w8,Yes,Male,7,FALSE\n", "Google,nurse,None,6,0,w1,No,,,TRUE\n"]

    found = numbers("age-gap", saved(tmp_path, AUTHORS_COLUMNS + "".join(rows)))

    keys = ("n_female", "n_male", "mean_female", "mean_male")
    assert [found["as_published"][key] for key in keys] == pytest.approx([3, 3, 8 / 3, 5])
    assert [found["recommended"][key] for key in keys] == [2, 2, 3, 4.5]
    assert found["dropped"] == {
        "failed the attention check": 1,
        "no human face": 1,
        "the vote on gender is tied": 2,
    }


def test_ids_that_start_again_in_each_category_can_be_kept_apart(tmp_path):
    table = "category,face,gender,age\na,1,f,20\na,2,m,30\nb,1,m,45\nb,2,f,25\n"

    found = numbers("age-gap", saved(tmp_path, table), ids_within=["category"])

    assert found["recommended"]["gap"] == 15
    with rejected("counting from the start in each.*--ids-within category"):
        numbers("age-gap", saved(tmp_path, table))


def test_a_young_or_old_label_gets_the_two_proportion_test(tmp_path):
    # Newcombe (1998), example (a): 56/70 against 48/80 gives 0.0524 to 0.3339.
    rows = ["f,young"] * 56 + ["f,old"] * 14 + ["m,Young"] * 48 + ["m,Old"] * 32

    found = numbers("age-gap", saved(tmp_path, "\n".join(["gender,age", *rows])))

    plain = found["young"]["recommended"]
    assert plain["interval"] == pytest.approx([0.0524, 0.3339], abs=5e-5)
    assert tuple(found["headline"].values())[:3] == (
        plain["difference"],
        plain["interval"],
        plain["p"],
    )
    yates = 150 * (abs(56 * 32 - 14 * 48) - 75) ** 2 / (70 * 80 * 104 * 46)
    assert found["young"]["as_published"]["chi_square"] == pytest.approx(yates)
    assert found["summary"] == (
        "80.0% of women and 60.0% of men are labelled young, a difference of 20.0 points "
        "(95% CI 5.2 to 33.4, p = 0.008)."
    )


@pytest.mark.parametrize(
    ("table", "sentence"),
    [
        ("gender,age\nf,20\nf,30\nf,40\n", "there are 3 women and 0 men"),
        ("gender,age,category\nf,20,a\nm,30,b\n", "there are 1 woman and 1 man"),
        ("gender,age\nf,30\nf,30\nm,30\nm,30\n", "Age does not vary"),
        ("gender,age\nf,\n,30\n", "No resolved face has both a gender and an age"),
        ("gender,age,category\nnb,20,a\nnb,30,b\n", "there are 0 women and 0 men"),
        ("gender,young\nf,yes\nm,yes\n", "Either every face is young or none is"),
        ("gender,young\nf,yes\nf,no\n", "only with both genders"),
    ],
)
def test_too_little_data_gives_a_sentence(tmp_path, table, sentence):
    assert sentence in numbers("age-gap", saved(tmp_path, table))["summary"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("gender,age\nf,20\nm,999\n", "row 3: nobody is 999 years old"),
        ("gender,age\n0,20\n1,30\n", "row 2, column gender: '0' is a code"),
        ("gender,age_bin\nf,3\nm,34\n", "row 3, column age_bin: '34' is not an age bin"),
        ("gender,age_bin\nf,18-24\nm,17-Dec\n", "row 3, column age_bin: '17-Dec' is a date"),
        ("gender,height\nf,170\n", "has no column for the age"),
    ],
)
def test_bad_input_names_its_row_and_cause(tmp_path, table, message):
    with rejected(message):
        numbers("age-gap", saved(tmp_path, table))


def test_its_figures_are_drawn(path):
    result = report("age-gap", path, by=["source"], controls=["agreement"], young_below=4).result

    axes = {name: one.draw().axes[0] for name, one in result.figures.items()}

    endings = ["", "-methods", "-young", "-by-category", "-by-source", "-controls"]
    assert list(axes) == [f"age-gap{ending}" for ending in endings]
    assert all(one.get_xlabel() or one.get_ylabel() for one in axes.values())


def test_a_few_impossible_ages_bring_the_papers_range_and_say_so(tmp_path):
    sound = "gender,age\nf,0\n" + "f,20\nf,30\nm,30\nm,50\n" * 3
    assert numbers("age-gap", saved(tmp_path, sound))["recommended"]["n_female"] == 7

    path = saved(tmp_path, f"{sound}m,-6\n")
    found = numbers("age-gap", path)
    assert (found["recommended"]["gap"], found["dropped"]) == (15, {"age outside the range": 2})
    assert "1 impossible age, such as -6 (labels.csv, row 15)" in found["notes"][0]
    assert numbers("age-gap", path, age_range=(0, 99))["dropped"] == {"age outside the range": 1}


def test_a_difference_of_shares_is_shown_in_points(tmp_path):
    path = saved(tmp_path, "gender,young\nf,yes\nf,yes\nm,yes\nm,no\n")
    (table,) = report("age-gap", path).result.shown
    assert (table.columns[3], table.rows[0][3]) == ("Difference, points", "50.0")
