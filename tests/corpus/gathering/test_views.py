import pytest
from django.core.files.base import ContentFile

from corpus.gathering import runs, wordnet
from corpus.gathering.models import Plan, Run, Term
from corpus.models import Image
from foundation import jobs
from foundation.models import Job
from tests.support.gathered import rows
from tests.support.images import plain, write_files

AT = "/collections/c"


@pytest.fixture
def post(researcher, monkeypatch):
    monkeypatch.setattr(wordnet, "find", lambda copy: None)
    researcher.post("/new/gathering/", {"name": "c"})
    return lambda path, **data: researcher.post(AT + path, data, follow=True).text


def work():
    while job := jobs.claim(runs.gather.kind):
        jobs.run(job)


def test_a_researcher_reviews_plans_starts_and_sees_failures_by_cause(researcher, post, site):
    site.results["cook"] = [site.put("a.png", plain(1)), site.url("gone.png"), site.url("b.png")]
    site.faults["/b.png"] = [(403,)]
    post("/categories/add/", words="cook\nuncle\nfireman")
    assert "2 categories are marked" in researcher.get(AT + "/").text
    assert "such as en-US" in post("/plans/new/", name="p", engines="bing", regions="Peru")
    assert "1 query, 1 search" in post("/plans/new/", name="p", engines="bing", pause=0)
    start = f"/plans/{Plan.objects.get().pk}/start/"
    assert "not yet reviewed" in post(start, wave=1)
    post("/categories/", decision="keep", term=Term.objects.get(name="fireman").pk)
    post("/categories/", decision="drop-all")
    for _ in range(2):
        assert "running" in post(start, wave=1)
    assert (site.asked, Job.objects.count()) == ([], 1)
    assert "data-settled" not in researcher.get(AT + "/gather/activity/").text
    work()
    assert rows("searches", "query") == [("cook",), ("fireman",)]
    assert "data-settled" in researcher.get(AT + "/gather/activity/").text
    assert "Failed: forbidden" in researcher.get(AT + "/").text
    page = f"/gather/{Run.objects.get().pk}/"
    listed = researcher.get(AT + page, {"cause": "not found"}).text
    assert "gone.png" in listed
    assert "b.png" not in listed
    site.put("b.png", plain(2))
    post(page, change="retry")
    work()
    assert Image.objects.count() == 2
    assert Job.objects.filter(kind__startswith="crop").exists()


def test_an_uploaded_table_is_downloaded_by_a_job(post, site, settings):
    table = f"url,site\n{site.put('a.png', plain(1))},news\n"
    post("/gather/table/", table=ContentFile(table, "urls.csv"))
    work()
    assert rows("places", "site") == [("news",)]
    assert list(settings.MEDIA_ROOT.glob("gathering/*/*")) == []


@pytest.mark.parametrize("columns", ["file,category", "file,gender,age", "file,url"])
def test_an_uploaded_table_reads_no_file_of_the_servers(researcher, post, tmp_path, columns):
    own = write_files(tmp_path, {"own.png": plain(1)}) / "own.png"
    cells = [str(own), "f", "30"][: columns.count(",") + 1]
    post("/gather/table/", table=ContentFile(f"{columns}\n{','.join(cells)}\n", "files.csv"))
    work()
    assert not Image.objects.exists()
    expected = {"category": "is not a URL", "age": "Labels without", "url": "not a web address"}
    assert expected[columns.rpartition(",")[2]] in researcher.get(AT + "/gather/").text


def test_only_the_command_advises_a_flag_for_missing_photographs(researcher, post, add):
    assert "--photos" in add(["file,gender,age", "a.png,female,30"])
    page = researcher.get(AT + "/gather/").text
    assert "No photographs came with the labels.</p>" in page
    assert "--photos" not in page


def test_the_start_button_confirms_the_number_of_searches(post):
    post("/categories/add/", words="cook\nnurse")
    assert "Make 6 searches now?" in post("/plans/new/", name="p", engines="bing", repeats=3)
