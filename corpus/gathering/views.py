"""The console's pages for categories, plans and runs."""

import hashlib
import json
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from corpus import collections
from corpus.gathering import plans, runs, terms
from corpus.gathering.models import Plan
from corpus.gathering.plan_document import PlanDocument
from corpus.gathering.run_progress import GatheringSummary, RunProgress
from corpus.views.collections import find_collection, find_editable, posted_ids
from foundation import names
from foundation.accounts import access
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.options.forms import OptionsForm
from foundation.web import uploaded_files
from foundation.web.shortcuts import errors_as_messages, get_chosen_project, paginate

ROWS_PER_PAGE = 100
EDIT_CONFLICT = (
    "This plan was saved elsewhere after you opened this page. Save again to replace that version."
)


class PlanForm(OptionsForm[PlanDocument]):
    name = forms.CharField(max_length=names.MAX_LENGTH, help_text="Such as google-march.")
    version = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        version = hashlib.sha256(json.dumps(initial, sort_keys=True).encode()).hexdigest()
        self.posted = data and data.copy()
        super().__init__(PlanDocument, self.posted, initial={**initial, "version": version})

    def clean(self) -> None:
        if self.cleaned_data.get("version") not in ("", self.initial["version"]):
            self.posted["version"] = self.initial["version"]
            raise forms.ValidationError(EDIT_CONFLICT)
        super().clean()

    def entered(self) -> dict[str, Any]:
        """An empty list takes its default, as any other empty field does."""
        return {name: value for name, value in super().entered().items() if value != []}


@require_http_methods(["GET", "POST"])
def new_collection(request: HttpRequest) -> HttpResponse:
    project, name = get_chosen_project(request), request.POST.get("name", "").strip()
    context = {"project": project, "projects": access.editable_projects(request.user), "name": name}
    if request.method == "POST":
        try:
            collections.create(project, name, by=request.user.get_username())
            return redirect("gathering", name)
        except UserError as error:
            return render(request, "gathering/new.html", {**context, "error": error}, status=400)
    return render(request, "gathering/new.html", context)


@require_GET
def overview(request: HttpRequest, name: str) -> HttpResponse:
    collection, by = find_collection(request, name), request.user.get_username()
    context = {
        "collection": collection,
        "terms": terms.count_terms(collection),
        "plans": [_plan_row(plan, by) for plan in collection.plans.order_by("-pk")],
        "gathering": GatheringSummary(collection),
    }
    return render(request, "gathering/overview.html", context)


def _plan_row(plan: Plan, by: str) -> dict[str, Any]:
    try:
        plans.check_services(plan)
        plans.require_permission(plan, by)
        blocker = ""
    except UserError as error:
        blocker = str(error)
    started = plan.runs.count()
    next_wave = started + 1 if started < plan.document["waves"] else None
    size = plans.estimate_size(plan)
    return {"plan": plan, "size": size, "started": started, "next": next_wave, "blocker": blocker}


@require_GET
def activity(request: HttpRequest, name: str) -> HttpResponse:
    collection = find_collection(request, name)
    context = {"collection": collection, "gathering": GatheringSummary(collection), "watched": True}
    return render(request, "gathering/_runs.html", context)


@require_POST
def add_categories(request: HttpRequest, name: str) -> HttpResponse:
    collection = find_editable(request, name)
    with errors_as_messages(request):
        if "wordnet" in request.POST:
            found = terms.from_wordnet(request.POST.get("under", "").strip() or "person")
        elif file := request.FILES.get("file"):
            with uploaded_files.temporary_copy(file) as path:
                found = terms.from_file(path)
        else:
            found = terms.from_words("the typed list", request.POST.get("words", "").splitlines())
        messages.success(request, terms.add(collection, found, by=request.user.get_username()))
    return redirect("gathering", name)


@require_http_methods(["GET", "POST"])
def categories(request: HttpRequest, name: str) -> HttpResponse:
    collection = find_collection(request, name)
    if (which := request.GET.get("show", "")) not in terms.FILTERS:
        which = "undecided"
    shown = terms.filter_terms(collection, which)
    if wanted := terms.fold(request.GET.get("q", "")):
        shown = shown.filter(folded__contains=wanted)
    if request.method == "POST":
        access.require_editor(request, collection.project)
        verb, _, scope = request.POST.get("decision", "").partition("-")
        selected = posted_ids(request, "term")
        ids = list(shown.values_list("pk", flat=True)) if scope == "all" else selected
        if verb in ("keep", "drop") and ids:
            done = terms.decide(
                collection, ids, keep=verb == "keep", by=request.user.get_username()
            )
            messages.success(request, done)
        else:
            messages.error(request, "Nothing changed. Select the categories first.")
        return redirect(request.get_full_path())
    counts = terms.count_terms(collection)
    context = {
        "collection": collection,
        "which": which,
        "tabs": [(tab, counts[f"n_{tab}"]) for tab in terms.FILTERS],
        "page": paginate(request, shown, ROWS_PER_PAGE),
    }
    return render(request, "gathering/categories.html", context)


@require_http_methods(["GET", "POST"])
def edit_plan(request: HttpRequest, name: str, plan_id: int | None = None) -> HttpResponse:
    collection, is_post = find_editable(request, name), request.method == "POST"
    plan = None if plan_id is None else get_object_or_404(collection.plans, pk=plan_id)
    initial = {**plan.document, "name": plan.name} if plan else {}
    form = PlanForm(request.POST if is_post else None, initial=initial)
    form.fields["name"].disabled = plan is not None
    if is_post and form.is_valid():
        plan_name = form.cleaned_data["name"]
        settings = form.options.model_dump()
        if plan:  # The form has no field for them.
            settings["categories"] = plan.document["categories"]
        try:
            with writing():
                if not plan and collection.plans.filter(name=plan_name).exists():
                    raise UserError(f"There is a plan '{plan_name}' already.")
                plans.save(collection, plan_name, settings, by=request.user.get_username())
            return redirect("gathering", name)
        except UserError as error:
            form.add_user_error(error)
    context = {"collection": collection, "form": form, "plan": plan}
    return render(request, "gathering/plan.html", context, status=400 if is_post else 200)


@require_POST
def start_wave(request: HttpRequest, name: str, plan_id: int) -> HttpResponse:
    plan = get_object_or_404(find_editable(request, name).plans, pk=plan_id)
    # The form names its wave, so that a second click does not start a second one.
    wave = request.POST.get("wave", "")
    with errors_as_messages(request):
        if "unschedule" in request.POST:
            plans.unschedule(plan, by=request.user.get_username())
        elif wave.isdecimal() and len(wave) < 5:
            with writing():
                if not plan.runs.filter(wave=wave).exists():
                    runs.start(plans.open_wave(plan, int(wave), by=request.user.get_username()))
    return redirect("gathering", name)


@require_POST
def upload_table(request: HttpRequest, name: str) -> HttpResponse:
    collection = find_editable(request, name)
    with errors_as_messages(request):
        if not (table := request.FILES.get("table")):
            raise UserError("Choose a table.")
        runs.start_from_upload(collection, table, by=request.user.get_username())
    return redirect("gathering", name)


@require_http_methods(["GET", "POST"])
def run_page(request: HttpRequest, name: str, run_id: int) -> HttpResponse:
    collection = find_collection(request, name)
    run = get_object_or_404(collection.gatherings, pk=run_id)
    if request.method == "POST":
        access.require_editor(request, collection.project)
        with errors_as_messages(request):
            if (change := request.POST.get("change")) == "pause":
                runs.pause(run, by=request.user.get_username())
            elif change in ("resume", "retry"):
                runs.start(run, by=request.user.get_username(), retrying=change == "retry")
        return redirect("gathering", name)
    report = RunProgress(run)
    causes = report.causes()
    requested = [cause for cause in causes if cause.key == request.GET.get("cause")]
    chosen = next(iter(requested or causes), None)
    context: dict[str, Any] = {"collection": collection, "report": report, "causes": causes}
    if chosen:
        page = paginate(request, range(chosen.number), ROWS_PER_PAGE)
        rows = report.list_failures(chosen, page.start_index() - 1, ROWS_PER_PAGE)
        context |= {"chosen": chosen, "page": page, "rows": rows}
    return render(request, "gathering/run.html", context)
