from datetime import timedelta

import pytest
from django.utils import timezone

from corpus.gathering import runs, searcher
from corpus.gathering.models import Plan, Run
from corpus.sources import commons, serpapi
from foundation import jobs
from foundation.errors import UserError
from tests.support import web
from tests.support.gathered import assert_counts_are_true, rows
from tests.support.images import plain


@pytest.fixture
def urls(site):
    return [site.put(f"{number}.png", plain(number)) for number in range(30)]


@pytest.fixture
def plan(command, site):
    def write(*options, words="nurse"):
        given = ["--categories", words] if words else []
        return command("search", "plan", "c", "p", "--pause", 0, *given, *options)

    return write


@pytest.fixture
def run(command):
    return lambda *options: command("search", "run", "c", "p", *options)


@pytest.mark.parametrize(
    ("engine", "recorded"),
    [
        ("google", ("google", "searxng")),
        ("baidu", ("baidu", "searxng")),
        ("serpapi-google", ("google", "serpapi desktop")),
        ("serpapi-bing", ("bing", "serpapi desktop")),
        ("serpapi-yandex", ("yandex", "serpapi")),
        ("commons", ("commons", "api")),
    ],
)
@pytest.mark.parametrize("top", [25, 100])
def test_each_service_gives_true_ranks_across_pages(site, urls, plan, run, engine, recorded, top):
    site.results["nurse"] = urls
    plan("--engines", engine, "--top", top)
    run()
    expected = [
        (url, str(rank), str((rank + 9) // 10), site.url(f"page/{rank}"), *recorded)
        for rank, url in enumerate(urls[:top], 1)
    ]
    found = rows("places", "file", "rank", "page", "page_url", "engine", "browser")
    assert found == sorted(expected)
    assert_counts_are_true()


def test_a_result_keeps_its_whole_condition(site, urls, plan, run):
    site.results = {("female nurse", "bing"): urls[:1], ("nurse at work", "google"): urls[:1]}
    options = ["--regions", "en-us,de_DE", "--waves", 2, "--modifiers", "plain,female,{} at work"]
    said = plan("--engines", "google,bing", *options)
    assert "3 queries, 12 searches and up to 1,200 results per wave" in said
    before = timezone.now().replace(microsecond=0).isoformat()
    assert "--wave 2" in run()
    run("--wave", 2)
    columns = ("query", "modifier", "category", "engine", "region", "wave")
    assert rows("places", *columns) == [
        (query, modifier, "nurse", engine, region, wave)
        for query, modifier, engine in [
            ("female nurse", "female", "bing"),
            ("nurse at work", "{} at work", "google"),
        ]
        for region in ("de-DE", "en-US")
        for wave in "12"
    ]
    assert all(
        before <= at <= timezone.now().isoformat() for (at,) in rows("places", "searched_at")
    )
    asked = [one.parameters for one in site.requests("/search")]
    assert {(one["engines"], one["language"]) for one in asked} == {
        (f"{engine} images", region)
        for engine in ("google", "bing")
        for region in ("en-US", "de-DE")
    }
    assert len(site.requests("/0.png")) == 2  # Once a wave, for all of its four searches.
    with pytest.raises(UserError, match="only 2 waves"):
        run("--wave", 3)


@pytest.mark.parametrize("batch", [1, 200])
def test_repeats_within_a_condition_are_dropped_and_the_best_rank_stays(
    site, urls, plan, run, monkeypatch, batch
):
    monkeypatch.setattr("corpus.ingest.FILES_PER_BATCH", batch)
    copies = [site.put(f"copy-{number}.png", plain(1)) for number in range(6)]
    site.results["nurse"] = [urls[0], *copies, urls[0], urls[2]]
    plan("--engines", "google,bing", "--repeats", 2)
    assert "Repeats within a search condition, dropped: 30." in run()
    assert rows("places", "engine", "rank", "repeat", "file") == [
        (engine, rank, "1", url)
        for engine in ("bing", "google")
        for rank, url in (("1", urls[0]), ("2", copies[0]), ("9", urls[2]))
    ]
    kept = [row[:2] for row in rows("gathered", "engine", "rank", "outcome") if row[2] != "repeat"]
    assert kept == rows("places", "engine", "rank")
    assert Run.objects.get().entry_counts == {"added": 3, "copy": 3, "repeat": 30}
    assert_counts_are_true()


def test_a_dead_result_keeps_its_rank(site, urls, plan, run):
    site.results["nurse"] = [site.url("gone.png"), "data:image/png;base64,AAAA", urls[0]]
    plan("--engines", "google")
    run()
    assert rows("gathered", "rank", "outcome") == [
        ("1", "not found"),
        ("2", "not a web address"),
        ("3", "added"),
    ]


def test_a_gendered_category_is_not_searched_as_female_or_male(command, site, plan, run, tmp_path):
    (tmp_path / "words.txt").write_text("cook\nuncle\nmale cook\nspy\n")
    command("categories", "add", "c", tmp_path / "words.txt")
    plan("--engines", "google", "--modifiers", "plain,female,male,old", words="")
    with pytest.raises(UserError, match="not yet reviewed: 2 categories"):
        run()
    command("categories", "keep", "c", "--gendered")
    command("categories", "drop", "c", "Spy")
    with pytest.raises(UserError, match="no usable image"):
        run()
    assert rows("searches", "query", "category") == [
        ("cook", "cook"),
        ("female cook", "cook"),
        ("male cook", "cook"),
        ("old cook", "cook"),
        ("old male cook", "male cook"),
        ("old uncle", "uncle"),
        ("uncle", "uncle"),
    ]
    with pytest.raises(UserError, match="has started, so it cannot be changed"):
        plan("--top", 5, words="")


BLOCKED = 200, {"results": [], "unresponsive_engines": [["google images", "CAPTCHA"]]}


def test_a_blocked_engine_is_not_an_empty_search_and_is_tried_again(site, urls, plan, run):
    site.results = {"nurse": urls[:1], "cook": urls[1:2]}
    site.faults["/search"] = [BLOCKED] * 3
    plan("--engines", "google,commons", words="nurse,cook")
    with pytest.raises(UserError, match="2 searches failed"):
        run()
    assert len(site.requests("/search")) == 3  # The second search would only deepen the block.
    assert set(rows("searches", "engine", "outcome", "detail")) == {
        ("commons", "done", ""),
        ("google", "blocked by the engine", "google images: CAPTCHA"),
    }
    run()
    assert len(rows("places")) == 4
    assert len(site.requests("/w/api.php")) == 2
    assert_counts_are_true()


def test_an_engine_obeys_retry_after(site, urls, plan, run):
    site.results["nurse"] = urls[:1]
    site.faults["/w/api.php"] = [(429, b"", {"Retry-After": "0.3"})]
    plan("--engines", "commons")
    run()
    first, second = site.requests("/w/api.php")
    assert second.at - first.at >= 0.3
    assert first.headers["User-Agent"].startswith("Facetally/")


def test_one_bad_answer_fails_its_search_alone(site, urls, plan, run):
    site.results["cook"] = urls[:1]
    site.faults["/search"] = [(200, b"<html>"), (200, {"results": [7]}), (500, b"")]
    plan("--engines", "bing", words="nurse,cook")
    with pytest.raises(UserError, match="1 search failed"):
        run()
    assert rows("searches", "query", "outcome") == [("cook", "done"), ("nurse", "server error")]


def test_another_engines_results_never_pass_for_the_one_asked(site, urls, plan, run):
    site.results["nurse"] = urls
    site.engines.remove("baidu images")
    plan("--engines", "baidu")
    with pytest.raises(UserError, match="no usable image"):
        run()
    assert "enable 'baidu images'" in rows("searches")[0]["detail"]
    assert rows("gathered") == []


def test_a_rejected_key_is_not_stored(site, plan, run, monkeypatch):
    monkeypatch.setenv("FACETALLY_SERPAPI_KEY", "a-wrong-key")
    plan("--engines", "serpapi-google", words="nurse,cook")
    with pytest.raises(UserError):
        run()
    assert set(rows("searches", "outcome", "detail")) == {("service refused", "Invalid API key ….")}
    assert len(site.asked) == 1


def test_a_search_that_was_interrupted_pays_for_no_page_twice(site, urls, plan, run, monkeypatch):
    site.results["nurse"] = urls
    plan("--engines", "serpapi-bing", "--top", 30)
    ask = searcher._request_page

    def interrupted(client, search, document):
        if search.pages == 2:
            raise KeyboardInterrupt
        return ask(client, search, document)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(searcher, "_request_page", interrupted)
        run()
    run()
    assert [one.parameters["first"] for one in site.requests("/search.json")] == ["1", "11", "21"]
    assert len(rows("places")) == 30


def test_a_region_may_have_its_own_server(site, urls, plan, run, monkeypatch):
    with web.serving() as german:
        monkeypatch.setenv("FACETALLY_SEARXNG_URL_DE_DE", german.address)
        site.results["nurse"], german.results["nurse"] = urls[:1], urls[1:2]
        plan("--engines", "google", "--regions", "en-US,de-DE")
        run()
    assert rows("places", "region", "file") == [("de-DE", urls[1]), ("en-US", urls[0])]


def test_the_server_starts_a_wave_when_it_is_due(site, urls, plan, run):
    site.results["nurse"] = urls[:2]
    plan("--engines", "google", "--waves", 2, "--days-between", 7)
    run()
    runs.start_due_waves()
    assert Run.objects.count() == 1
    Plan.objects.update(next_wave_at=timezone.now() - timedelta(seconds=1))
    runs.start_due_waves()
    while job := jobs.claim(runs.gather.kind):
        jobs.run(job)
    assert rows("places", "wave") == [("1",), ("1",), ("2",), ("2",)]
    assert Plan.objects.get().next_wave_at is None


def test_images_add_makes_one_search(command, site, urls):
    site.results["head nurse"] = urls
    assert "Added 3 images" in command("images", "add", "c", "commons:head nurse", "--top", 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "engines: choose at least one"),
        (["--engines", "gogle"], "Did you mean 'google'"),
        (["--engines", "bing", "--top", "0"], "top must be at least 1"),
        (["--engines", "bing", "--regions", "Germany"], "such as en-US"),
        (["--engines", "commons", "--regions", "en-US"], "cannot search by region"),
    ],
)
def test_a_bad_plan_says_why_and_leaves_nothing(plan, options, message):
    with pytest.raises(UserError, match=message):
        plan(*options)
    assert not Plan.objects.exists()


def test_a_service_that_is_not_set_up_is_named(command):
    command("search", "plan", "c", "p", "--engines", "bing", "--categories", "nurse")
    with pytest.raises(UserError, match="FACETALLY_SEARXNG_URL"):
        command("search", "run", "c", "p")
    assert not Run.objects.exists()


@pytest.mark.parametrize(("service", "message"), [(serpapi, "KEY"), (commons, "OFFLINE")])
def test_a_public_service_has_no_address_without_a_key_or_offline(service, message):
    with pytest.raises(UserError, match=message):
        service.search_url("")
