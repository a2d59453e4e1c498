"""The console's pages for audits. They queue the work, and a worker does it."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from audits import drafts, kinds, runner, tables
from audits.files import Origin
from audits.forms import AuditForm
from audits.models import Audit
from audits.plan_form import PlanForm
from foundation.accounts import access
from foundation.accounts.audit_log import record_export
from foundation.accounts.project_choice import chosen_project
from foundation.errors import UserError
from foundation.tables import writer

State = Audit.State


def visible_audits(request: HttpRequest) -> QuerySet[Audit]:
    return Audit.objects.filter(project__in=access.visible_projects(request.user))


def find_audit(request: HttpRequest, name: str) -> Audit:
    return runner.settle(get_object_or_404(visible_audits(request), name=name))


def choose_kind(request: HttpRequest) -> HttpResponse:
    context = {
        "project": chosen_project(request),
        "projects": access.editable_projects(request.user),
        "kinds": kinds.by_name().values(),
    }
    return render(request, "audits/kinds.html", context)


@require_http_methods(["GET", "POST"])
def create(request: HttpRequest, kind: str) -> HttpResponse:
    project = chosen_project(request)
    if (chosen := kinds.by_name().get(kind)) is None:
        raise Http404
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = AuditForm(chosen, *posted)
    if form.is_valid():
        try:
            origin = Origin(console=True, uploads=form.uploads())
            name, by = form.cleaned_data["name"], request.user.get_username()
            return redirect(
                drafts.create(chosen, name, *form.layers(), origin=origin, project=project, by=by)
            )
        except UserError as error:
            form.add_error(None, str(error))
    context = {"project": project, "kind": chosen, "form": form}
    return render(request, "audits/new.html", context, status=400 if form.errors else 200)


def overview(request: HttpRequest, name: str, refused: PlanForm | None = None) -> HttpResponse:
    audit = find_audit(request, name)
    context = {**_progress(audit), "tab": "progress"}
    if refused or audit.state not in (State.RUNNING, State.DONE):
        context |= {"form": refused or PlanForm(audit), "paid": audit.kind.calls_server(audit)}
        try:
            context["plan"] = audit.kind.plan(audit)
        except UserError as error:
            context["problem"] = error
    return render(request, "audits/overview.html", context, status=400 if refused else 200)


def progress(request: HttpRequest, name: str) -> HttpResponse:
    return render(request, "audits/_progress.html", _progress(find_audit(request, name)))


def _progress(audit: Audit) -> dict[str, Any]:
    return {"audit": audit, "standing": audit.kind.standing(audit)}


@require_POST
def change(request: HttpRequest, name: str) -> HttpResponse:
    audit = find_audit(request, name)
    access.require_editor(request, audit.project)
    asked, by = request.POST.get("change"), request.user.get_username()
    try:
        if asked == "discard":
            drafts.discard(audit, by=by)
            messages.success(request, f"The audit {name} is discarded.")
            return redirect("home")
        if asked == "stop":
            runner.stop(audit, by=by)
        elif asked == "start":
            return apply_plan(request, name, start=True)
    except UserError as error:
        messages.error(request, str(error))
    return redirect(audit)


@require_POST
def apply_plan(request: HttpRequest, name: str, start: bool = False) -> HttpResponse:
    audit = find_audit(request, name)
    access.require_editor(request, audit.project)
    form = PlanForm(audit, request.POST)
    if form.is_valid():
        try:
            form.apply(start=start, by=request.user.get_username())
        except UserError as error:
            form.add_error(None, str(error))
    if form.errors:
        return overview(request, name, form)
    if not start:
        messages.success(request, "Saved. Nothing is spent until you start it.")
    return redirect(audit)


def data(request: HttpRequest, name: str) -> HttpResponse:
    return render(request, "audits/data.html", {"audit": find_audit(request, name), "tab": "data"})


def document(request: HttpRequest, name: str) -> HttpResponse:
    audit = find_audit(request, name)
    record_export(request, audit.project, name, "audit.toml")
    return HttpResponse(audit.text, "text/plain; charset=utf-8")


def download(request: HttpRequest, name: str, table: str, ending: str) -> HttpResponseBase:
    audit = find_audit(request, name)
    if table not in audit.kind.tables:
        raise Http404
    try:
        response = writer.download(tables.table(audit, table), f"{name}-{table}.{ending}")
    except UserError as error:
        return HttpResponse(str(error), "text/plain; charset=utf-8", status=400)
    record_export(request, audit.project, name, f"{table}.{ending}")
    return response
