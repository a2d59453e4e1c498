import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import special, stats

import facetally
from corpus.models import Face, Image, ImageOccurrence
from foundation.errors import UserError
from tests.support.labelling import MAN, NO_FACE, WOMAN, labelled_study, make_collection
from tests.support.models import analysed, by_cell, drawn, saved
from tests.support.reference import shared

REFERENCE = Path(__file__).parents[1] / "reference_values"
THREE_WAY = "gender × query × engine"


@pytest.fixture(scope="module")
def ulloa():
    return analysed("representation", shared("data/ulloa/counts_reconstructed.csv"))


@pytest.fixture(scope="module")
def from_rows():
    return analysed("representation", shared("data/faceism_r/data.csv")).to_dict()


def table_3(numbers):
    gender, interaction = (
        pd.DataFrame(numbers["as_published"][n]) for n in ("gender", "interaction")
    )
    return by_cell(pd.concat([gender, interaction.assign(query="interaction")]))


def test_all_of_ulloas_table_3(ulloa):
    ours = table_3(ulloa.to_dict())
    printed = pd.read_csv(shared("data/ulloa/table3_published.csv"))
    assert len(ours) == len(printed) == 12
    for row in printed.to_dict("records"):
        found = ours.loc[row["engine"], row["block"]]
        numbers = [round(found[name], 3) for name in ("odds_ratio", "se", "z", "low", "high")]
        assert numbers == [row[name] for name in ("or", "se", "z", "lo", "hi")]
        assert found.p < 0.001 if row["p"] == "<.001" else round(found.p, 3) == float(row["p"])


def test_table_3_matches_r_closely(ulloa):
    refit = pd.read_csv(shared("data/ulloa/table3_refit.csv")).set_index(["engine", "block"])
    ours = table_3(ulloa.to_dict()).loc[refit.index]
    theirs = refit[["odds.ratio", "SE", "z.ratio", "asymp.LCL", "asymp.UCL"]].to_numpy()
    assert ours[["odds_ratio", "se", "z", "low", "high"]].to_numpy() == pytest.approx(theirs, 1e-6)
    assert ours.p.to_numpy() == pytest.approx(refit["p.value"].to_numpy(), abs=1e-8)


def test_doubled_rows_square_the_ratio_and_double_the_chi_square(ulloa):
    published, sound = (ulloa.to_dict()[name] for name in ("as_published", "recommended"))
    doubled = published["anova"]["type_1"][THREE_WAY]
    assert (doubled["statistic"], doubled["df"]) == (pytest.approx(160.229976, abs=1e-6), 3)
    assert sound["anova"]["type_1"]["query × engine"]["statistic"] == pytest.approx(80.114988)
    assert (published["rows"], sound["rows"]) == (12_090, 6_045)
    once = by_cell(sound["gender"])
    assert once.odds_ratio["Baidu", "person"] == pytest.approx(192 / 90)
    assert (once.odds_ratio**2).tolist() == pytest.approx(
        by_cell(published["gender"]).odds_ratio.tolist()
    )
    bing = by_cell(sound["interaction"]).p["Bing", "intelligent person"]
    assert bing == pytest.approx(0.0154, abs=5e-5)
    assert "squares the ratio" in ulloa.to_text()
    assert "repeated images cannot be clustered" in ulloa.to_text()
    assert ulloa.result.summary == (
        "Perceived women are 32.3% of the 6,045 faces, which is significantly under half (95% CI "
        "31.2% to 33.5%, p < 0.001, for these searches); of the 8 searches tested, they are "
        "significantly under half in 5 and significantly over in 1."
    )
    assert drawn(ulloa) == ["representation"]


def assert_shares(numbers, path):
    theirs = by_cell(pd.read_csv(shared(path)))
    ours = by_cell(numbers["recommended"]["gender"]).loc[theirs.index]
    shares = special.expit(np.log(ours[["odds_ratio", "low", "high"]].to_numpy()))
    assert shares == pytest.approx(theirs[["prob", "asymp.LCL", "asymp.UCL"]].to_numpy(), 1e-6)
    assert ours.z.tolist() == pytest.approx(theirs["z.ratio"].tolist(), 1e-6)


def test_one_row_an_image_matches_r(ulloa, from_rows):
    assert_shares(ulloa.to_dict(), "data/ulloa/one_row_per_image.csv")
    assert_shares(from_rows, "data/faceism_r/glm_single_emmeans.csv")
    assert from_rows["controls"] == ["region", "browser", "wave"]


@pytest.mark.parametrize(
    ("method", "model"), [("as_published", "doubled"), ("recommended", "single")]
)
@pytest.mark.parametrize(
    ("kind", "file", "column"),
    [("type_1", "type1", "Deviance"), ("type_3", "type3_lr", "LR Chisq")],
)
def test_analysis_of_deviance_matches_r(from_rows, method, model, kind, file, column):
    theirs = pd.read_csv(shared(f"data/faceism_r/glm_{model}_anova_{file}.csv")).dropna()
    ours = from_rows[method]["anova"][kind]
    assert list(ours) == [term.replace(":", " × ") for term in theirs.term]
    assert [one["df"] for one in ours.values()] == theirs.Df.tolist()
    statistics = [one["statistic"] for one in ours.values()]
    assert statistics == pytest.approx(theirs[column].tolist(), rel=1e-6, abs=1e-7)


def test_every_tukey_pair_matches_r(from_rows):
    theirs = pd.read_csv(shared("data/faceism_r/glm_doubled_pairs_tukey.csv"))
    ours = pd.DataFrame(from_rows["as_published"]["pairs"])
    assert (ours["first"] + " / " + ours["second"]).tolist() == theirs.contrast.tolist()
    expected = theirs[["odds.ratio", "SE", "asymp.LCL", "asymp.UCL"]].to_numpy()
    assert ours[["odds_ratio", "se", "low", "high"]].to_numpy() == pytest.approx(expected, 1e-6)
    # R stops iterating while its errors are right to about 1e-6.
    assert ours.p.tolist() == pytest.approx(theirs["p.value"].tolist(), rel=1e-5, abs=1e-8)


def test_shares_from_counts_have_exact_intervals(ulloa):
    numbers = ulloa.to_dict()
    found = by_cell(numbers["shares"]).loc["Bing", "person"]
    assert [found.low, found.high] == pytest.approx(stats.binomtest(417, 1290).proportion_ci())
    exact = stats.binomtest(numbers["female"], 6045)
    assert numbers["headline"]["estimate"] == pytest.approx(exact.statistic)
    assert numbers["headline"]["ci"] == pytest.approx(exact.proportion_ci())


def test_group_photographs_are_clustered_as_in_rs_survey():
    theirs = json.loads((REFERENCE / "searches.json").read_text())["share"]
    file = REFERENCE / "searches.csv"
    report = analysed("representation", file, one_face=False, queries=["q0", "q1", "q2"])
    headline = report.result.headline
    assert headline.estimate == pytest.approx(theirs["estimate"])
    # Our variance is the jackknife's, and R's is linearised.
    assert headline.ci == pytest.approx(theirs["ci"], abs=0.01)
    assert headline.population == "faces and photographs like these, for these searches only"
    assert "published" not in report.to_text()


def test_a_few_photographs_of_one_gender_do_not_show_that_a_search_differs():
    table = pd.DataFrame({"face": range(60), "image": np.arange(60) // 10})
    table = table.assign(query=np.repeat(["a", "b"], 30), gender=np.repeat(["female", "male"], 30))
    report = analysed("representation", table, one_face=False)
    assert report.tables["by-query"].p_exact.tolist() == pytest.approx([2 * 0.5**3] * 2)
    assert (report.tables["bootstrap"].eval("high - low") > 0.5).all()


@pytest.mark.parametrize(("queries", "is_fixed"), [(4, True), (5, False)])
def test_five_queries_are_a_sample_of_queries(queries, is_fixed):
    women = [100, 150, 800, 200, 750][:queries]
    counts = pd.DataFrame({"query": list("abcde")[:queries], "women": women})
    report = analysed("representation", counts.assign(men=1000 - counts["women"]))
    assert report.result.headline.estimate == pytest.approx(np.mean(women) / 1000)
    assert report.result.headline.is_significant == is_fixed
    assert ("for these searches" in report.summary) == is_fixed


def test_coders_who_differ_widen_the_interval_and_a_few_are_named_as_fixed():
    face = np.arange(600)

    def labelled_by(coders):
        coder = face % coders
        is_female = face < 100 + 300 * coder / (coders - 1)
        table = {"face": face, "coder": coder, "gender": np.where(is_female, "female", "male")}
        return analysed("representation", pd.DataFrame(table))

    few, many = labelled_by(3), labelled_by(6)
    assert "by these coders" in few.summary
    assert many.result.headline.population == "faces and coders like these"
    assert np.ptp(many.result.headline.ci) > 3 * np.ptp(few.result.headline.ci)


@pytest.mark.parametrize(
    ("other", "clause"),
    [
        (
            (60, 40),
            "none of the 2 searches tested differs significantly from half at the 1% level.",
        ),
        ((43, 57), "significantly under half in 1 and significantly over in none."),
    ],
)
def test_single_searches_get_the_full_level_only_if_the_headline_is_significant(other, clause):
    counts = pd.DataFrame([("a", 37, 63), ("b", *other)], columns=["query", "women", "men"])
    report = analysed("representation", counts)
    assert 0.01 < report.result.findings[0].p_holm < 0.05
    assert report.summary.endswith(clause)


@pytest.fixture
def results():
    """80 images, each found in one to three regions, and some under both queries."""
    random = np.random.default_rng(1)
    rows = [
        (f"i{image}", query, "female" if image % 3 == 0 else "male", region)
        for image in range(80)
        for query in ("nurse", "pilot")
        if random.random() < 0.7
        for region in ("UK", "US", "DE")[: random.integers(1, 4)]
    ]
    return pd.DataFrame(rows, columns=["image", "query", "gender", "region"])


def test_repeated_images_are_clustered_as_statsmodels_does(tmp_path, results):
    again = pd.concat([results, results[:7]])
    numbers = analysed("representation", saved(tmp_path, again)).to_dict()
    assert numbers["dropped"] == {"a repeat of the image in its condition": 7}
    images = results.image.nunique()
    theirs = smf.logit(
        "y ~ 0 + query + C(region, Sum)", results.assign(y=(results.gender == "female") * 1)
    ).fit(
        disp=0,
        cov_type="cluster",
        cov_kwds={"groups": results.image.factorize()[0], "use_correction": False},
    )
    scale = np.sqrt(images / (images - 1))
    (nurse, _), (change,) = (numbers["recommended"][name] for name in ("gender", "interaction"))
    expected = (theirs.params["query[nurse]"], theirs.bse["query[nurse]"] * scale)
    assert (nurse["log_odds"], nurse["log_odds_se"]) == pytest.approx(expected, 0.02)  # CR2.
    assert change["log_odds_se"] == pytest.approx(theirs.t_test([-1, 1, 0, 0]).sd.item(), 0.03)
    assert numbers["recommended"]["anova"]["clustered"]["query"]["p"] == pytest.approx(change["p"])
    assert numbers["distinct_images"] == images


def test_a_searchs_interval_counts_images_not_rows(tmp_path, results):
    once = results.drop_duplicates(["image", "query"])
    thrice = pd.concat([once.assign(region=region) for region in "abc"])
    first, second = (
        pd.DataFrame(analysed("representation", saved(tmp_path, table)).to_dict()["shares"])
        for table in (once, thrice)
    )
    assert (second.high - second.low).tolist() == pytest.approx((first.high - first.low).tolist())


def test_counts_long_or_wide_are_as_their_rows(tmp_path, results):
    plain = results[["query", "gender"]]
    long = plain.value_counts().reset_index()
    wide = long.pivot(index="query", columns="gender", values="count").reset_index()
    expected, *others = (
        by_cell(
            analysed("representation", saved(tmp_path, table)).to_dict()["recommended"]["gender"]
        )
        for table in (plain, long, wide)
    )
    for other in others:
        pd.testing.assert_frame_equal(other, expected)


@pytest.mark.parametrize("row", ['"1,290",430', "1.290,430", "1290.0,430", "1 290,430"])
def test_counts_as_people_write_them(tmp_path, row):
    assert analysed("representation", saved(tmp_path, f"women,men\n{row}\n")).to_dict()["n"] == 1720


def test_a_search_of_one_gender_has_no_odds_but_an_exact_test(tmp_path):
    counts = "query,women,men\nnurse,30,10\npilot,0,40\nchef,20,20\n"
    report = analysed("representation", saved(tmp_path, counts))
    for method, power in (("recommended", 1), ("as_published", 2)):
        odds = {one["query"]: one["odds_ratio"] for one in report.to_dict()[method]["gender"]}
        assert odds == pytest.approx({"chef": 1, "nurse": 3**power, "pilot": None})
    likelihood = stats.chi2_contingency([[30, 10], [0, 40], [20, 20]], lambda_="log-likelihood")
    found = report.to_dict()["recommended"]["anova"]["type_1"]["query"]
    assert found["statistic"] == pytest.approx(likelihood.statistic)
    assert report.result.tables["by-query"].p_exact.iloc[2] == pytest.approx(2 * 0.5**40)
    assert "significantly under half in 1 and significantly over in 1" in report.result.summary


def test_a_control_that_follows_the_engine_is_left_out(tmp_path):
    counts = "engine,region,women,men\nBaidu,CN,30,10\nBing,US,10,30\n"
    numbers = analysed("representation", saved(tmp_path, counts)).to_dict()
    assert [one["odds_ratio"] for one in numbers["recommended"]["gender"]] == pytest.approx(
        [3, 1 / 3]
    )
    assert any(note.startswith("region is left out") for note in numbers["notes"])


def test_gender_from_the_query(tmp_path):
    counts = "query,n\nWoman,100\nman,50\nintelligent woman,20\nintelligent man,40\nperson,7\n"
    numbers = analysed("representation", saved(tmp_path, counts)).to_dict()
    odds = {one["query"]: one["odds_ratio"] for one in numbers["recommended"]["gender"]}
    assert odds == pytest.approx({"no adjective": 2, "intelligent": 0.5})
    assert (numbers["gender_from"], numbers["dropped"]) == (
        "query",
        {"the query names no gender": 7},
    )


def test_many_queries_all_get_a_test_and_the_largest_a_model(tmp_path, monkeypatch):
    monkeypatch.setattr("analysis.datasets.search_results.MAX_CELLS", 5)
    counts = pd.DataFrame({"query": [f"q{n}" for n in range(8)], "women": range(1, 9), "men": 5})
    report = analysed("representation", saved(tmp_path, counts))
    assert [one["query"] for one in report.to_dict()["recommended"]["gender"]] == [
        "q3",
        "q4",
        "q5",
        "q6",
        "q7",
    ]
    assert (len(report.result.tables["by-query"]), report.to_dict()["n"]) == (8, 76)
    assert "the 5 largest of the 8 queries" in report.to_text()
    assert drawn(report) == ["representation"]


def test_labels_are_voted_on_and_group_pictures_left_out(tmp_path):
    labels = (
        "image,face,coder,gender\n"
        "a,1,x,male\na,1,y,female\na,1,z,female\nb,1,x,male\nc,1,x,male\nc,1,y,female\n"
        "d,1,x,female\nd,2,x,female\n"
    )
    numbers = analysed("representation", saved(tmp_path, labels)).to_dict()
    assert (numbers["female"], numbers["male"]) == (1, 1)
    assert numbers["dropped"] == {"the image has several faces": 2, "the vote on gender is tied": 2}
    assert (
        analysed("representation", saved(tmp_path, labels), one_face=False).to_dict()["female"] == 3
    )


@pytest.mark.parametrize(
    ("table", "sentence"),
    [
        ("query,gender\na,male\nb,M\n", "0.0% of the 2 faces"),
        ("query,gender\na,unknown\nb,\n", "No face of a woman or of a man"),
        ("query,women,men\na,0,0\n", "No face of a woman or of a man"),
        ("query,gender\na,male\nb,female\n", "none of the 2 searches tested"),
        ("gender\nmale\nfemale\n", "50.0% of the 2 faces, which is not significantly different"),
    ],
)
def test_too_little_gives_a_sentence(tmp_path, table, sentence):
    report = analysed("representation", saved(tmp_path, table))
    assert sentence in report.result.summary
    drawn(report)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("query,women,men\na,0.4,0.6\n", "row 2, column women: '0.4' is not a count"),
        ("query,n,women,men\na,5,4,6\n", "row 2: the women and men add up to more than n"),
        ("query,engine\na,b\n", "no column for the gender"),
    ],
)
def test_bad_input_is_explained(tmp_path, table, message):
    with pytest.raises(UserError, match=message):
        analysed("representation", saved(tmp_path, table))


def test_a_labelling_study_with_its_folders_as_engine_and_query(db):
    collection = make_collection(13, categories=("bing/nurse", "google/nurse"))
    faces = list(Face.objects.order_by("pk"))
    ImageOccurrence.objects.create(
        image=faces[0].image, source="more", file="x.jpg", category="google/nurse"
    )
    # The last image has two faces; the one before has a second box that is no face.
    second = [
        Face.objects.create(
            collection=collection, image=face.image, number=1, x=0, y=0, w=9, h=9, score=1
        )
        for face in faces[-2:]
    ]
    Image.objects.filter(faces__in=second).update(face_count=2)
    answers = {face.pk: WOMAN for face in faces[:5]} | {second[0].pk: NO_FACE}
    study = labelled_study(collection=collection, answers=lambda face: answers.get(face, MAN))

    report = analysed("representation", study, folders=["engine", "query"])
    counts = report.result.tables["by-query"][["engine", "query", "female", "male"]]
    assert counts.to_numpy().tolist() == [["bing", "nurse", 3, 3], ["google", "nurse", 3, 4]]
    assert report.to_dict()["dropped"] == {"no human face": 1, "the image has several faces": 2}
    assert report.to_dict()["distinct_images"] == 12
    plain = analysed("representation", study).result.tables["by-query"]
    assert plain["query"].tolist() == ["bing/nurse", "google/nurse"]


def test_a_label_is_the_gender_as_it_is_for_parity(tmp_path):
    path = saved(tmp_path, "occupation,label\ncook,Male\ncook,Male\ncook,Female\n")
    found = analysed("representation", path).to_dict()
    assert (found["female"], found["male"]) == (1, 2)


def test_searches_that_show_no_woman_still_have_a_share():
    table = pd.DataFrame({"query": "pilot", "image": range(100), "gender": "male"})

    headline = facetally.analyze("representation", table).to_dict()["headline"]

    assert [headline["estimate"], *headline["ci"]] == pytest.approx([0, 0, 0.0362], abs=1e-4)
