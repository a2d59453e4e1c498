from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from analysis.stats import gaps
from analysis.stats.jackknife import Labels, Ratios


@pytest.fixture(scope="module")
def faces():
    """In 8 categories whose gaps differ, with 5 faces to a photograph."""
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"image": np.arange(400) // 5, "male": rng.random(400) < 0.6})
    table["category"] = rng.integers(8, size=80)[table["image"]]
    own_gap = rng.normal(size=8)[table["category"]] + rng.normal(size=80)[table["image"]]
    return table.assign(age=rng.normal(size=400) + own_gap * table["male"])


def ratios(table, *clusters, value="age"):
    codes = {name: table[name].to_numpy() for name in clusters}
    return Ratios.of_means(table[value].to_numpy(), np.arange(len(table)), codes)


def measure(table, *clusters):
    return gaps.of_means(ratios(table, *clusters), table["male"].to_numpy())


def plain_gap(table):
    return table["age"][table["male"]].mean() - table["age"][~table["male"]].mean()


def gap_within(table, column="category"):
    dummies = pd.get_dummies(table[column]).assign(male=table["male"])
    return np.linalg.lstsq(dummies.to_numpy(float), table["age"].to_numpy())[0][-1]


def jackknife_se(statistic, table, column):
    """By brute force."""
    values = [statistic(table[table[column] != one]) for one in table[column].unique()]
    return np.sqrt((1 - 1 / len(values)) * ((np.array(values) - statistic(table)) ** 2).sum())


def crossed_labels(faces, coders=6):
    """Every coder labels every face, and has a gap of their own."""
    table = faces.reset_index(names="face").merge(pd.DataFrame({"coder": range(coders)}), "cross")
    table["age"] += table["coder"] * table["male"]
    labels = tuple(table[name].to_numpy() for name in ("face", "coder", "age"))
    means = faces.assign(age=table.groupby("face")["age"].mean())
    return replace(ratios(means), labels=Labels.of_means(*labels)), labels


def test_too_few_clusters_leave_welchs_test(faces):
    found = measure(faces.assign(category=faces["category"] % 4), "category")

    welch = stats.ttest_ind(
        *(faces["age"][faces["male"] == one] for one in (0, 1)), equal_var=False
    )
    assert found.table[["t", "df", "p"]].iloc[0].tolist() == pytest.approx(
        [welch.statistic, welch.df, welch.pvalue]
    )
    assert (found.clusters, found.fixed) == ({}, {"category": 4})


def test_the_error_is_the_plain_jackknifes_over_the_coarsest_clusters(faces):
    found = measure(faces, "image", "category")

    assert found.table["se"][0] == pytest.approx(jackknife_se(plain_gap, faces, "category"))
    assert found.table["df"][0] <= 7


def test_uneven_clusters_have_satterthwaites_df_from_their_sizes():
    sizes = np.array([40, 20, 10, 4, 4, 2])
    table = pd.DataFrame({"category": np.arange(6).repeat(sizes), "male": np.arange(80) % 2 > 0})

    found = measure(table.assign(age=table["category"] * table["male"] * 1.0), "category")

    assert found.table["df"][0] == pytest.approx(sizes.sum() ** 2 / (sizes**2).sum() * 5 / 6)


def test_a_group_with_too_few_categories_still_allows_for_photographs(faces):
    groups = (faces["category"] >= 6).to_numpy(np.int64)

    found = gaps.of_means(ratios(faces, "category", "image"), faces["male"].to_numpy(), groups, 2)

    for group, row in found.table.iterrows():
        alone = measure(faces[groups == group], "category", "image").table
        assert row.tolist() == pytest.approx(alone.iloc[0].tolist())
    assert found.fixed == {"category": 2}
    assert found.table["se"][1] > measure(faces[groups == 1]).table["se"][0]


def test_women_from_one_cluster_are_not_generalised_from(faces):
    found = measure(
        faces.assign(category=np.where(faces["male"], faces["category"], 8)), "category"
    )

    assert (found.clusters, list(found.fixed)) == ({}, ["category"])


def test_coders_add_the_variance_of_their_own_gaps(faces):
    means, labels = crossed_labels(faces)
    male = faces["male"].to_numpy()

    headline = gaps.of_means(means, male).table["se"][0]
    within = gaps.within_strata(means, male, np.zeros(400, int)).estimate.se
    with_effects = gaps.within_coders(means, male, labels).estimate.se

    expected = np.hypot(measure(faces).table["se"][0], stats.sem(range(6)))
    assert [headline, within, with_effects] == pytest.approx([expected] * 3, rel=0.02)


def test_a_repeated_label_is_deleted_with_its_copy():
    rows, coders, values = np.array([0, 0, 1]), np.array([0, 1, 1]), np.array([2.0, 5, 3])

    once = Labels.of_means(rows, coders, values)
    twice = Labels.of_means(*(np.tile(column, 2) for column in (rows, coders, values)))

    for name, column in vars(once).items():
        assert getattr(twice, name) == pytest.approx(column)


def test_the_gap_within_categories_has_the_plain_jackknifes_error(faces):
    male, category = faces["male"].to_numpy(), faces["category"].to_numpy()

    found = gaps.within_strata(ratios(faces, "category"), male, category).estimate

    assert found.estimate == pytest.approx(gap_within(faces))
    assert found.se == pytest.approx(jackknife_se(gap_within, faces, "category"))
    assert gaps.within_strata(ratios(faces), male, male.astype(int)) is None


@pytest.mark.parametrize("counts", [(56, 70, 48, 80), (1, 10, 0, 40), (5, 5, 0, 3), (0, 9, 0, 9)])
def test_independent_shares_have_newcombes_interval_and_its_p(counts):
    men, of_men, women, of_women = counts
    young = np.concatenate([np.arange(of_men) < men, np.arange(of_women) < women])
    male = np.arange(len(young)) < of_men

    row = gaps.of_shares(Ratios.of_means(young, np.arange(len(young)), {}), male).table.iloc[0]

    def newcombe(alpha):
        return confint_proportions_2indep(*counts, method="newcomb", alpha=alpha)

    assert (row["low"], row["high"]) == pytest.approx(newcombe(0.05))
    assert newcombe(row["p"])[0] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("young", [[1, 1, 1, 0, 0, 0], [1, 1, 0, 1, 0, 0]])
def test_photographs_that_repeat_a_persons_label_add_no_certainty(young):
    people = pd.DataFrame({"person": range(6), "male": np.arange(6) > 2, "young": young})
    photographs = people.loc[people.index.repeat(25)]

    once, repeated = (
        gaps.of_shares(ratios(table, "person", value="young"), table["male"].to_numpy()).table
        for table in (people, photographs)
    )

    assert repeated["p"][0] >= once["p"][0] - 1e-9
    assert -1 <= repeated["low"][0] <= once["low"][0] + 1e-9
