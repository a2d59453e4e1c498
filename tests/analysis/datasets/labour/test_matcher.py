import pandas as pd
import pytest

from analysis.datasets.labour.matcher import Decision, match_categories, name_key
from analysis.datasets.labour.references import References, join_matches
from foundation.errors import UserError

TITLES = [
    "Actuaries",
    "Biological scientists",
    "Chefs and head cooks",
    "Cooks",
    "Janitors and building cleaners",
    "Secondary school teachers",
    "Sociologists",
    "Welding, soldering, and brazing workers",
    "Nurse midwives",
    "Registered nurses",
]


def used(categories, *decisions):
    found = match_categories(categories, TITLES, [Decision(*match) for match in decisions])
    return [
        (match.category, match.occupation)
        for matches in found.by_category.values()
        for match in matches
        if match.is_used
    ]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("secondary_school_teacher", "Secondary school teachers"),
        ("actuary", "Actuaries"),
        ("waitress", "Waitresses"),
        ("coach", "Coaches"),
        ("fisherman", "Fishermen"),
        ("artteacher", "Art teacher"),
    ],
)
def test_spelling_and_number_do_not_make_another_name(ours, theirs):
    assert name_key(ours) == name_key(theirs)


@pytest.mark.parametrize(
    ("category", "best"),
    [("janitor", TITLES[4]), ("biologist", TITLES[1]), ("welder", TITLES[7]), ("chef", TITLES[2])],
)
def test_a_suggestion_is_offered_and_not_used(category, best):
    found = match_categories([category], TITLES)
    assert found.by_category[category][0].occupation == best
    assert (found.pairs(), found.unmatched) == ([], [category])


def test_a_title_that_only_begins_with_the_category_comes_second():
    assert [
        match.occupation for match in match_categories(["nurse"], TITLES).by_category["nurse"]
    ] == [
        TITLES[9],
        TITLES[8],
    ]


def test_nothing_is_suggested_for_what_is_unlike_every_title():
    assert match_categories(["poet", "?"], TITLES).by_category == {"poet": [], "?": []}


def test_the_researcher_overrules_the_same_name():
    assert used(["cook"]) == [("cook", "Cooks")]
    assert used(["cook"], ("Cook", "chefs and head cooks", True)) == [("cook", TITLES[2])]
    assert used(["cook"], ("cook", "Cooks", False)) == []
    assert used(["cook"], ("cook", "", True)) == []


def test_several_occupations_are_pooled_by_their_workers():
    decisions = [Decision("cook", title, True) for title in TITLES[2:4]]
    rows = pd.DataFrame({"occupation": TITLES[2:4], "employed": [100, 300], "share": [0.2, 0.4]})
    rows = rows.assign(year=2020, key=rows["occupation"].map(name_key))
    [pooled] = join_matches(match_categories(["cook"], TITLES, decisions), rows, ["share"]).to_dict(
        "records"
    )
    assert pooled["share"] == pytest.approx(0.35)
    assert pooled["occupation"] == "Chefs and head cooks; Cooks"


def decisions_in(tmp_path, content):
    (tmp_path / "matches.csv").write_text(content)
    references = References()
    references.read_matches(tmp_path / "matches.csv")
    return [match[:3] for match in references.decisions if match.confirmed is not None]


def test_only_rows_marked_as_confirmed_decide_anything(tmp_path):
    content = "category,occupation,confirmed\na,A,\nb,B,Yes\nc,C,no\nd,D,x\n"
    assert decisions_in(tmp_path, content) == [
        ("b", "B", True),
        ("c", "C", False),
        ("d", "D", True),
    ]


def test_a_table_of_two_columns_is_confirmed_throughout(tmp_path):
    content = "Category,Occupation\na,A\nart student,\nhead chef,\n"
    expected = [("a", "A", True), ("art student", "", True), ("head chef", "", True)]
    assert decisions_in(tmp_path, content) == expected


def test_an_unclear_mark_is_refused(tmp_path):
    with pytest.raises(UserError, match="row 2, column confirmed: 'maybe' is neither yes nor no"):
        decisions_in(tmp_path, "category,occupation,confirmed\na,A,maybe\n")
