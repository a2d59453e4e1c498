"""The console's pages for audits. They queue the work, and a worker process does it."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from audits import drafts, runner
from audits.files import Origin
from audits.forms import AuditForm, PlanForm
from audits.models import Audit, load_kinds
from foundation.accounts import access
from foundation.accounts.audit_log import record_export
from foundation.errors import UserError
from foundation.web import downloads
from foundation.web.shortcuts import errors_as_messages, get_chosen_project

State = Audit.State


def visible_audits(request: HttpRequest) -> QuerySet[Audit]:
    return Audit.objects.filter(project__in=access.visible_projects(request.user))


def find_audit(request: HttpRequest, name: str) -> Audit:
    return runner.stop_if_abandoned(get_object_or_404(visible_audits(request), name=name))


def choose_kind(request: HttpRequest) -> HttpResponse:
    context = {
        "project": get_chosen_project(request),
        "projects": access.editable_projects(request.user),
        "kinds": load_kinds().values(),
    }
    return render(request, "audits/kinds.html", context)


@require_http_methods(["GET", "POST"])
def create(request: HttpRequest, kind: str) -> HttpResponse:
    project = get_chosen_project(request)
    if (audit_kind := load_kinds().get(kind)) is None:
        raise Http404
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = AuditForm(audit_kind, *posted)
    if form.is_valid():
        try:
            origin = Origin(console=True, uploads=form.uploads())
            name, by = form.cleaned_data["name"], request.user.get_username()
            layers = form.layers()
            audit = drafts.create(audit_kind, name, *layers, origin=origin, project=project, by=by)
            return redirect(audit)
        except UserError as error:
            form.add_user_error(error)
    context = {"project": project, "kind": audit_kind, "form": form}
    return render(request, "audits/new.html", context, status=400 if form.errors else 200)


def overview(request: HttpRequest, name: str, invalid_form: PlanForm | None = None) -> HttpResponse:
    audit = find_audit(request, name)
    context = {"audit": audit, "status": audit.kind.status(audit), "tab": "progress"}
    if invalid_form or audit.state not in (State.RUNNING, State.DONE):
        context["form"] = invalid_form or PlanForm(audit)
        try:
            context["plan"] = audit.kind.plan(audit)
        except UserError as error:
            context["problem"] = error
    return render(request, "audits/overview.html", context, status=400 if invalid_form else 200)


def progress(request: HttpRequest, name: str) -> HttpResponse:
    audit = find_audit(request, name)
    context = {"audit": audit, "status": audit.kind.status(audit)}
    return render(request, "audits/_progress.html", context)


@require_POST
def change(request: HttpRequest, name: str) -> HttpResponse:
    audit = find_audit(request, name)
    access.require_editor(request, audit.project)
    action, by = request.POST.get("change"), request.user.get_username()
    with errors_as_messages(request):
        if action == "discard":
            drafts.discard(audit, by=by)
            messages.success(request, f"The audit {name} was discarded.")
            return redirect("home")
        if action == "stop":
            runner.stop(audit, by=by)
        elif action == "start":
            return apply_plan(request, name, start=True)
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
            form.add_user_error(error)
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
    try:
        return downloads.download_table(request, find_audit(request, name), table, ending)
    except UserError as error:
        return HttpResponse(str(error), "text/plain; charset=utf-8", status=400)
