"""The console's forms. What is typed on a plan applies, whichever button is pressed."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from audits.calls import rates
from audits.models import Audit
from tests.support.analyses import work
from tests.support.calling import resume_audit, run
from tests.support.resumes import Writer

SAVE, START = "/audits/cv/terms/", "/audits/cv/change/"
EMPTY = dict.fromkeys(["budget", *rates.PRICES], "") | {"concurrency": "8", "change": "start"}
TYPED = EMPTY | {"budget": "2", "price_call": "0.5"}


def stored(audit):
    audit.refresh_from_db()
    return audit.state, audit.budget, rates.get_meter(audit).price_call


@pytest.mark.parametrize(("button", "state"), [(SAVE, "draft"), (START, "running")])
def test_each_button_keeps_the_budget_and_the_prices(server, researcher, button, state):
    audit = resume_audit()
    for _ in range(2):
        assert researcher.post(button, TYPED).status_code == 302
    assert stored(audit) == (state, 2, 0.5)
    assert audit.project.audit_events.filter(action__in=["started", "resumed"]).count() <= 1


def test_an_emptied_budget_is_removed(server, researcher, command):
    server.chat, audit = Writer(), resume_audit(resumes=4)
    researcher.post(START, TYPED)
    work()
    assert (stored(audit), server.billed) == (("stopped", 2, 0.5), 4)
    researcher.post(START, TYPED | {"budget": ""})
    work()
    assert (stored(audit), server.billed) == (("done", None, 0.5), 8)

    other = resume_audit("other", price_call=1)
    command("audit", "resume", "other", "--plan", "--budget", 3)
    command("audit", "resume", "other", "--plan", "--no-budget")
    assert stored(other) == ("draft", None, 1)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"price_in": "3"}, "together"),
        ({"price_call": ""}, "A budget needs prices"),
        ({"price_call": "-1"}, "greater than or equal to 0"),
    ],
)
def test_a_refused_form_stores_nothing_and_keeps_what_was_typed(server, researcher, slip, message):
    audit = resume_audit()
    page = researcher.post(START, TYPED | slip).text
    assert message in page
    assert 'name="budget" value="2"' in page
    assert stored(audit) == ("draft", None, None)


def test_an_old_tab_is_told_that_a_running_audit_keeps_its_budget(server, researcher):
    audit = resume_audit()
    researcher.post(START, TYPED)
    assert "Stop it first" in researcher.post(SAVE, TYPED | {"budget": "1"}).text
    assert stored(audit) == ("running", 2, 0.5)


def test_an_old_tab_does_not_remove_a_newer_budget(server, researcher):
    audit = resume_audit()
    old = EMPTY | {"shown": researcher.get("/audits/cv/").context["form"].stored_values}
    researcher.post(SAVE, old | TYPED)
    assert "budget (2.00) or the prices were saved after" in researcher.post(START, old).text
    assert stored(audit) == ("draft", 2, 0.5)


@pytest.mark.parametrize(
    ("kind", "fields", "label"),
    [
        ("embeddings", {}, "Categories"),
        ("embeddings", {"layer": 2}, "Hugging Face models"),
        ("postings", {"toml": "postings = 'p.csv'"}, "Word vectors"),
        ("resumes", {}, "Server"),
        ("images", {}, "Images to import"),
        ("images", {"occupation": "jobs.txt"}, "File of occupations"),
    ],
)
def test_an_error_names_the_field_and_no_flag(server, researcher, kind, fields, label):
    page = researcher.post(f"/new/audit/{kind}/", {"name": "a", **fields}).text
    assert f"“{label}”" in page
    assert not re.search(r" --[a-z]|\ufdd0", page)


def test_a_stored_error_is_worded_for_whoever_reads_it(server, researcher, command):
    assert run(resume_audit(), budget=1) == "failed"
    assert "Give “Price per million prompt tokens” and" in researcher.get("/audits/cv/").text
    assert "Give --price-in and --price-out, or --price-call." in command("audit", "show", "cv")


def test_an_unticked_box_does_not_override_the_audit_file(server, researcher):
    form = {"name": "art", "server": "test", "model": "m", "toml": "[labelling]\npilot = true"}
    form["occupations"], form["images"] = SimpleUploadedFile("jobs.txt", b"poet\ncook\n"), 2
    assert "4 calls to go" in researcher.post("/new/audit/images/", form, follow=True).text
    assert Audit.objects.get().document.labelling.pilot
