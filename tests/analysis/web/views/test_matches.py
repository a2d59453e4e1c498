"""What is selected on the review page, or confirmed in matches.csv, is what is in use."""

import io

import pandas as pd
import pytest

from analysis import kinds
from analysis.datasets.labour.matcher import LABOUR_FORCE, PRESTIGE
from analysis.datasets.labour.references import References
from analysis.datasets.labour.review import MatchReview
from analysis.models import Run
from analysis.results import Result
from analysis.web import result_cache
from analysis.web.analysis_request import AnalysisRequest
from analysis.web.views import matches
from tests.support.analyses import upload, work
from tests.support.console import fields_of

IMAGES = "category,women,men\nnurse,45,5\ncook,10,40\nlawyer,15,35\nairline pilot,5,45\n"
WORKFORCE = (
    "occupation,employed_k,percent_women\nNurses,3000,88\nCooks,2000,40\nLawyers,1000,38\n"
    "Aircraft pilots,200,8\nChefs,500,22\nFlight attendants,100,78\n"
)
SAME_NAMES = {("nurse", "Nurses"), ("cook", "Cooks"), ("lawyer", "Lawyers")}
PILOT = ("airline pilot", "Aircraft pilots")


def census(*files, **settings):
    tables = [upload(IMAGES, "images.csv"), upload(WORKFORCE, "workforce.csv"), *files]
    run = result_cache.request_run(
        AnalysisRequest(kinds.get_kind("census"), files=tables, settings=settings)
    )
    work()
    return Run.objects.get(pk=run.pk)


def table_of(client, run):
    text = client.get(f"{run.get_absolute_url()}files/matches.csv").getvalue()
    return pd.read_csv(io.BytesIO(text), keep_default_na=False)


def in_use(client, run):
    rows = table_of(client, run).query("basis in ['same name', 'confirmed']")
    return set(zip(rows["category"], rows["occupation"], strict=True))


def send(client, address, select=(), deselect=(), **typed):
    """Gives the address that follows. Rows are named by their category."""

    def field(category):
        return "1:" + category.replace(" ", "%20")

    form = fields_of(client.get(address))
    selected = {*form.get("confirmed", []), *map(field, select)} - {*map(field, deselect)}
    form |= {field(name) if field(name) in form else name: one for name, one in typed.items()}
    return client.post(address, form | {"confirmed": sorted(selected)}).url


def review_of(run):
    return f"{run.get_absolute_url()}review/"


def saved(client, address, **changes):
    pk = send(client, address, **changes).split("/")[2]
    work()
    return Run.objects.get(pk=pk)


def test_a_deselected_same_name_leaves_the_headline(researcher):
    first = census()
    run = saved(researcher, review_of(first), deselect=["cook", "lawyer"], select=["airline pilot"])
    assert in_use(researcher, run) == {("nurse", "Nurses"), PILOT}
    # Means of (90, 20, 30) and (88, 40, 38) before; of (90, 10) and (88, 8) after.
    assert "46.7% of the faces in images and 55.3%" in first.outcome["report"]["summary"]
    assert "50.0% of the faces in images and 48.0%" in run.outcome["report"]["summary"]
    assert fields_of(researcher.get(review_of(run)))["confirmed"][1:] == ["1:nurse"]

    run = saved(researcher, review_of(run), select=["cook"], deselect=["nurse", "airline pilot"])
    assert in_use(researcher, run) == {("cook", "Cooks")}
    assert in_use(researcher, saved(researcher, review_of(run), deselect=["cook"])) == set()


@pytest.mark.parametrize("among_the_files", [True, False])
def test_a_correction_replaces_and_other_decisions_stay(researcher, among_the_files):
    given = upload(
        "category,occupation,confirmed\ncook,Flight attendants,yes\nlawyer,Lawyers,no\n"
        "poet,Writers,yes\nairline pilot,Aircraft pilots,no\n",
        "mine.csv",
    )
    run = census(given) if among_the_files else census(matches=given)
    run = saved(researcher, review_of(run), cook="chefs")
    assert in_use(researcher, run) == {("nurse", "Nurses"), ("cook", "Chefs")}
    run = saved(researcher, review_of(run), deselect=["cook"])
    assert in_use(researcher, run) == {("nurse", "Nurses")}
    decided = set(table_of(researcher, run).iloc[:, :3].itertuples(index=False, name=None))
    assert decided >= {("poet", "Writers", "yes"), (*PILOT, "no")}


def test_finding_paging_and_going_back_keep_the_selection(researcher, monkeypatch):
    monkeypatch.setattr(matches, "ROWS_PER_PAGE", 2)
    start = review_of(census())
    address = send(researcher, start, select=["airline pilot"], turn="2")
    address = send(researcher, address, deselect=["lawyer"], q="nurse", find="")
    assert "2 rows differ" in researcher.get(address).text
    assert in_use(researcher, saved(researcher, address)) == {*SAME_NAMES, PILOT} - {
        ("lawyer", "Lawyers")
    }
    again = saved(researcher, f"{start}?q=cook", deselect=["cook"])
    assert in_use(researcher, again) == {("nurse", "Nurses"), PILOT}
    assert in_use(researcher, saved(researcher, send(researcher, start, discard=""))) == SAME_NAMES


def test_a_wrong_row_of_another_page_is_shown_as_it_was_left(researcher):
    address = send(researcher, review_of(census()), cook="Chevs", q="nurse", find="")
    page = researcher.post(address, fields_of(researcher.get(address)))
    assert "Did you mean &#x27;Chefs&#x27;?" in page.text
    assert fields_of(page)["confirmed"] == ["1:cook", "1:nurse"]


def edited(tmp_path, titles, edit, categories=("cook", "nurse")):
    """As on the command line: write matches.csv, edit it, and give it back."""
    result, references = Result("", {}), References()
    MatchReview(categories, titles, []).add_to(result)
    table = result.tables["matches"]
    for (row, column), value in edit.items():
        table.loc[row, column] = value
    table.to_csv(tmp_path / "matches.csv", index=False)
    references.read_matches(tmp_path / "matches.csv")
    matches = MatchReview(categories, titles, references.decisions)
    return [[f"{category}={key}" for category, key in matches[one].pairs()] for one in titles]


@pytest.mark.parametrize(
    ("edit", "cook"),
    [
        ({(0, "confirmed"): ""}, []),
        ({(0, "confirmed"): "no"}, []),
        ({(0, "occupation"): "Chefs"}, ["cook=chef"]),
        ({(0, "occupation"): "Chevs"}, []),
    ],
)
def test_an_edit_of_the_table_counts_for_its_own_source(tmp_path, edit, cook):
    titles = dict.fromkeys([LABOUR_FORCE, PRESTIGE], ("Cooks", "Chefs", "Nurses"))
    assert edited(tmp_path, titles, edit) == [[*cook, "nurse=nurse"], ["cook=cook", "nurse=nurse"]]


def test_two_spellings_of_a_category_are_decided_apart(tmp_path):
    titles, edit = {LABOUR_FORCE: ["Cooks"]}, {(0, "confirmed"): "no"}
    assert edited(tmp_path, titles, edit, ["cook", "cooks"]) == [["cooks=cook"]]
