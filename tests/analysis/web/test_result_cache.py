from dataclasses import replace

import pytest

import crowd.signals
from analysis import kinds
from analysis.models import Run, Upload
from analysis.stored import loaders, tables
from analysis.web import result_cache, uploads
from analysis.web.analysis_request import AnalysisRequest
from annotation.assignment import ledger
from foundation import jobs
from foundation.errors import UserError
from foundation.models import Job, Project
from tests.support.analyses import HEIGHTS, install_mean, upload, work
from tests.support.labelling import labelled_study, make_collection


@pytest.fixture
def study(mean):
    return labelled_study(4)


@pytest.fixture
def stored(settings):
    root = settings.MEDIA_ROOT
    return lambda: sorted(
        p.name for p in root.rglob("*") if p.is_file() and p.parent.name != "erasures"
    )


@pytest.fixture
def meanwhile(mean, monkeypatch):
    """Have something happen once, when an analysis has read its data and is not yet done."""

    def arrange(event):
        compute, events = mean.code.run, [event]

        def run(table, settings):
            if events:
                events.pop()(table)
            return compute(table, settings)

        monkeypatch.setattr(mean.code, "run", run)

    return arrange


def finished(analysis):
    run = result_cache.request_run(analysis)
    work()
    return result_cache.get_status(run)


def add_data(study):
    ledger.add_to_tally(study.pk, {})


def withdraw(study):
    crowd.signals.withdrawn.send(None, person=None, study=study)


def test_asking_queues_and_only_a_worker_computes(mean, study):
    run = result_cache.request_run(AnalysisRequest(mean, study))
    assert (result_cache.get_status(run).state, run.outcome) == ("queued", {})
    work()
    status = result_cache.get_status(run)
    assert (status.state, status.is_current) == ("done", True)
    assert status.run.outcome["numbers"]["mean"] == 5


def test_a_result_is_kept_for_the_same_settings_however_they_are_given(mean, study):
    first = finished(AnalysisRequest(mean, study)).run
    assert (
        result_cache.request_run(AnalysisRequest(mean, study, settings={"scale": 1.0, "words": []}))
        == first
    )
    assert not Job.objects.exists()
    assert (
        finished(AnalysisRequest(mean, study, settings={"scale": 2})).run.outcome["numbers"]["mean"]
        == 10
    )


def test_new_data_outdates_a_result_and_asking_replaces_it(mean, study, stored):
    run = finished(AnalysisRequest(mean, study)).run
    add_data(study)
    assert (result_cache.get_status(run).is_current, Job.objects.exists()) == (False, False)
    again = finished(AnalysisRequest(mean, study))
    assert (again.run, again.is_current, stored()) == (run, True, ["values.rows"])
    assert again.run.computed_at > run.computed_at


def test_a_study_in_a_setting_outdates_the_result_too(mean, study):
    run = finished(AnalysisRequest(mean, files=[upload(HEIGHTS)], settings={"more": [study]})).run
    assert run.outcome["numbers"]["more"] == [12]
    add_data(study)
    assert not result_cache.get_status(run).is_current
    withdraw(study)
    assert result_cache.get_status(run).run.outcome == {}


def test_a_change_during_the_work_is_not_hidden(mean, study, meanwhile):
    meanwhile(lambda table: add_data(study))
    status = finished(AnalysisRequest(mean, study))
    assert (status.state, status.is_current) == ("done", False)


def test_asking_after_a_change_during_the_work_computes_again(mean, study, meanwhile):
    meanwhile(
        lambda table: (add_data(study), result_cache.request_run(AnalysisRequest(mean, study)))
    )
    status = finished(AnalysisRequest(mean, study))
    assert status.is_pending
    work()
    assert result_cache.get_status(status.run).is_current


def test_progress_is_seen_while_it_works(mean, study, meanwhile):
    seen = []
    run = result_cache.request_run(AnalysisRequest(mean, study))
    meanwhile(
        lambda table: (
            table.progress("Drawing lots", 2, 5),
            seen.append(result_cache.get_status(run)),
        )
    )
    work()
    assert seen[0].state == "running"
    assert seen[0].run.progress == {"words": "Drawing lots", "done": 2, "total": 5}


def test_a_withdrawal_erases_results_at_once(
    mean, study, stored, django_capture_on_commit_callbacks
):
    run = finished(AnalysisRequest(mean, study)).run
    other = finished(AnalysisRequest(mean, labelled_study(2, "other"))).run
    with django_capture_on_commit_callbacks(execute=True):
        withdraw(study)
    assert (Run.objects.get(pk=run.pk).outcome, stored()) == ({}, ["values.rows"])
    assert result_cache.get_status(other).state == "done"


def test_a_withdrawal_during_the_work_keeps_nothing_of_it(mean, study, stored, meanwhile):
    meanwhile(lambda table: withdraw(study))
    status = finished(AnalysisRequest(mean, study))
    assert (status.is_pending, status.run.outcome, stored()) == (True, {}, [])
    work()
    assert result_cache.get_status(status.run).state == "done"


def test_bad_data_is_kept_as_an_error_with_the_columns_to_choose_from(mean):
    status = finished(AnalysisRequest(mean, files=[upload("a,b\n1,2\n")]))
    assert (status.state, status.run.outcome["offered"]) == ("failed", ["a", "b"])
    assert status.error.startswith("table.csv has no column for the value.")


def test_a_crash_is_reported_and_asking_again_retries(mean, study, meanwhile, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_ATTEMPTS", 1)
    meanwhile(lambda table: 1 / 0)
    assert (
        finished(AnalysisRequest(mean, study)).error == "It could not be computed: division by zero"
    )
    assert finished(AnalysisRequest(mean, study)).state == "done"


@pytest.mark.parametrize(("automatic", "times"), [(["face-labelling"], 1), ([], 2)])
def test_only_the_results_tabs_kinds_share_one_reading(study, monkeypatch, automatic, times):
    reads = []

    def from_study(study, settings):
        reads.append(study)
        return tables.read_table(study, "labels")

    monkeypatch.setattr(loaders, "find_loader", lambda kind, subject: from_study)
    twins = [install_mean(monkeypatch, name=name, automatic=automatic) for name in ("mean", "twin")]
    runs = [result_cache.request_run(AnalysisRequest(kind, study)) for kind in twins]
    work()
    found = [result_cache.get_status(run).run.outcome["numbers"] for run in runs]
    assert [(one["kind"], one["mean"]) for one in found] == [("mean", 5), ("twin", 5)]
    assert reads == [study] * times


def test_deleting_a_file_deletes_what_came_from_it(mean, stored):
    file = upload(HEIGHTS)
    assert upload(HEIGHTS) == file
    finished(AnalysisRequest(mean, files=[file]))
    assert len(stored()) == 2
    uploads.delete(file)
    work()
    assert (Run.objects.count(), stored()) == (0, [])


def test_deleting_a_collections_result_is_logged_under_the_collection(db):
    collection = make_collection()
    request = AnalysisRequest(kinds.get_kind("detection"), collection=collection)
    result_cache.delete(result_cache.request_run(request))
    assert collection.project.audit_events.get(action="deleted").subject == "photos"


def test_invalid_requests_are_rejected(mean, study):
    file, copy = upload(HEIGHTS), upload(HEIGHTS, "copy.csv")
    foreign = upload(HEIGHTS, project=Project.objects.create(name="Other"))
    for analysis, message in [
        (AnalysisRequest(mean), "a collection or files"),
        (AnalysisRequest(mean, study, [file]), "only by itself"),
        (AnalysisRequest(mean, files=[file, copy]), "count their rows twice"),
        (AnalysisRequest(mean, study, settings={"matches": foreign}), "one project"),
        (AnalysisRequest(mean, study, settings={"matches": "matches.csv"}), "--matches"),
        (AnalysisRequest(replace(kinds.get_kind("mean"), studies={}), study), "reads files"),
    ]:
        with pytest.raises(UserError, match=message):
            result_cache.request_run(analysis)
    assert not Run.objects.exists()


def test_a_request_keeps_the_cache_key_that_earlier_releases_stored(db):
    files = [Upload(pk=2, name="ratings.csv", project=Project.objects.create(name="Other"))]
    analysis = AnalysisRequest(kinds.get_kind("consensus"), files=files, columns={"coder": "coder"})
    assert analysis.cache_key().startswith("0acf3dd5b80e0a9c")
