"""Drafts, empty collections and plans that have not run can be deleted, and nothing else."""

import pytest
from django.core.files.base import ContentFile

from analysis.models import Run
from analysis.web import result_cache
from analysis.web.analysis_request import AnalysisRequest
from corpus import collections, upload_jobs
from corpus.gathering import plans
from corpus.gathering.models import Plan
from corpus.models import Collection
from crowd.models import Study
from crowd.studies import lifecycle
from foundation.accounts import researchers
from foundation.errors import UserError
from foundation.files import storage
from foundation.models import AuditEvent, Job
from tests.support.analyses import install_mean
from tests.support.console import fields_of, submit, words_of
from tests.support.labelling import make_collection, make_study

BY = "a colleague"


@pytest.fixture
def empty(db):
    return collections.create(researchers.default_project(), "empty", by=BY)


def deleted():
    return list(AuditEvent.objects.filter(action="deleted").values_list("by", "subject"))


def test_a_draft_goes_after_a_question_with_the_results_that_read_it(researcher, monkeypatch):
    draft = make_study(draft=True)
    other = make_study(name="other", collection=make_collection(2, "others"))
    mean = install_mean(monkeypatch)
    result_cache.request_run(AnalysisRequest(mean, other, settings={"more": [draft]}))
    page = researcher.get("/studies/faces/delete/")
    assert "Delete the draft 'faces'?" in words_of(page) and Study.objects.count() == 2
    submit(researcher, "/studies/faces/delete/", page=page)
    assert (Study.objects.get(), Run.objects.count()) == (other, 0)
    assert ("researcher", "faces") in deleted()
    assert "has been opened" in words_of(researcher.post("/studies/other/delete/", follow=True))


def test_an_old_page_deletes_no_namesake_and_no_study_opened_since(researcher, command):
    draft = make_study(draft=True)
    page = researcher.get("/studies/faces/delete/")
    with pytest.raises(UserError, match="add --yes"):
        command("delete", "study", "faces")
    lifecycle.clone(draft, "copy")
    assert command("delete", "study", "faces", "--yes") == "Deleted the draft 'faces'.\n"
    again = lifecycle.clone(Study.objects.get(), "faces")
    assert "created after" in words_of(submit(researcher, "/studies/faces/delete/", page=page))
    page = researcher.get("/studies/faces/delete/")
    lifecycle.open_study(again)
    assert "has been opened" in words_of(submit(researcher, "/studies/faces/delete/", page=page))


def test_a_collection_goes_only_while_nothing_is_in_it_or_on_its_way(researcher, command, empty):
    make_collection(1, "full")
    with pytest.raises(UserError, match="holds images"):
        command("delete", "collection", "full", "--yes")
    draft = make_study(collection=empty, draft=True)
    with pytest.raises(UserError, match="used by the study 'faces'"):
        command("delete", "collection", "empty", "--yes")
    draft.delete()
    intake = upload_jobs.receive_upload(
        empty.project, "empty", [ContentFile(b"no", "a.jpg")], by=BY
    )
    with pytest.raises(UserError, match="being added"):
        command("delete", "collection", "empty", "--yes")

    Job.objects.update(state=Job.State.FAILED)
    plans.save(empty, "march", {"engines": ["google"]}, by=BY)
    assert "with 1 search plan" in words_of(submit(researcher, "/collections/empty/delete/"))
    assert (Collection.objects.get().name, deleted()) == ("full", [("researcher", "empty")])
    assert (Job.objects.count(), list(storage.walk(intake.folder))) == (0, [])


def test_a_plan_goes_until_it_has_started(researcher, command, empty):
    first, second = (plans.save(empty, name, {"engines": ["google"]}, by=BY) for name in "ab")
    second.runs.create(collection=empty, source="b, wave 1", wave=1)
    with pytest.raises(UserError, match="has started"):
        command("delete", "plan", "empty", "b", "--yes")
    submit(researcher, f"/collections/empty/plans/{first.pk}/delete/")
    assert (Plan.objects.get(), deleted()) == (second, [("researcher", "empty")])


def test_a_second_tab_does_not_overwrite_a_plan_unawares(researcher, empty):
    plan = plans.save(empty, "march", {"engines": ["google"]}, by=BY)
    address = f"/collections/empty/plans/{plan.pk}/"
    page = researcher.get(address)
    submit(researcher, address, {"top": "7"})
    page = submit(researcher, address, {"waves": "3"}, page)
    assert "saved elsewhere" in page.text and Plan.objects.get().document["top"] == 7
    assert fields_of(page)["waves"] == "3"
    submit(researcher, address, page=page)
    assert Plan.objects.get().document["waves"] == 3
