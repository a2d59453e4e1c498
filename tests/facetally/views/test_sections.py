"""The home page, and the first pages of Images, Studies, People and Results."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from analysis.web import result_cache
from analysis.web.analysis_request import AnalysisRequest
from corpus.moderation import bad_crops, reports
from crowd.participants import exclusions
from tests.support import analyses, calling
from tests.support.console import words_of
from tests.support.labelling import Coder, labelled_study, make_collection, make_study


def links_of(response):
    return set(re.findall(r'href="([^"?#]+)', response.text.partition("<main")[2]))


def test_each_page_marks_its_section_and_leads_back_up(researcher):
    study = make_study()
    collection, project = "/collections/faces-photos/", study.project.get_absolute_url()
    within = {
        "/images/": [collection, f"{collection}gather/", f"{collection}machine/", "/reports/"],
        "/studies/": ["/studies/faces/people/", "/new/study/", "/new/audit/"],
        "/people/": ["/team/", project],
        "/results/": ["/analyses/", "/analyses/new/agreement/"],
    }
    for section, paths in within.items():
        for path in (section, *paths):
            page = researcher.get(path)
            assert re.findall(r'href="(\S+)" aria-current="true"', page.text) == [section], path
            assert path == section or section in links_of(page), path


@pytest.mark.parametrize(
    ("path", "next_step"),
    [
        ("/", "/new/collection/"),
        ("/images/", "/new/collection/"),
        ("/studies/", "/new/study/"),
        ("/people/", "/studies/"),
        ("/results/", "/studies/"),
    ],
)
def test_an_empty_page_offers_a_next_step_that_the_reader_may_take(
    researcher, viewer, path, next_step
):
    assert next_step in links_of(researcher.get(path))
    assert [link for link in links_of(viewer.get(path)) if link.startswith("/new/")] == []


def test_the_first_steps_move_on_and_then_give_way(researcher):
    create = "/new/study/face-labelling/"
    assert create not in links_of(researcher.get("/"))
    collection = make_collection()
    assert create in links_of(researcher.get("/"))
    make_study(collection=collection)
    home = words_of(researcher.get("/"))
    assert "First steps" not in home
    assert "Needs your attention" not in home


def test_the_home_page_names_what_waits_for_an_editor(researcher, viewer, monkeypatch):
    monkeypatch.setenv("FACETALLY_SERVER_TEST", "http://127.0.0.1:1/v1")  # A draft calls nothing.
    labelled_study(2, "full")
    make_study(1, "unopened", draft=True)
    make_study(1, "under-way")
    calling.resume_audit("planned")

    assert re.findall(r"The (?:study|audit) [\w -]+", words_of(researcher.get("/"))) == [
        "The audit planned has not started",
        "The study unopened is not open yet",
        "The study full has all its answers",
    ]
    assert "Needs your attention" not in words_of(viewer.get("/"))


def test_a_collections_card_shows_no_reported_or_discarded_face(researcher):
    collection = make_collection(8)
    reported, discarded, *fit = collection.faces.order_by("pk").values_list("pk", flat=True)
    reports.report_face(reported, reporter="p0001", reason="")
    bad_crops.set_discarded(collection, [discarded], True, by="test")

    shown = re.findall(r"/crops/(\d+)", researcher.get("/images/").text)
    assert list(map(int, shown)) == fit[:5]


def test_people_are_counted_by_study(researcher):
    study = make_study(2, pilot=True, labelling={"labels_per_face": 9})
    Coder(study, simulated=True).work()
    Coder(study).work(passes=False)
    exclusions.exclude(Coder(study).work().person, by="test", reason="A test")
    Coder(study)
    make_study(1, "quiet")

    words = words_of(researcher.get("/people/"))
    assert "Consented Finished Failed the check Excluded Withdrew Imported Simulated" in words
    assert "Coders of quiet open 0 0 0 0 0 0 0" in words
    assert "Coders of faces open pilot simulated 4 1 1 1 0 0 1" in words


def test_a_result_is_listed_under_its_study_once_it_is_kept(researcher, monkeypatch):
    run = result_cache.request_run(
        AnalysisRequest(analyses.install_mean(monkeypatch), labelled_study(2))
    )
    assert run.get_absolute_url() not in links_of(researcher.get("/results/"))
    analyses.work()

    page = researcher.get("/results/")
    assert run.get_absolute_url() in links_of(page)
    assert "Mean of faces" in words_of(page)


def test_only_someone_who_chose_files_is_told_to_choose_them_again(researcher):
    address, again = "/analyses/new/age-gap/", "choose your files again"
    assert again not in researcher.post(address).text
    empty = SimpleUploadedFile("empty.csv", b"")
    assert again in researcher.post(address, {"files_new": empty}).text
