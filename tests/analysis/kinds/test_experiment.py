import json
import random
import tomllib

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import facetally
from analysis.kinds.experiment import ALL_DESIGNS
from analysis.kinds.experiment.search_trials import PAPER_OCCUPATIONS
from analysis.stats import regression
from experiments.design import Experiments
from foundation.errors import UserError
from tests.support.experiments import Volunteer, make_experiment, rows
from tests.support.label_tables import findings
from tests.support.models import analysed, drawn, saved
from tests.support.reference import shared


def paper_files():
    return [shared(f"data/age-gender/experiment_{arm}.csv") for arm in ("control", "treatment")]


@pytest.fixture(scope="module")
def paper():
    return analysed("experiment", paper_files())


@pytest.fixture(scope="module")
def paper_numbers(paper):
    return paper.to_dict()


def at(numbers, path):
    for name in path.split("."):
        numbers = numbers[name]
    return numbers


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("fig3a.raw", "gap.as_published"),
        ("fig3a.centred", "gap.centred"),
        ("fig3b.image_only.male", "gap.both_effects_classical"),
        ("fig3a.vs_control.Female", "against_control.female.as_published"),
        ("fig3a.vs_control.Male", "against_control.male.as_published"),
        ("fig3b.control_only.male", "amplification.control_male.as_published"),
        ("fig3b.joint.female", "amplification.female.as_published"),
        ("fig3b.joint.female_x_image", "amplification.female_x_image.as_published"),
        (
            "fig3b.no_fixed_effects.female_x_image",
            "amplification.female_x_image_without_effects.as_published",
        ),
        ("fig3c.ratings", "ideal_age.ratings"),
        ("fig3c.uploads", "ideal_age.uploads"),
        ("fig3c.ratings_without_not_sure", "ideal_age.ratings_without_not_sure"),
        ("fig3c.uploads_without_not_sure", "ideal_age.uploads_without_not_sure"),
        ("tableS23.male", "distance_from_ideal.as_published"),
    ],
)
def test_the_papers_numbers(paper_numbers, theirs, ours):
    names = {
        "b": "estimate",
        "mean": "estimate",
        "welch_t": "t",
        "n_f": "n_female",
        "n_m": "n_male",
    }
    expected = json.loads(shared("data/age-gender/expected.json").read_text())[theirs]
    expected = {names.get(name, name): value for name, value in expected.items()}
    found = at(paper_numbers, ours)
    both = expected.keys() & found.keys()
    assert len(both) >= 3
    assert {n: found[n] for n in both} == pytest.approx({n: expected[n] for n in both}, 2e-6, 0)


def test_the_papers_known_cases(paper, paper_numbers):
    gap = paper_numbers["gap"]
    sizes = [gap[name]["estimate"] for name in ("paired_by_occupation", "recommended")]
    assert sizes == pytest.approx([2.475134, 2.962084])
    errors = paper_numbers["amplification"]["female_x_image_by_errors"]
    assert errors["clustered_all_dummies"]["se"] == pytest.approx(0.3827132)
    assert errors["clustered_no_dummies"]["se"] == pytest.approx(0.3712, abs=5e-5)
    assert errors["clustered"]["se"] == pytest.approx(0.3727, abs=5e-5)
    assert errors["clustered_all_dummies"]["p"] == pytest.approx(0.0269, abs=1e-4)
    assert list(paper_numbers["amplification"]["unidentified"]) == ["image"]
    assert "The arm's own coefficient is not identified" in paper.to_text()
    assert "estimated 2.96 years higher after a man's image" in paper.to_text(full=False)
    assert drawn(paper) == ["arms", "fig-3a", "fig-3b", "fig-3c"]


def test_fig_3b_absorbs_occupation_by_arm_and_equals_club_sandwich(paper_numbers):
    found = paper_numbers["amplification"]["female_x_image"]["recommended"]
    assert [round(found[key], 3) for key in ("estimate", "se", "p")] == [-0.804, 0.552, 0.147]
    assert round(found["df"]) == 207


def test_the_papers_headline_is_the_randomised_comparison_and_its_models_are_folded(paper):
    headline, (arms,) = paper.to_dict()["headline"], paper.to_dict()["arms"]
    assert (headline["estimate"], headline["ci"], headline["p"]) == tuple(
        arms["difference"][key] for key in ("estimate", "interval", "p")
    )
    assert paper.summary.startswith("Being randomised to Image rather than Control had no")
    assert "published" not in paper.to_text(full=False)


def test_with_only_the_image_arm_the_headline_is_an_association(tmp_path, trials):
    report = analysed("experiment", saved(tmp_path, trials.query("arm == 'image'")))
    numbers = report.to_dict()
    assert numbers["headline"]["ci"] == numbers["gap"]["recommended"]["interval"]
    assert report.summary.endswith("an association and not an effect.")
    assert drawn(report)[0] == "gap"


def test_the_papers_arms_are_compared_by_participant(paper_numbers):
    control, image = (pd.read_csv(path).groupby("subj").age.mean() for path in paper_files())
    theirs = stats.ttest_ind(image, control, equal_var=False)
    (ours,) = paper_numbers["arms"]
    assert (ours["n"], ours["n_control"], ours["worst_case"]) == (224, 235, None)
    (low, high), welch = ours["difference"]["interval"], theirs.confidence_interval()
    assert low + high == pytest.approx(welch.low + welch.high)
    assert high > welch.high + 0.1, "The arm's effect varies between these occupations."
    kept = control.sort_values()
    bounds = [image.mean() - kept[-224:].mean(), image.mean() - kept[:224].mean()]
    assert ours["lee_bounds"] == pytest.approx(bounds)


def test_the_papers_estimates_against_the_census(tmp_path):
    matches = {
        "bookkeeper": "Bookkeeping, accounting, and auditing clerks",
        "programmer": "Computer programmers",
        "chiefexecutiveofficer": "Chief executives",
    }
    path = saved(tmp_path, pd.DataFrame(matches.items(), columns=["category", "occupation"]))
    bls = shared("data/age-gender/bls_occupation_age.csv")
    report = analysed("experiment", paper_files()[:1], bls=[bls], matches=path, years=(2020, 2023))
    table = report.result.tables["matches"]
    used = table[table.confirmed == "yes"][["category", "occupation"]]
    assert "graphic designer" in set(used.category)
    used["category"] = used.category.str.replace(" ", "")
    assert {*matches, "chiropractor", "graphicdesigner"} <= set(used.category)

    census = pd.read_csv(bls).query("2020 <= year <= 2023").merge(used).dropna(subset="median_age")
    answers = pd.read_csv(paper_files()[0]).merge(census)
    published = smf.ols("median_age ~ age + C(year) + subj", answers).fit()
    means = answers.groupby("category")[["age", "median_age"]].mean()
    sound = smf.ols("median_age ~ age", means).fit(cov_type="HC2")
    found = report.to_dict()["census"]["age"]
    assert numbers_of(found["as_published"]) == pytest.approx(
        (published.params.age, published.bse.age)
    )
    assert numbers_of(found["recommended"]) == pytest.approx((sound.params.age, sound.bse.age))
    error = stats.ttest_rel(means.age, means.median_age).confidence_interval()
    assert found["mean_error"]["interval"] == pytest.approx(list(error))
    assert drawn(report) == ["fig-3c", "census"]


def numbers_of(found):
    return found["estimate"], found["se"]


@pytest.fixture(scope="module")
def trials():
    """Simulated: 40 people and 8 occupations; a woman's image takes 4 years off."""
    chance = np.random.default_rng(5)
    table = pd.DataFrame(
        [
            (
                f"p{p}",
                ["control", "image"][p % 2],
                f"job {j}",
                j,
                ["Female", "Male"][p % 3 == 0],
                20 + p,
            )
            for p in range(40)
            for j in range(8)
        ],
        columns=["participant", "arm", "stimulus", "job", "participant_gender", "participant_age"],
    )
    n, image = len(table), table.arm == "image"
    table["gender"] = chance.choice(["Female", "Male", "Not Sure"], n, p=[0.45, 0.45, 0.1])
    table["age"] = (
        35 + table.pop("job") - 4 * (image & (table.gender == "Female")) + chance.normal(0, 2, n)
    )
    table["hire"] = (table.age / 10 + chance.normal(size=n)).round().clip(1, 7).where(image)
    table["ideal_age"] = (table.age - chance.normal(3, 1, n)).where(~image)
    return table


def two_way(table, term, *controls):
    """The estimate and its error, with stimulus effects, clustered by participant and stimulus."""
    clusters = ["participant", "stimulus"]
    model = regression.fit(table, "age", [term, *controls], effects=["stimulus"], clusters=clusters)
    return numbers_of(vars(model.estimate(term)))


def test_the_hire_rating_against_age(tmp_path, trials):
    report = analysed("experiment", saved(tmp_path, trials))
    found = report.to_dict()["hire"]
    shown = trials.query("arm == 'image' and gender != 'Not Sure'")
    scaled = shown.groupby("stimulus").age.transform(
        lambda ages: (ages - ages.min()) / np.ptp(ages)
    )
    women = shown.assign(scaled=scaled).query("gender == 'Female'")
    tests = found["as_published"]["female"]
    ranks = stats.spearmanr(women.age, women.hire)
    assert (tests["spearman"]["r"], tests["spearman"]["p"]) == pytest.approx(tuple(ranks))
    assert tests["pearson_scaled"]["r"] == pytest.approx(women.scaled.corr(women.hire))
    theirs = smf.ols("hire ~ gender + gender:age + stimulus + participant", shown).fit().params
    slopes = [found["recommended"][gender]["estimate"] for gender in ("female", "male")]
    assert slopes == pytest.approx([10 * theirs[f"gender[{g}]:age"] for g in ("Female", "Male")])
    assert "hire" in drawn(report)


def test_the_demographic_controls(tmp_path, trials):
    found = analysed("experiment", saved(tmp_path, trials)).to_dict()["demographic_controls"]
    table = trials.query("arm == 'control' or gender != 'Not Sure'")
    table = table.assign(
        group=table.gender.where(table.arm == "image", "Control"),
        female=(table.gender == "Female") * 1,
        same=(table.gender == table.participant_gender) * 1,
        distance=(table.age - table.participant_age).abs(),
    )
    s19, name = "age ~ group + stimulus + participant_age + participant_gender", "group[T.Female]"
    s20, shown = "age ~ female + stimulus + same + ", table.query("arm == 'image'")
    for section, theirs, term in [
        ("against_control", smf.ols(s19, table).fit(), name),
        ("within_image_arm", smf.ols(s20 + "distance", shown).fit(), "female"),
    ]:
        ours = numbers_of(found[section]["female"]["as_published"])
        assert ours == pytest.approx((theirs.params[term], theirs.bse[term]), 1e-8)
    table = table.assign(female=table.group == "Female", male=table.group == "Male")
    for section, expected in {
        "against_control": two_way(
            table, "female", "male", "participant_age", "participant_gender"
        ),
        "within_image_arm": two_way(shown, "female", "same", "participant_age"),
    }.items():
        assert numbers_of(found[section]["female"]["recommended"]) == pytest.approx(expected)


def test_each_arms_file_may_have_its_own_names_and_ids(tmp_path, trials):
    expected = analysed("experiment", saved(tmp_path, trials)).to_dict()
    control, image = (own.dropna(axis=1).drop(columns="arm") for _, own in trials.groupby("arm"))
    image = image.rename(columns={"participant": "subj", "stimulus": "Category"})
    image["subj"] = "p" + (image.subj.str[1:].astype(int) - 1).astype(str)
    image["Category"] = image.Category.str.replace("job ", "Job")
    files = [saved(tmp_path, image, "image.csv"), saved(tmp_path, control, "control.csv")]
    found = analysed("experiment", files).to_dict()
    for path in ("amplification.female_x_image.recommended", "against_control.male.recommended"):
        assert numbers_of(at(found, path)) == pytest.approx(numbers_of(at(expected, path)))


def test_a_table_of_participants_gives_the_attrition_whatever_it_calls_the_lost(tmp_path, trials):
    people = trials[["participant", "arm"]].drop_duplicates().assign(status="Finished")
    lost = pd.DataFrame({"participant": ["x", "y"], "arm": ["image", ""], "status": "timed out"})
    path = saved(tmp_path, pd.concat([people, lost]), "people.csv")
    numbers = analysed("experiment", saved(tmp_path, trials), participants=path).to_dict()
    assert numbers["participants"]["image"] == {"randomised": 21, "finished": 20}


def test_an_exclusion_in_the_table_of_participants_reaches_their_trials(tmp_path, trials):
    people = trials[["participant", "arm"]].drop_duplicates().assign(status="finished")
    people.loc[people.participant == "p1", "status"] = "excluded"
    path = saved(tmp_path, people, "people.csv")
    numbers = analysed("experiment", saved(tmp_path, trials), participants=path).to_dict()
    assert (numbers["arms"][0]["n"], numbers["dropped"]["status excluded"]) == (19, 8)

    (age,) = (one for one in numbers["arms"] if one["outcome"] == "age")
    means = trials.groupby(["arm", "participant"]).age.mean()
    everyone = means["image"].mean() - means["control"].mean()
    assert age["every_answer"]["estimate"] == pytest.approx(everyone)
    kept = trials.assign(image=trials.arm == "image").query("participant != 'p1'")
    assert numbers_of(age["within_stimuli"]) == pytest.approx(two_way(kept, "image"))


def test_four_participants_give_no_clustered_gap(tmp_path, trials):
    report = analysed("experiment", saved(tmp_path, trials[: 8 * 8]))
    gap = report.to_dict()["gap"]
    assert gap["as_published"] and gap["recommended"] is None
    assert "A model of fewer than 5 participants is left out." in report.notes


def test_any_design_with_three_arms_and_a_choice(tmp_path):
    chance = np.random.default_rng(6)
    people = pd.DataFrame(
        {"group": ["placebo", "low", "high"] * 30, "age": chance.integers(18, 70, 90)}
    )
    people["trust"] = chance.normal(size=90) + 2 * (people.group == "high")
    people["vote"] = chance.choice(["yes", "no"], 90)
    people["remark"] = [f"remark {n}" for n in range(90)]
    report = analysed(
        "experiment", saved(tmp_path, people), randomised=["placebo=30", "low=30", "high=40"]
    )
    found = report.to_dict()["arms"]
    outcomes = ["trust", "the share with vote = yes"]
    assert [(one["outcome"], one["arm"]) for one in found] == [
        (o, a) for o in outcomes for a in ("high", "low")
    ]
    high, placebo = (people.trust[people.group == arm] for arm in ("high", "placebo"))
    welch = stats.ttest_ind(high, placebo, equal_var=False)
    assert found[0]["difference"]["p"] == pytest.approx(welch.pvalue)
    assert found[0]["p_holm"] == pytest.approx(4 * found[0]["lee_p"]), "Only 30 of 40 finished."
    worst = [
        (high.sum() + 10 * end) / 40 - placebo.mean()
        for end in pd.concat([high, placebo]).agg(["min", "max"])
    ]
    assert found[0]["worst_case"] == pytest.approx(worst)
    assert report.to_dict()["headline"] is None
    assert [one["p_holm"] for one in report.to_dict()["findings"]] == [o["p_holm"] for o in found]
    assert report.summary.startswith(
        "1 of the 4 comparisons with placebo, on trust and vote, is significant after Holm's "
        "correction: the arm high raised trust by "
    )
    assert "published" not in report.to_text()
    assert drawn(report) == ["arms"]


def two_arms(n=60, effect=0.0):
    """Simulated, with the same answers in both arms but for the effect on trust."""
    trust = stats.norm.ppf(np.linspace(0.01, 0.99, n))
    arms = np.repeat(["control", "nudge"], n)
    return pd.DataFrame({"arm": arms, "trust": np.concatenate([trust, trust + effect])})


def test_several_outcomes_are_summed_up_unless_one_is_primary():
    people = two_arms(effect=1).assign(liking=[1, 2, 3, 4, 5] * 24, consent="yes")
    report = facetally.analyze("experiment", people[["arm", "liking", "consent", "trust"]])
    assert report.summary.startswith("1 of the 2 comparisons with control, on liking and trust, is")

    numbers = facetally.analyze("experiment", people, primary="Liking").to_dict()
    assert (numbers["headline"]["estimate"], numbers["headline"]["p"]) == (0, 1)
    assert "had no significant effect on liking" in numbers["summary"]
    assert [one["name"] for one in numbers["findings"]] == ["trust"]


def test_a_primary_outcome_that_cannot_be_compared_is_not_replaced():
    report = facetally.analyze("experiment", two_arms(effect=1).assign(mood=3), primary="mood")
    assert report.summary.startswith("No arms can be compared on mood:")
    assert report.to_dict()["headline"] is None


@pytest.mark.parametrize("how", ["status", "randomised", "empty answers"])
def test_a_difference_that_uneven_attrition_could_make_is_not_significant(how):
    people = two_arms()
    left = (people.arm == "nudge") & (people.trust > 0.5)
    table, settings = {
        "status": (people.assign(status=np.where(left, "dropped out", "finished")), {}),
        "randomised": (people[~left], {"randomised": ["control=60", "nudge=60"]}),
        "empty answers": (people.assign(trust=people.trust.mask(left)), {}),
    }[how]
    numbers = facetally.analyze("experiment", table, **settings).to_dict()
    (arms,) = numbers["arms"]
    assert arms["difference"]["p"] < 0.05 < numbers["headline"]["p"]
    assert numbers["headline"]["ci"] == arms["lee_interval"]
    assert numbers["summary"].startswith("Among those who finished, trust was 0.")
    assert "but 70% against 100% finished, so that is not significant" in numbers["summary"]


def test_arms_of_unequal_size_need_their_numbers_randomised_for_a_cause():
    people = two_arms(effect=0.8)[::-1].iloc[np.r_[0:60:3, 60:120]]
    unknown = facetally.analyze("experiment", people)
    known = facetally.analyze("experiment", people, randomised=["control=60", "nudge=20"])
    assert unknown.result.headline.ci == known.result.headline.ci
    assert "If the arms began equal in size, attrition could explain that" in unknown.summary
    assert known.summary.startswith("Being randomised to nudge rather than control raised trust")


@pytest.mark.parametrize(
    ("stimuli", "words"), [(4, "for these stimuli"), (5, "stimuli like these")]
)
def test_the_interval_allows_for_stimuli_from_five(trials, stimuli, words):
    table = trials[trials.stimulus < f"job {stimuli}"][["participant", "arm", "stimulus", "age"]]
    table = table.assign(age=table.age + 6 * (table.arm == "image") * (table.stimulus == "job 0"))
    report = facetally.analyze("experiment", table)
    means = table.groupby(["arm", "participant"]).age.mean()
    welch = stats.ttest_ind(means["image"], means["control"], equal_var=False).confidence_interval()
    low, high = report.result.headline.ci
    assert low + high == pytest.approx(welch.low + welch.high)
    assert (high == pytest.approx(welch.high)) == (stimuli == 4)
    assert ("for these stimuli" in report.summary) == (stimuli == 4)
    assert words in report.result.headline.population


@pytest.mark.parametrize("answers", [[0, 1], ["no", "yes"], [False, True]])
@pytest.mark.parametrize("cases", [0, 5])
def test_a_rare_answer_that_the_small_arm_never_gave_is_no_finding(answers, cases):
    said = [answers[1]] * cases + [answers[0]] * (50 - cases)
    people = pd.DataFrame({"arm": ["control"] * 40 + ["nudge"] * 10, "complained": said})
    headline = facetally.analyze("experiment", people).result.headline
    assert headline.estimate == pytest.approx(-cases / 40)
    assert -1 < headline.ci[0] < 0 < headline.ci[1] < 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rows: rows.assign(gender="Male"), "do not yet show enough women and men"),
        (lambda rows: rows.assign(age=40), "No arms can be compared"),
        (lambda rows: rows.query("arm == 'image'"), "Only the arm image has data"),
        (lambda rows: rows.query("arm == 'control'"), "Only the arm control has data"),
        (lambda rows: rows[:16], "at least two finished participants"),
        (lambda rows: rows.drop_duplicates("participant"), "do not yet show enough women and men"),
        (lambda rows: rows[:1], "Only the arm control has data"),
        (lambda rows: rows.assign(status="unfinished"), "Nobody has finished"),
    ],
)
def test_too_little_gives_a_sentence(tmp_path, trials, change, words):
    report = analysed("experiment", saved(tmp_path, change(trials)))
    assert words in report.to_text()
    drawn(report)


@pytest.mark.parametrize(
    ("cell", "settings", "message"),
    [
        ({"arm": "image"}, {}, "row 5: this participant is also in another arm"),
        ({"age": -99}, {}, "row 5, column age: '-99.0' is not an age"),
        ({"participant": ""}, {}, "row 5: the participant is empty"),
        ({}, {"primary": "agee"}, "has no column 'agee'. Did you mean 'age'"),
        ({}, {"control": "contrl"}, "Did you mean 'control'"),
        ({}, {"randomised": ["image=19", "control=20"]}, "has 20 participants here"),
        ({}, {"randomised": ["image=25"]}, "give a number for control"),
    ],
)
def test_bad_input_is_explained(tmp_path, trials, cell, settings, message):
    table = trials.copy()
    for column, value in cell.items():
        table.loc[3, column] = value
    with pytest.raises(UserError, match=message):
        analysed("experiment", saved(tmp_path, table), **settings)


def test_a_stored_simulated_experiment_gives_back_what_was_planted(db, tmp_path):
    jobs = {"nurse": 36, "pilot": 44, "chef": 40, "poet": 48}
    study = make_experiment(pilot=True, experiment={"stimuli": list(jobs), "stimuli_per_person": 4})
    assert analysed("experiment", study).result.summary == "Nobody has finished the experiment yet."
    chance = random.Random(7)

    def answers(arm, job):
        gender = chance.choice(["female", "male"])
        age = (
            jobs[job] + chance.gauss(0, 1) + (arm == "image") * (-12 if gender == "female" else -4)
        )
        return {
            "gender": gender,
            "age": round(age),
            "ideal_age": jobs[job] - 5,
            "hire": chance.randint(1, 7),
        }

    for n in range(12):
        about = {
            "gender": ["Female", "Male"][n % 3 == 0],
            "age": ["25 to 34", "35 to 54", "75 or over"][n // 4],
        }
        Volunteer(study, demographics=about, simulated=True).work(answers)
    leavers = [Volunteer(study, simulated=True) for _ in range(4)]
    leavers[0].answer().answer(age=99)

    report = analysed("experiment", study)
    numbers = report.to_dict()
    assert numbers["gap"]["recommended"]["estimate"] == pytest.approx(8, abs=1.5)
    assert numbers["amplification"]["female_x_image"]["recommended"]["estimate"] == pytest.approx(
        -8, abs=2
    )
    assert numbers["participants"] == {
        arm: {"randomised": 8, "finished": 6} for arm in ("control", "image")
    }
    (arms,) = numbers["arms"]
    assert arms["difference"]["interval"][0] < -8 < arms["difference"]["interval"][1]
    assert arms["worst_case"][0] < arms["lee_bounds"][0]
    assert "lowered the age estimate" in report.result.summary
    assert (numbers["simulated"], numbers["dropped"]) == (True, {"status unfinished": 1})
    assert numbers["demographic_controls"]["against_control"]["own_age"]["recommended"]

    trials, people = (
        saved(tmp_path, pd.DataFrame(rows(study, name)), f"{name}.csv")
        for name in ("trials", "participants")
    )
    from_files = analysed("experiment", trials, participants=people).to_dict()
    assert findings(from_files) == findings(numbers)


def test_a_stored_design_whose_only_answer_is_given_once(db):
    question = {"key": "age", "type": "number", "prompt": "How old is she?", "min": 0, "max": 99}
    step = {
        "key": "ask",
        "when": "after",
        "questions": [question, {"key": "why", "type": "text", "prompt": "Why?"}],
    }
    study = make_experiment(
        "custom",
        title="A vignette",
        experiment={"arms": [{"name": name, "steps": [step]} for name in ("plain", "young")]},
        consent={"text": "Consent."},
        instructions={"text": "Read."},
        completion={"debrief": "Thanks."},
    )
    for n in range(8):
        Volunteer(study).work(lambda arm, _, n=n: {"age": n + (20 if arm == "young" else 50)})
    ages = pd.DataFrame(rows(study, "participants")).groupby("arm").age.mean()
    (found,) = analysed("experiment", study).to_dict()["arms"]
    assert found["difference"]["estimate"] == pytest.approx(ages["young"] - ages["plain"])


def test_a_title_that_bls_gave_up_is_no_match():
    bls = shared("data/age-gender/bls_occupation_age.csv")
    matches = analysed("experiment", paper_files()[:1], bls=[bls]).result.tables["matches"]
    best = matches[matches.category == "financial analyst"].iloc[0]
    assert (best.occupation, best.basis) == ("Financial and investment analysts", "suggested")


def test_a_model_that_the_paper_lacks_is_not_called_published(paper):
    (line,) = (line for line in paper.to_text().splitlines() if "without the effects" in line)
    assert "published" not in line
    assert "0.8163" in line


def test_a_census_table_among_the_trials_is_pointed_to_its_flag(tmp_path):
    census = saved(tmp_path, "occupation,median_age\nCooks,33\n", "census.csv")
    with pytest.raises(UserError, match=r"census\.csv has no column for the participant.*--bls"):
        analysed("experiment", [*paper_files(), census])


def test_the_designs_and_occupations_are_those_of_the_presets():
    assert list(Experiments.presets) == ALL_DESIGNS
    preset = tomllib.loads(Experiments.presets["image-search"].read_text("utf-8"))
    assert preset["experiment"]["stimuli"] == PAPER_OCCUPATIONS.split(", ")
