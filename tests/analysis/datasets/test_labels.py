import random

import pytest

from analysis.datasets import faces, sources
from analysis.datasets.roles import LABEL_ROLES
from foundation.errors import UserError
from tests.support.label_tables import answers_in, numbers, saved

KINDS = ["agreement", "consensus", "age-gap"]


def test_a_face_is_in_each_of_its_categories_and_searches(tmp_path):
    table = """face,coder,category,searchDEMO,gender,age_bin
1,a,nurse|Cook,None,f,3
1,b,nurse|Cook,None,f,4
2,a,cook,Male,m,5
3,a,,None,m,5
"""
    data = sources.read_input(saved(tmp_path, table), LABEL_ROLES)

    found = faces.by_category(data)[["category", "variant", "gender", "age", "votes", "male_votes"]]

    assert found.to_numpy().tolist() == [
        ["nurse", "", "female", 3.5, 2, 0],
        ["Cook", "", "female", 3.5, 2, 0],
        ["Cook", "male", "male", 5, 1, 1],
    ]
    assert +data.dropped == {"no category": 1}


def small_random_table(chance):
    """A few rows, with columns that may be absent, constant or partly empty."""
    choices = {
        "coder": "a b c d",
        "gender": "f m f m nb",
        chance.choice(["age", "age_bin", "label"]): "2 3 4 6",
        "category": "x y x|y z",
        "source": "web wiki",
        "person": "p q r",
        "young": "yes no",
        "true_age": "30",
        "has_face": "yes yes yes no",
    }
    pools = {"face": list("1234567"[: chance.randint(1, 7)])}
    for name, words in choices.items():
        if name == "gender" or chance.random() < 0.75:
            pool = words.split()[: chance.choice([1, 9, 9, 9])]
            pools[name] = pool + [""] * (name != "coder" and chance.random() < 0.3)
    rows = [[chance.choice(pool) for pool in pools.values()] for _ in range(chance.randint(1, 24))]
    return "\n".join(map(",".join, [pools, *rows]))


@pytest.mark.parametrize("seed", range(40))
def test_a_small_random_table_gives_a_result_a_sentence_or_a_message(tmp_path, seed):
    chance = random.Random(seed)
    paths = [saved(tmp_path, small_random_table(chance), f"{at}.csv") for at in range(1 + seed % 2)]
    asked = {"by": ["source"], "controls": ["agreement", "source"]}

    for kind, settings in [*((kind, {}) for kind in KINDS), ("age-gap", asked)]:
        for _ in range(8):  # Each question's answer must lead on, and not back to it.
            try:
                assert numbers(kind, *paths, **settings)["summary"].endswith(".")
                break
            except UserError as error:
                assert ".csv" in str(error)
                if "has no column" in str(error) or not (answers := answers_in(error)):
                    break
                [(name, value)] = chance.choice(list(answers.values())).items()
                if isinstance(value, dict | list) and name in settings:
                    value = settings[name] | value if name == "columns" else settings[name] + value
                settings = {**settings, name: value}
        else:
            pytest.fail(f"{kind} still asks, with {settings}")


@pytest.mark.parametrize(
    ("column", "oldest", "options", "unit"),
    [
        ("age", 7, {}, "age bins"),
        ("age", 9, {"bins": 9}, "age bins"),
        ("age", 8, {}, "years"),
        ("age", 6.5, {}, "years"),
        ("age_years", 7, {}, "years"),
        ("age", 7, {"columns": {"age": "age"}}, "years"),
    ],
)
def test_a_column_called_age_is_bins_only_if_it_holds_bin_numbers(
    tmp_path, column, oldest, options, unit
):
    path = saved(tmp_path, f"gender,{column}\nf,1\nf,2\nm,3\nm,{oldest}\n")

    result = numbers("age-gap", path, **options)

    assert result["unit"] == unit
    assert any("read as age bins" in note for note in result["notes"]) == (unit == "age bins")


def test_true_ages_that_could_be_bins_are_rejected(tmp_path):
    path = saved(tmp_path, "face,coder,age_bin\n1,a,2\n2,a,3\n")
    truth = saved(tmp_path, "face,age\n1,2\n2,4\n", "truth.csv")

    with pytest.raises(
        UserError, match=r"truth\.csv: the numbers in age could be years or age bins"
    ):
        numbers("consensus", path, truth=truth)
