"""Create, edit and clone a study. A rejected form is shown again with what was entered."""

import tomllib
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from crowd.models import Study
from crowd.studies import lifecycle, presets
from crowd.studies.forms import StudyForm
from crowd.views.console import editable_study
from foundation import documents
from foundation.accounts import access
from foundation.db.transactions import writing
from foundation.documents import DocumentError
from foundation.errors import UserError
from foundation.options.messages import for_python
from foundation.web.shortcuts import errors_as_messages, get_chosen_project

EDIT_CONFLICT = (
    "This draft was saved elsewhere after you opened this page. Save again to replace that version."
)


def choose_preset(request: HttpRequest) -> HttpResponse:
    context = {
        "project": get_chosen_project(request),
        "projects": access.editable_projects(request.user),
        "presets": {
            name: design.summaries.get(name, "") for name, design in presets.list_presets().items()
        },
    }
    return render(request, "crowd/presets.html", context)


@require_http_methods(["GET", "POST"])
def create(request: HttpRequest, preset: str) -> HttpResponse:
    project, name = get_chosen_project(request), request.POST.get("name", "").strip()
    if preset not in presets.list_presets():
        raise Http404

    def save(document: dict[str, Any]) -> Study:
        return lifecycle.create(name, document, project, by=request.user.get_username())

    context = {"project": project, "preset": preset, "name": name}
    return _editor(request, presets.load_preset(preset), save, context)


@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, name: str) -> HttpResponse:
    study = editable_study(request, name)
    if study.frozen_at and request.method == "GET":
        messages.error(request, "This study has been opened, so it cannot change. Clone it.")
        return redirect(study)

    def save(document: dict[str, Any]) -> Study:
        with writing():
            if not Study.objects.filter(pk=study.pk, hash=request.POST.get("hash")).exists():
                context["hash"] = Study.objects.get(pk=study.pk).hash
                raise UserError(EDIT_CONFLICT)
            lifecycle.update(study, document, by=request.user.get_username())
        return study

    # Any other error keeps the page's hash, or fixing a typo would overwrite a colleague's edit.
    seen = request.POST.get("hash", study.hash)
    context: dict[str, Any] = {"project": study.project, "study": study, "hash": seen}
    return _editor(request, tomllib.loads(study.text), save, context)


def _editor(
    request: HttpRequest,
    document: dict[str, Any],
    save: Callable[[dict[str, Any]], Study],
    context: dict[str, Any],
) -> HttpResponse:
    """The form, or the whole document as TOML, to which the form can hand over its changes."""
    posted = request.POST if request.method == "POST" else None
    try:
        if "toml" in request.POST:
            context["toml"] = request.POST["toml"]
            return redirect(save(documents.parse(context["toml"], "This")))
        if "toml" in request.GET and not posted:
            context["toml"] = presets.to_toml(document)
        else:
            context["form"] = form = StudyForm(document, context["project"], posted)
            form.initial.update(_preselected_values(request, form))
            if posted and not form.is_valid():
                raise UserError("Some fields have errors. They are marked below.")
            if posted and "as_toml" not in posted:
                return redirect(save(form.changed_document()))
            if posted:
                context["toml"] = presets.to_toml(form.changed_document())
    except UserError as error:
        if "form" in context:
            context["error"] = context["form"].describe_error(error)
        else:  # In the TOML editor, a setting is known by its key.
            context["error"] = for_python(str(error)) if isinstance(error, DocumentError) else error
        return render(request, "crowd/editor.html", context, status=400)
    return render(request, "crowd/editor.html", context)


def _preselected_values(request: HttpRequest, form: StudyForm) -> dict[str, str]:
    """A link may preselect a choice, as a collection's page does."""
    asked = request.GET.dict() if request.method == "GET" else {}
    return {key: str(value) for key, value in asked.items() if key in form.fields}


@require_POST
def clone(request: HttpRequest, name: str) -> HttpResponse:
    study = editable_study(request, name)
    new_name, pilot = request.POST.get("name", "").strip(), "pilot" in request.POST
    with errors_as_messages(request):
        study = lifecycle.clone(study, new_name, pilot=pilot, by=request.user.get_username())
        message = f"This is a new draft, with the document of '{name}' and a new seed."
        messages.success(request, message)
    return redirect(study)
