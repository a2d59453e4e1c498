"""The researcher's pages for analyses. They queue work and show cached results."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from analysis import kinds
from analysis.models import PACK, Run
from analysis.reports import to_plain
from analysis.web import access, result_cache, uploads
from analysis.web.analysis_request import AnalysisRequest, automatic_kinds, get_kind_or_pack
from analysis.web.forms import AnalysisForm
from analysis.web.pack import PACK_KIND
from audits.views import find_audit
from corpus.views.collections import find_collection, visible_collections
from crowd.views.console import find_study, visible_studies
from foundation.accounts.access import editable_projects, require_editor
from foundation.options.messages import for_page
from foundation.web.shortcuts import paginate

FILES_PER_PAGE = RUNS_PER_PAGE = 30


def study_results(request: HttpRequest, name: str) -> HttpResponse:
    study = find_study(request, name)
    automatic = automatic_kinds(study)
    runs = [result_cache.request_run(AnalysisRequest(kind, study)) for kind in automatic]
    context = {
        "study": study,
        "tab": "results",
        "sections": list(map(_run_context, runs)),
        "other_kinds": [k for k in kinds.for_design(study.document.design) if k not in automatic],
        "earlier": _page_of_runs(request, study.runs.exclude(pk__in=[run.pk for run in runs])),
    }
    return render(request, "analysis/results.html", context)


def study_kind(request: HttpRequest, name: str, kind: str) -> HttpResponse:
    study, chosen = find_study(request, name), access.find_kind(kind)
    if study.document.design not in chosen.studies:
        raise Http404
    return redirect(result_cache.request_run(AnalysisRequest(chosen, study)))


def collection_kind(request: HttpRequest, name: str, kind: str) -> HttpResponse:
    collection, chosen = find_collection(request, name), access.find_kind(kind)
    if not chosen.collections:
        raise Http404
    return redirect(result_cache.request_run(AnalysisRequest(chosen, collection=collection)))


def study_pack(request: HttpRequest, name: str) -> HttpResponse:
    study = find_study(request, name)
    form = AnalysisForm(request, AnalysisRequest(PACK_KIND, study), {})
    if analysis := form.save():
        return redirect(result_cache.request_run(analysis))
    context = {"study": study, "tab": "results", "kind": PACK_KIND, "form": form}
    return render(request, "analysis/pack.html", context)


def audit_results(request: HttpRequest, name: str) -> HttpResponse:
    audit = find_audit(request, name)
    if audit.state == audit.State.DRAFT:
        return redirect(audit)
    kind = kinds.get_kind(audit.kind.analysis)
    return redirect(result_cache.request_run(AnalysisRequest(kind, audit=audit)))


def index(request: HttpRequest) -> HttpResponse:
    context = {
        "kinds": kinds.all_kinds().values(),
        "earlier": _page_of_runs(request, access.visible_runs(request)),
        "page": paginate(request, access.visible_uploads(request), FILES_PER_PAGE),
        "editable": [project.pk for project in editable_projects(request.user)],
    }
    return render(request, "analysis/index.html", context)


def start(request: HttpRequest, kind: str) -> HttpResponse:
    chosen = access.find_kind(kind)
    form = AnalysisForm(request, AnalysisRequest(chosen), {})
    if analysis := form.save():
        return _show(analysis, needs_preview=bool(analysis.files))
    studies = visible_studies(request).order_by("-pk")
    context = {
        "kind": chosen,
        "form": form,
        "studies": [study for study in studies if study.document.design in chosen.studies],
        "collections": visible_collections(request).order_by("-pk") if chosen.collections else [],
        "roles": {name: role for name, role in chosen.roles.items() if role.listed},
    }
    return render(request, "analysis/start.html", context)


def run_page(request: HttpRequest, pk: int) -> HttpResponse:
    run = access.find_run(request, pk)
    shown = AnalysisRequest.from_run(run)
    form = AnalysisForm(request, shown, run.outcome)
    if analysis := form.save():
        return _show(analysis, needs_preview=not set(analysis.files) <= set(shown.files))
    # A pack is costly, and a busy study's would be out of date whenever it was ready.
    if run.kind != PACK and "settled" not in request.GET:
        result_cache.refresh(run)
    context = {**_run_context(run), "analysis": shown, "form": form}
    context |= {"study": run.study, "audit": run.audit, "tab": "results"}
    return render(request, f"analysis/{'pack' if run.kind == PACK else 'run'}.html", context)


def preview(request: HttpRequest, pk: int) -> HttpResponse:
    """The first rows of a run's uploads, with the roles that their columns were given."""
    run = access.find_run(request, pk)
    require_editor(request, run.project)  # The rows are unchanged, so they may have recruiter ids.
    shown = AnalysisRequest.from_run(run)
    if not shown.files:
        return redirect(run)
    form = AnalysisForm(request, shown, run.outcome)
    if analysis := form.save():
        has_new_files = not set(analysis.files) <= set(shown.files)
        return _show(analysis, needs_preview="preview" in request.POST or has_new_files)
    context = {**_run_context(result_cache.refresh(run)), "analysis": shown, "form": form}
    context |= {"inputs": run.outcome.get("inputs", []), "study": run.study, "tab": "results"}
    return render(request, "analysis/preview.html", context)


def _show(analysis: AnalysisRequest, *, needs_preview: bool) -> HttpResponse:
    run = result_cache.request_run(analysis)
    return redirect("run-preview", run.pk) if needs_preview else redirect(run)


def run_part(request: HttpRequest, pk: int) -> HttpResponse:
    """Polled while a job is running."""
    run = access.find_run(request, pk)
    return render(
        request, "analysis/_run.html", {**_run_context(run), "brief": "brief" in request.GET}
    )


def run_numbers(request: HttpRequest, pk: int) -> HttpResponse:
    run = access.find_run(request, pk)
    if "numbers" not in run.outcome:
        raise Http404
    access.record_download(request, run, "numbers.json")
    return JsonResponse(run.outcome["numbers"], json_dumps_params={"indent": 2})


def run_file(request: HttpRequest, pk: int, name: str) -> HttpResponseBase:
    return access.download_result(request, access.find_run(request, pk), name)


@require_POST
def delete_run(request: HttpRequest, pk: int) -> HttpResponse:
    run = access.find_run(request, pk)
    require_editor(request, run.project)
    result_cache.delete(run, by=request.user.get_username())
    messages.success(request, "The result was deleted. Its data was not.")
    return redirect("study-results", run.study.name) if run.study else redirect("analyses")


def upload(request: HttpRequest, pk: int) -> HttpResponseBase:
    return access.download_upload(request, access.find_upload(request, pk))


@require_POST
def delete_upload(request: HttpRequest, pk: int) -> HttpResponse:
    found = access.find_upload(request, pk)
    require_editor(request, found.project)
    uploads.delete(found, by=request.user.get_username())
    messages.success(request, f"{found.name} was deleted, with the results computed from it.")
    return redirect("analyses")


def _run_context(run: Run) -> dict[str, Any]:
    status = result_cache.get_status(run)
    run, kind = status.run, get_kind_or_pack(run.kind)
    render_text = partial(for_page, labels=kind.options.labels())
    report = to_plain(run.outcome.get("report", {}), render_text)

    def url(name: str) -> str:
        return reverse("run-file", args=[run.pk, name])

    figures = [
        {
            "name": name,
            "description": description,
            "url": url(name),
            "source": f"{url(name)}.svg?edition={run.kept_edition}",
        }
        for name, description in report.get("figures", {}).items()
    ]
    return {
        "kind": kind,
        "run": run,
        "status": status,
        "error": render_text(status.error),
        "report": report,
        "figures": figures,
        "tables": [(name, url(name)) for name in report.get("tables", [])],
        "archives": [(n, url(n)) for n in run.outcome.get("files", []) if n.endswith(".zip")],
    }


def _page_of_runs(request: HttpRequest, runs: QuerySet[Run]) -> Page:
    """Runs with their requests. It has its own query parameter, as the files are paged too."""
    latest = runs.filter(kind__in=kinds.all_kinds()).select_related("study").defer("outcome_json")
    paginator = Paginator(latest.order_by("-pk"), RUNS_PER_PAGE)
    page: Page = paginator.get_page(request.GET.get("results"))
    page.object_list = [(run, AnalysisRequest.from_run(run)) for run in page.object_list]
    return page
