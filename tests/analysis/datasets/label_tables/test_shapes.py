"""Simulated labels give the same alphas in every shape, or a question whose answer gives them."""

import krippendorff
import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tests.support.label_tables import counts, numbers, offered, rejected, saved

FACES, NAMES = 40, ["ash", "box", "elm"]


def simulated():
    random = np.random.default_rng(1)
    face = np.repeat(np.arange(FACES), 3)
    is_male = (random.random(FACES) < 0.5)[face] ^ (random.random(len(face)) < 0.12)
    return pd.DataFrame(
        {
            "face": face + 1,
            "coder": np.tile([1, 2, 3], FACES),
            "gender": np.where(is_male, "M", "F"),
            "age": (random.uniform(20, 70, FACES)[face] + random.normal(0, 4, len(face))).round(),
            "warmth": (random.integers(1, 8, FACES)[face] + random.integers(-1, 2, len(face))),
            "poise": (random.integers(1, 8, FACES)[face] + random.integers(-2, 3, len(face))),
        }
    )


LONG = simulated()


def alpha(question):
    answers = LONG.pivot(index="coder", columns="face", values=question)
    codes = (answers == "M") if question == "gender" else answers
    level = "interval" if question == "age" else "nominal"
    return pytest.approx(krippendorff.alpha(codes.to_numpy(float), level_of_measurement=level))


def spread(pattern, questions, across="coder", index=None):
    rows = "face" if across == "coder" else "coder"
    table = LONG.pivot(index=rows, columns=across, values=questions)
    table.columns = [pattern.format(n=n, q=q, name=NAMES[n % 3]) for q, n in table.columns]
    return table.rename_axis(index or rows).reset_index()


def alphas(table, **options):
    found = numbers("agreement", table, **options)
    assert counts(found) == (FACES, 3, 3 * FACES)
    return {key: values["alpha"] for key, values in found["questions"].items()}


@pytest.mark.parametrize(
    "pattern",
    [
        "rater{n}_{q}",
        "{q}_rater{n}",
        "{q}{n}",
        "Coder {n} {q}",
        "{q} ({name})",
        "{name}_{q}",
        "R{n}.{q}",
    ],
)
def test_one_column_per_coder_and_question(pattern):
    table = spread(pattern, ["gender", "age"]).assign(final_gender="F", notes="")

    assert alphas(table) == {"gender": alpha("gender"), "age": alpha("age")}
    assert numbers("age-gap", table)["recommended"] == numbers("age-gap", LONG)["recommended"]


@pytest.mark.parametrize("pattern", ["F{n:03}_{q}", "{q}_face{n}", "{n}_{q}", "img{n}.jpg {q}"])
def test_one_row_per_coder_with_the_coders_own_gender_and_age(pattern):
    table = spread(pattern, ["gender", "age"], "face", "participant")
    table = table.assign(gender=["F", "M", "F"], age=[20, 30, 40])

    assert alphas(table) == {"gender": alpha("gender"), "age": alpha("age")}
    assert numbers("age-gap", table)["recommended"] == numbers("age-gap", LONG)["recommended"]


@pytest.mark.parametrize(
    ("pattern", "index"),
    [("F{n:03}", "id"), ("p{n}.png", "subject"), ("{n}", "rater"), ("AF{n}", "judge")],
)
def test_one_row_per_coder(pattern, index):
    table = spread(pattern, ["warmth"], "face", index).assign(rater_age=[21, 34, 55])

    assert alphas(table) == {"label": alpha("warmth")}


@pytest.mark.parametrize(
    "beside",
    [
        {"notes": ["", "hard to see"] * 20},
        {"Final": lambda table: table["ash"]},
        {"checked": [f"2025-03-{day % 28 + 1:02}" for day in range(FACES)]},
        {"why": [f"remark number {at}" for at in range(FACES)]},
        {"n": range(FACES)},
    ],
)
def test_a_column_beside_the_coders_is_no_coder(beside):
    assert alphas(spread("{name}", ["gender"], index="item").assign(**beside)) == {
        "label": alpha("gender")
    }


def test_a_final_answer_under_the_questions_name_is_no_coder():
    table = spread("{name}", ["gender"], index="image").assign(gender="F")

    assert alphas(table) == {"label": alpha("gender")}


@pytest.mark.parametrize(
    "beside",
    [
        {"ours": lambda table: table[NAMES].mode(axis=1)[0]},
        {"room": ["A", "B"] * 20},
        {"asked": ["F", "F", "M", "M"] * 10},
    ],
)
def test_a_column_that_may_be_a_coder_is_asked_about(beside):
    table = spread("{name}", ["gender"], index="item").assign(**beside)

    answer = offered("agreement", table)["--coder-columns box,elm,ash"]

    assert alphas(table, **answer) == {"label": alpha("gender")}


def test_columns_that_could_be_coders_or_faces_are_asked_about():
    table = spread("Q{n}", ["warmth"], "face", "id")

    assert alphas(table, **offered("agreement", table)["--unit-columns Q1..Q40"]) == {
        "label": alpha("warmth")
    }


def test_crossed_names_that_do_not_show_the_questions_are_asked_about():
    table = spread("{name}_{q}", ["warmth", "poise"])

    answer = offered("agreement", table)["--questions warmth,poise"]

    assert alphas(table, **answer) == {"warmth": alpha("warmth"), "poise": alpha("poise")}
    assert alphas(spread("rater{n}_{q}", ["warmth", "poise"])) == alphas(table, **answer)


@pytest.mark.parametrize("ends", [["", "2", "3"], ["", ".1", ".2"]])
def test_a_first_coder_with_no_number_is_not_read_alone_or_left_out(ends):
    table = spread("{q}{n}", ["gender", "age"])
    table.columns = ["face", *(question + end for question in ("gender", "age") for end in ends)]

    answer, _ = offered("agreement", table).values()

    assert alphas(table, **answer) == {"gender": alpha("gender"), "age": alpha("age")}


def test_numbered_slots_with_the_coders_ids_beside_them():
    table = spread("{q}_{n}", ["gender"])
    for slot in (1, 2, 3):
        table[f"annotator_{slot}"] = [NAMES[(slot + face) % 3] for face in range(FACES)]

    assert alphas(table) == {"gender": alpha("gender")}
    assert {row["coder"] for row in numbers("agreement", table)["by_coder"]} == set(NAMES)


def test_a_long_table_with_several_questions():
    table = LONG.drop(columns=["gender", "age"]).assign(rater_age=LONG["coder"] * 11, rt=range(120))

    assert alphas(table) == {"warmth": alpha("warmth"), "poise": alpha("poise")}
    assert alphas(LONG, questions=["poise", "gender"]) == {
        "gender": alpha("gender"),
        "poise": alpha("poise"),
    }


@pytest.mark.parametrize("name", ["question", "task", "what"])
def test_one_row_per_answer(name):
    table = LONG.melt(["face", "coder"], ["gender", "age", "poise"], name, "answer")
    table = table.rename(columns={"face": "image"}).sample(frac=1, random_state=0)

    assert alphas(table) == {key: alpha(key) for key in ("gender", "age", "poise")}


def test_a_column_that_explains_second_answers_is_asked_about():
    table = LONG.melt(["face", "coder"], ["warmth", "poise"], "scale", "rating")

    answer = offered("agreement", table)["--column question=scale"]

    assert alphas(table, **answer) == {"warmth": alpha("warmth"), "poise": alpha("poise")}
    only = numbers("agreement", table, only=["scale=poise"])
    assert only["questions"]["label"]["alpha"] == alpha("poise")


def test_a_face_with_two_rows_in_a_wide_table_is_named(tmp_path):
    table = spread("rater{n}", ["warmth"])

    with rejected("labels.csv, row 42: this unit already has a row"):
        numbers("agreement", saved(tmp_path, pd.concat([table, table[:1]])))


def test_a_row_of_means_under_the_faces_is_no_face(tmp_path):
    table = spread("rater{n}", ["warmth"]).to_csv(index=False) + "Mean,4.1,3.9,4.0\n"

    assert alphas(saved(tmp_path, table)) == {"label": alpha("warmth")}


def test_an_ordered_scale_keeps_its_order_and_its_codes():
    words = ["icy", "cold", "cool", "plain", "mild", "warm", "hot", "hotter", "ablaze"]
    table = LONG[["face", "coder"]].assign(
        rating=pd.Categorical.from_codes(LONG["warmth"], words, True)
    )
    plain = table.assign(rating=LONG["warmth"])

    for level in ("ordinal", "interval"):
        assert alphas(table, level=level) == pytest.approx(alphas(plain, level=level))


def test_the_result_begins_with_how_the_table_was_read(tmp_path):
    found = numbers("agreement", saved(tmp_path, spread("r{n}_{q}", ["gender"], index="photo")))

    assert found["read_as"]["text"] == [
        "Read labels.csv (one column per coder): 40 faces, 3 coders and 120 labels.",
        "Columns: image = photo; gender = r1_gender, r2_gender and r3_gender.",
    ]


def survey(pattern):
    table = spread(pattern, ["gender", "age"], "face").drop(columns="coder")
    own = {
        "ResponseId": ["R_a1", "R_b2", "R_c3"],
        "RecordedDate": "2025-01-01",
        "UserLanguage": "EN",
    }
    return table.assign(**own, gender=["F", "M", "F"], age=[20, 30, 41], years=[1, 2, 4])


def test_a_qualtrics_loop_gives_the_labels_and_not_the_respondents_own_answers():
    table = survey("{n}_{q}")

    assert alphas(table) == {"gender": alpha("gender"), "age": alpha("age")}
    assert numbers("regress", table, outcome="respondent_age", terms=["years"])["n"] == 3


def test_a_labelled_do_not_know_is_not_the_top_of_its_scale(tmp_path):
    table = LONG[["face", "coder"]].assign(rating=LONG["warmth"].mask(LONG.index % 9 == 0, 99))
    words = {code: f"step {code}" for code in range(9)} | {99: "Don't know"}
    pyreadstat.write_sav(table, path := tmp_path / "a.sav", variable_value_labels={"rating": words})
    plain = table[table["rating"] < 99]

    for level in ("ordinal", "interval"):
        found, right = (numbers("agreement", one, level=level) for one in (path, plain))
        assert found["questions"]["label"]["alpha"] == pytest.approx(
            right["questions"]["label"]["alpha"]
        )
    assert numbers("regress", path, outcome="rating", terms=["coder"])["n"] == len(plain)


def test_a_repeated_column_is_refused_only_if_it_is_used(tmp_path):
    def with_header(extra):
        rows = LONG[["face", "coder", "gender", "age", "warmth", "poise"]].to_csv(
            index=False, header=False
        )
        return saved(tmp_path, f"face,coder,gender,age,{extra}\n{rows}")

    assert alphas(with_header("score,score")) == alphas(with_header("note,note")) == alphas(LONG)
    with rejected("2 columns are called 'age'"):
        alphas(with_header("age,note"))
    with rejected("2 columns are called 'note'"):
        numbers("regress", with_header("note,note"), outcome="age", terms=["note"])


@pytest.mark.parametrize("name", ["reconciled", "model", "self"])
def test_another_set_of_answers_beside_numbered_coders_is_no_coder(name):
    table = spread("rater{n}_{q}", ["gender", "age"])
    table = table.assign(**{f"{name}_{q}": table[f"rater1_{q}"] for q in ("gender", "age")})

    assert alphas(table) == {"gender": alpha("gender"), "age": alpha("age")}


def test_a_small_table_asks_about_a_column_that_is_unlike_the_coders():
    table = pd.DataFrame({"item": [1, 2, 3], "Ash": [1, 2, 5], "Box": [1, 3, 4], "Elm": [2, 2, 5]})

    for beside in ({"quality": [3, 3, 4]}, {"Score2": [1, 2, 5]}, {"Result": [1.3, 2.3, 4.7]}):
        assert "--coder-columns Ash,Box,Elm" in offered("agreement", table.assign(**beside))


def test_rows_of_final_answers_are_no_coders():
    assert alphas(pd.concat([LONG, LONG[::3].assign(coder="Final")])) == alphas(LONG)


def test_faces_with_two_kinds_of_name_are_not_left_out_or_taken_for_questions():
    table = spread("F{n:03}", ["warmth"], "face", "rater")
    table.columns = [name.replace("F", "M") if name[-1] in "13579" else name for name in table]

    answer = offered("agreement", table)["--unit-columns M001..F040"]

    assert alphas(table, **answer) == {"label": alpha("warmth")}


def test_a_surveys_other_questions_are_not_faces():
    table = spread("trust_{n}", ["warmth"], "face", "participant").assign(attn1=3)
    own = {"D1": [1, 2, 1], "D2": [23, 31, 45]}

    answer = offered("agreement", table.assign(**own))["--unit-columns trust_1..trust_40"]

    assert alphas(table) == alphas(table.assign(**own), **answer) == {"label": alpha("warmth")}


def test_a_survey_that_asks_the_same_questions_of_each_face(tmp_path):
    texts = {"gender": "Gender?", "age": "How old?"}
    answers = LONG.pivot(index="coder", columns="face", values=list(texts)).swaplevel(axis=1)
    answers = answers[[(face, q) for face in range(1, FACES + 1) for q in texts]]
    rows = [
        ["ResponseId", *(f"Q{n}" for n in range(2 * FACES + 1))],
        ["Response ID", *(texts[q] for _, q in answers), "Your own age?"],
        *([f"R_{n}", *row, 30] for n, row in enumerate(answers.to_numpy())),
    ]
    path = saved(tmp_path, "\n".join(",".join(map(str, row)) for row in rows))

    assert alphas(path) == {"gender": alpha("gender"), "How old?": alpha("age")}
    gap = numbers("age-gap", path, columns={"age": "How old?"})["recommended"]
    assert gap == numbers("age-gap", LONG)["recommended"]


def test_a_table_with_boxes_beside_its_answers_is_long():
    faces = LONG[::3][["face", "gender", "age"]]
    boxes = faces.assign(**dict.fromkeys(["x1", "y1", "x2", "y2", "f1", "f2"], LONG["age"]))

    assert numbers("age-gap", boxes)["recommended"] == numbers("age-gap", faces)["recommended"]
