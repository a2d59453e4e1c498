import io

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from analysis import kinds
from analysis.interface import LABELLING
from analysis.models import Run, Upload
from analysis.web import result_cache
from analysis.web.analysis_request import AnalysisRequest
from analysis.web.views import matches, pages
from foundation.models import Job
from tests.support.analyses import HEIGHTS, RATINGS, upload, work
from tests.support.labelling import labelled_study, make_study


def file(text=HEIGHTS, name="heights.csv"):
    return SimpleUploadedFile(name, text.encode())


@pytest.fixture
def submit(researcher):
    """Post a form, let the worker work, and give the page that follows."""

    def post(address, **form):
        response = researcher.post(address, form)
        assert response.status_code == 302, response.context["form"].errors
        work()
        return researcher.get(response.url)

    return post


@pytest.fixture
def run(mean):
    run = result_cache.request_run(
        AnalysisRequest(mean, files=[upload(HEIGHTS)], settings={"draw": True})
    )
    work()
    return run


def numbers(page):
    return page.context["run"].outcome["numbers"]


def test_the_results_tab_queues_its_kinds_and_offers_the_others(researcher, mean):
    make_study()
    page = researcher.get("/studies/faces/results/")
    automatic = [kind.name for kind in kinds.all_kinds().values() if LABELLING in kind.automatic]
    assert [section["kind"].name for section in page.context["sections"]] == automatic
    assert page.text.count("Queued.") == Job.objects.count() == len(automatic)
    assert 'href="/studies/faces/results/mean/"' in page.text
    work()
    page = researcher.get("/studies/faces/results/")
    assert {section["status"].state for section in page.context["sections"]} == {"done"}


def test_a_study_is_analysed_again_with_other_settings(researcher, mean, submit):
    labelled_study(4)
    address = researcher.get("/studies/faces/results/mean/").url
    assert "The mean is 10.0." in submit(address, set_scale=2).text
    assert "Scale: 2" in researcher.get("/studies/faces/results/").text


def test_uploads_are_analysed_and_their_columns_offered(mean, submit):
    page = submit("/analyses/new/mean/", files_new=[file()], set_note="on")
    [shown] = page.context["inputs"]
    assert shown["headings"] == [["name", []], ["height", ["value"]], ["weight", []]]
    assert shown["rows"][0] == ["ash", "1.5", "10"]
    assert "The mean is" not in page.text

    page = submit(
        page.request["PATH_INFO"], files=page.context["form"]["files"].initial, set_note="on"
    )

    assert "Read heights.csv: 3 rows." in page.text
    assert "The mean is 2.0." in page.text
    assert "Try “Scale”." in page.text
    assert "1 (no value)" in page.text
    offered = page.context["form"].fields["role_value"].choices
    assert [words for _, words in offered] == [
        "Automatic (height)",
        "name",
        "height",
        "weight",
        "None",
    ]


def test_every_shape_of_setting_comes_through_the_form_and_back(run, submit):
    kept = f"file-{Upload.objects.get().pk}"
    page = submit(
        run.get_absolute_url(),
        **{"files": [kept], "role_value": "weight", "set_places": "2", "set_by": "name"},
        **{"set_between_0": "1", "set_between_1": "2.5", "set_words": '"a, b", c'},
        **{"set_controls": ["weight", "name"], "set_more": [kept]},
        set_more_new=[file("a,b\n1,2\n", "one.csv")],
    )
    assert (numbers(page)["mean"], numbers(page)["more"]) == (20, [3, 1])
    assert numbers(page)["settings"] == {
        **{"scale": 1, "draw": False, "note": False, "places": 2, "between": [1, 2.5]},
        **{"words": ["a, b", "c"], "by": "name", "controls": ["weight", "name"]},
    }
    for shown in ('value="2.5"', "&quot;a, b&quot;,c", '<option value="weight" selected>'):
        assert shown in page.text


def test_the_form_keeps_the_files_in_their_order(mean, submit):
    page = submit("/analyses/new/mean/", files_new=[file(), file(HEIGHTS + "fir,1,1", "b.csv")])
    labels = [words for _, words in page.context["form"].fields["files"].choices]
    assert [words.split()[0] for words in labels] == ["heights.csv", "b.csv"]


def test_a_missing_column_can_be_picked(mean, submit):
    page = submit("/analyses/new/mean/", files_new=[file("tree,size\nash,1\nbox,2\n")])
    assert "Name the right one with “Value”" in page.text
    kept = page.context["form"]["files"].initial
    assert numbers(submit(page.request["PATH_INFO"], files=kept, role_value="size"))["mean"] == 1.5


def test_a_preview_asks_its_question_and_takes_a_column_for_each_file(db, submit, viewer):
    tables = [
        file(RATINGS, "a.csv"),
        file(RATINGS.replace("gender", "Q1").replace("a,", "c,"), "b.csv"),
    ]
    page = submit("/analyses/new/agreement/", files_new=tables)
    form = {"files": page.context["form"]["files"].initial, "preview": ""}
    assert "“Same faces” turned on" in page.text
    assert "Confirm and show" not in page.text
    assert viewer.get(page.request["PATH_INFO"]).status_code == 403

    page = submit(
        page.request["PATH_INFO"],
        **form,
        role_2_gender="Q1",
        role_1_coder=" ",
        set_same_faces="False",
    )

    assert page.context["analysis"].columns == {"b.csv:gender": "Q1", "a.csv:coder": ""}
    assert "Together: 6 faces" in page.text
    assert '<option value="False" selected>Off</option>' in page.text


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"set_scale": "0"}, "Scale: it should be greater than 0."),
        ({"set_between_0": "1"}, "Give both ends, or neither."),
        ({"files_new": []}, "Upload a file, or select one"),
    ],
)
def test_a_refused_form_says_why_and_stores_nothing(researcher, mean, form, message):
    page = researcher.post("/analyses/new/mean/", {"files_new": [file()], **form})
    assert message in page.text
    assert (Upload.objects.count(), Run.objects.count()) == (0, 0)


def test_numbers_figures_and_tables_are_downloaded(researcher, run):
    address = run.get_absolute_url()
    assert researcher.get(address + "numbers.json").json()["mean"] == 2
    assert researcher.get(address + "files/mean.pdf").getvalue().startswith(b"%PDF")
    stata = pd.read_stata(io.BytesIO(researcher.get(address + "files/values.dta").getvalue()))
    assert stata["value"].tolist() == [1.5, 2.5]
    for name in ("values.rows", "values.exe", "other.csv", ".."):
        assert researcher.get(f"{address}files/{name}").status_code == 404


def test_confirmed_suggestions_are_saved_a_page_at_a_time(researcher, run, submit, monkeypatch):
    monkeypatch.setattr(matches, "ROWS_PER_PAGE", 1)
    address = run.get_absolute_url() + "review/"
    page = submit(address, **{"1:ash": "trees, TALL"}, confirmed=["1:ash"])
    address = page.request["PATH_INFO"] + "review/"
    assert [row["key"] for row in researcher.get(address).context["rows"]] == ["box"]
    page = submit(address, **{"1:box": ""}, confirmed=["1:box"])
    assert numbers(page)["confirmed"] == {"ash": "Trees, tall", "box": ""}
    saved = researcher.get(f"/files/{Upload.objects.last().pk}/").getvalue()
    assert saved.splitlines()[1:] == [b'ash,"Trees, tall",yes,', b"box,,yes,"]


def test_a_key_with_several_rows_keeps_each_decision(researcher, mean):
    run = result_cache.request_run(
        AnalysisRequest(mean, files=[upload("name,height\nash,1\nash,2\n")])
    )
    work()
    form = {"1:ash": "Shrubs", "2:ash": "", "confirmed": ["1:ash", "2:ash"]}
    researcher.post(run.get_absolute_url() + "review/", form)
    saved = researcher.get(f"/files/{Upload.objects.last().pk}/").getvalue()
    assert saved.split() == [b"name,group,confirmed,source", b"ash,Shrubs,yes,", b"ash,,yes,"]


def test_a_match_that_is_not_a_choice_is_refused_and_the_rest_stay_typed(researcher, run):
    form = {"1:ash": "Shrub", "1:box": "Shrubs", "confirmed": ["1:ash", "1:box"]}
    page = researcher.post(run.get_absolute_url() + "review/", form)
    assert "Did you mean &#x27;Shrubs&#x27;?" in page.text
    assert [(r["value"], r["confirmed"]) for r in page.context["rows"]] == [
        *(("Shrub", True), ("Shrubs", True))
    ]
    assert Upload.objects.count() == 1


def test_nobody_else_sees_or_uses_a_projects_analyses(researcher, outsider, run):
    make_study()
    own, kept = run.get_absolute_url(), Upload.objects.get().pk
    parts = (
        "",
        "part/",
        "preview/",
        "review/",
        "numbers.json",
        "files/mean.svg",
        "files/values.csv",
    )
    of_study = ("results/", "results/mean/", "pack/")
    addresses = [own + part for part in parts] + [f"/studies/faces/{part}" for part in of_study]
    for address in [*addresses, f"/files/{kept}/"]:
        seen = researcher.get(address, follow=True)
        assert (seen.status_code, bool(seen.getvalue())) == (200, True), address
        assert outsider.get(address).status_code == 404, address
        assert Client().get(address).url.startswith("/sign-in/"), address
    for address in (own + "delete/", f"/files/{kept}/delete/"):
        assert outsider.post(address).status_code == 404
    assert "table.csv" in researcher.get("/analyses/").text
    assert "table.csv" not in outsider.get("/analyses/").text
    refused = outsider.post("/analyses/new/mean/", {"files": [f"file-{kept}"]})
    assert "not one of the available choices" in refused.text


def test_every_result_is_listed_a_page_at_a_time(researcher, run, mean, monkeypatch):
    monkeypatch.setattr(pages, "RUNS_PER_PAGE", 1)
    result_cache.request_run(AnalysisRequest(mean, files=[Upload.objects.get()]))
    newest = researcher.get("/analyses/").text
    assert "?results=2" in newest and run.get_absolute_url() not in newest
    assert run.get_absolute_url() in researcher.get("/analyses/?results=2").text


def test_a_result_is_deleted_without_its_file(researcher, run):
    assert 'data-confirm="Delete this result' in researcher.get(run.get_absolute_url()).text
    researcher.post(run.get_absolute_url() + "delete/")
    assert (Run.objects.count(), Upload.objects.count()) == (0, 1)


@pytest.mark.parametrize("name", kinds.all_kinds())
def test_every_kind_has_a_page_that_survives_a_table_it_cannot_use(db, submit, name):
    page = submit(f"/analyses/new/{name}/", files_new=[file("colour,shape\nred,round\n")])
    assert page.context["status"].state in ("done", "failed")
    assert not Job.objects.exists()


def test_a_stored_message_names_a_setting_by_its_label_or_its_api_name(researcher, submit):
    page = submit("/analyses/new/regress/", files_new=[file()])
    assert "“Outcome”" in page.text
    assert "--outcome" not in page.text
    assert "`outcome`" in researcher.get(f"/api/analyses/{Run.objects.get().pk}/").json()["error"]
