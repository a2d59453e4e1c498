import json
import logging

import pytest
from django.http import HttpResponse, JsonResponse
from django.utils.html import format_html

from foundation.logs import RedactionFilter
from foundation.options.messages import END, START, by_audience, mention
from foundation.options.middleware import RenderMentions

ADVICE = by_audience(command=f"Run it with {mention('by')}.", page=f"Use {mention('by', '<a>')}.")


def respond(rf, response, path="/"):
    return RenderMentions(lambda request: response)(rf.get(path)).text


def test_a_page_gets_labels_which_are_escaped(rf):
    page = HttpResponse(format_html('<p title="{}">{}</p>', mention("by"), ADVICE))
    assert respond(rf, page) == '<p title="“By”">Use “By” set to &lt;a&gt;.</p>'


def test_plain_text_gets_labels(rf):
    assert respond(rf, HttpResponse(ADVICE, "text/plain")) == "Use “By” set to <a>."


@pytest.mark.parametrize("is_ascii", [True, False])
@pytest.mark.parametrize(
    ("path", "expected"), [("/", "Use “By” set to <a>."), ("/api/x/", "Run it with `by`.")]
)
def test_json_gets_its_readers_words(rf, path, expected, is_ascii):
    body = {"errors": [ADVICE], "typed": [START, END], "count": 0.1}
    response = JsonResponse(body, json_dumps_params={"ensure_ascii": is_ascii})
    assert json.loads(respond(rf, response, path)) == {**body, "errors": [expected]}


def test_users_text_cannot_hide_markup(rf):
    cells = START + '{"page": "", "x": "', '"}' + END
    html = format_html("<td>{}</td><td>{}</td>", *cells)
    assert respond(rf, HttpResponse(html)) == html


def test_a_file_is_never_changed(rf):
    assert respond(rf, HttpResponse(ADVICE, "text/csv")) == ADVICE


def test_the_site_renders_an_error_that_a_view_passes_on_unchanged(researcher, monkeypatch):
    page = HttpResponse(format_html("{}", ADVICE))
    monkeypatch.setattr("analysis.web.views.pages.render", lambda *args: page)
    response = researcher.get("/analyses/")
    assert response.text == "Use “By” set to &lt;a&gt;."
    assert int(response["Content-Length"]) == len(response.content)


def test_the_log_gets_the_commands_words():
    error = ValueError(ADVICE)
    record = logging.makeLogRecord({"msg": ADVICE, "exc_info": (ValueError, error, None)})
    RedactionFilter().filter(record)
    assert (record.msg, record.exc_text) == ("Run it with --by.", "ValueError: Run it with --by.")
