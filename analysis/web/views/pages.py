"""The researcher's pages for analyses. They queue work and show what is kept, and compute none."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis import kinds
from analysis.interface import Kind
from analysis.models import PACK
from analysis.web import downloads, result_cache, uploads, visible
from analysis.web.analysis_request import AnalysisRequest
from analysis.web.forms import OrderForm
from analysis.web.pack import PACK_KIND
from analysis.web.views import context as showing
from audits.views import find_audit
from corpus.views.collections import find_collection, visible_collections
from crowd.views.console import find_study, visible_studies
from foundation.accounts import access
from foundation.accounts.views import page_of

FILES_PER_PAGE = 30


def study_results(request: HttpRequest, name: str) -> HttpResponse:
    study = find_study(request, name)
    design = study.document.design
    suited = kinds.for_design(design)
    runs = [
        result_cache.ask(AnalysisRequest(kind, study))
        for kind in suited
        if kind.runs_unasked(study)
    ]
    context = {
        "study": study,
        "tab": "results",
        "sections": list(map(showing.context, runs)),
        "other_kinds": [kind for kind in suited if not kind.runs_unasked(study)],
        "earlier": showing.listed(request, study.runs.exclude(pk__in=[run.pk for run in runs])),
    }
    return render(request, "analysis/results.html", context)


def study_kind(request: HttpRequest, name: str, kind: str) -> HttpResponse:
    study, chosen = find_study(request, name), _find_kind(kind)
    if study.document.design not in chosen.studies:
        raise Http404
    return redirect(result_cache.ask(AnalysisRequest(chosen, study)))


def collection_kind(request: HttpRequest, name: str, kind: str) -> HttpResponse:
    collection, chosen = find_collection(request, name), _find_kind(kind)
    if not chosen.collections:
        raise Http404
    return redirect(result_cache.ask(AnalysisRequest(chosen, collection=collection)))


def study_pack(request: HttpRequest, name: str) -> HttpResponse:
    study = find_study(request, name)
    form = OrderForm(request, AnalysisRequest(PACK_KIND, study), {})
    if order := form.order():
        return redirect(result_cache.ask(order))
    context = {"study": study, "tab": "results", "kind": PACK_KIND, "form": form}
    return render(request, "analysis/pack.html", context)


def audit_results(request: HttpRequest, name: str) -> HttpResponse:
    audit = find_audit(request, name)
    if audit.state == audit.State.DRAFT:
        return redirect(audit)
    return redirect(
        result_cache.ask(AnalysisRequest(kinds.named(audit.kind.analysis), audit=audit))
    )


def index(request: HttpRequest) -> HttpResponse:
    context = {
        "kinds": kinds.by_name().values(),
        "earlier": showing.listed(request, visible.runs(request)),
        "page": page_of(request, visible.uploads(request), FILES_PER_PAGE),
        "editable": [project.pk for project in access.editable_projects(request.user)],
    }
    return render(request, "analysis/index.html", context)


def start(request: HttpRequest, kind: str) -> HttpResponse:
    chosen = _find_kind(kind)
    form = OrderForm(request, AnalysisRequest(chosen), {})
    if order := form.order():
        return redirect(result_cache.ask(order))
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
    run = get_object_or_404(visible.runs(request), pk=pk)
    shown = AnalysisRequest.of(run)
    form = OrderForm(request, shown, run.outcome)
    if order := form.order():
        return redirect(result_cache.ask(order))
    # A pack is costly, and a busy study's would be out of date whenever it was ready.
    if run.kind != PACK and "settled" not in request.GET:
        result_cache.refresh(run)
    context = {**showing.context(run), "order": shown, "form": form}
    context |= {"study": run.study, "audit": run.audit, "tab": "results"}
    return render(request, f"analysis/{'pack' if run.kind == PACK else 'run'}.html", context)


def run_part(request: HttpRequest, pk: int) -> HttpResponse:
    """Polled while a job is at work."""
    run = get_object_or_404(visible.runs(request), pk=pk)
    return render(
        request, "analysis/_run.html", {**showing.context(run), "brief": "brief" in request.GET}
    )


def run_numbers(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(visible.runs(request), pk=pk)
    if "numbers" not in run.outcome:
        raise Http404
    downloads.record(request, run, "numbers.json")
    return JsonResponse(run.outcome["numbers"], json_dumps_params={"indent": 2})


def run_file(request: HttpRequest, pk: int, name: str) -> HttpResponseBase:
    return downloads.kept_file(request, get_object_or_404(visible.runs(request), pk=pk), name)


@require_POST
def delete_run(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(visible.runs(request), pk=pk)
    access.require_editor(request, run.project)
    result_cache.delete(run, by=request.user.get_username())
    messages.success(request, "The result is deleted. Its data is not.")
    return redirect("study-results", run.study.name) if run.study else redirect("analyses")


def upload(request: HttpRequest, pk: int) -> HttpResponseBase:
    return downloads.upload(request, get_object_or_404(visible.uploads(request), pk=pk))


@require_POST
def delete_upload(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(visible.uploads(request), pk=pk)
    access.require_editor(request, found.project)
    uploads.delete(found, by=request.user.get_username())
    messages.success(request, f"{found.name} is deleted, with the results that came from it.")
    return redirect("analyses")


def _find_kind(name: str) -> Kind:
    if name not in kinds.by_name():
        raise Http404
    return kinds.named(name)
