"""Every page and figure that the walk of routes finds, opened in a browser under its own policy."""

import mimetypes
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.contrib.staticfiles import finders
from django.test import Client

from analysis.web import result_cache, run_job
from analysis.web.analysis_request import AnalysisRequest
from tests.support import analyses
from tests.support.browsers import chromium, watch_policy
from tests.support.routes import all_routes, paths, undone

POLICY = "Content-Security-Policy"
PATHS_PER_ROUTE = 8
SITE = "http://127.0.0.1"
"""Nothing listens there: the test answers each request itself."""

pytestmark = [pytest.mark.django_db, pytest.mark.xdist_group("every_route")]


def pages_of(secret):
    """By path, one for each route and set of templates."""
    client, found = Client(raise_request_exception=False), {}
    client.force_login(secret.owner)
    for route in all_routes():
        if route.endswith(("<ending>", ".zip", ".jpg", "files/<name>")) or "schema" in route:
            continue
        with undone():
            for path in paths(route, secret.values)[:PATHS_PER_ROUTE]:
                (response := client.get(path)).getvalue()
                assert "default-src" in response[POLICY], path
                if "text/html" in response.get("Content-Type", "") and response.templates:
                    templates = frozenset(template.name for template in response.templates)
                    found.setdefault(templates, (path, response))
    own = result_cache.request_run(
        AnalysisRequest(analyses.MEAN, files=[secret.table], settings={"draw": True})
    )
    run_job.compute(own.pk)
    drawn = [own.get_absolute_url(), f"{own.get_absolute_url()}files/mean.svg"]
    return dict(found.values()) | {path: client.get(path) for path in drawn}


def test_no_page_breaks_its_policy_and_the_policy_bites(secret):
    pages = pages_of(secret)
    assert len(pages) > 40
    assert list(pages.values())[-1]["Content-Type"] == "image/svg+xml"
    answers = {
        path: {"body": response.getvalue(), "headers": dict(response.headers)}
        for path, response in pages.items()
    }
    for path, response in pages.items():
        assert path.endswith(".svg") or "unsafe" not in response[POLICY]
    bad = b"<p style='color: red'>x</p><script>document.title = 'ran'</script>"
    control = {"/control/": {**answers["/"], "body": bad}}

    def answer(route):
        path = urlsplit(route.request.url).path
        if path.startswith("/static/") and (file := finders.find(path.removeprefix("/static/"))):
            route.fulfill(body=Path(file).read_bytes(), content_type=mimetypes.guess_type(file)[0])
        else:
            route.fulfill(**(answers | control).get(path, {"status": 404}))

    breaches = []
    with chromium() as browser:
        watch_policy(context := browser.new_context(), breaches)
        context.route("**/*", answer)
        page = context.new_page()
        for path in [*answers, *control]:
            page.goto(SITE + path)
            page.evaluate("new Promise((done) => setTimeout(done))")
        assert page.title() != "ran"
    assert [line.split(": ")[1] for line in sorted(breaches)] == [
        "/control/ script-src-elem inline",
        "/control/ style-src-attr inline",
    ]
