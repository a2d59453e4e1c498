"""The console's page for importing labels."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.importing import importer
from annotation.importing.options import ImportOptions
from annotation.models import Import
from annotation.scheme import scheme_of
from annotation.views import find_labelling
from crowd.models import Study
from foundation.accounts import access
from foundation.errors import UserError
from foundation.options.forms import OptionsForm
from foundation.options.messages import for_page
from foundation.web import uploaded_files


class ImportForm(OptionsForm[ImportOptions]):
    file = forms.FileField(
        label="Table", help_text="CSV, a workbook, JSON, Parquet, Stata or SPSS."
    )


def import_page(request: HttpRequest, name: str) -> HttpResponse:
    study = find_labelling(request, name)
    form, lines, problems = ImportForm(ImportOptions), [], []
    if request.method == "POST":
        access.require_editor(request, study.project)
        form = ImportForm(ImportOptions, request.POST, request.FILES)
        try:
            lines = _import(request, study, form) if form.is_valid() else []
        except UserError as error:
            problems = for_page(error).splitlines()
    context = {
        "study": study,
        "tab": "import",
        "fields": [(field, None) for field in form],
        "lines": lines,
        "problems": problems,
        "questions": scheme_of(study).questions,
        "may_import": access.can_edit(request.user, study.project),
        "imports": Import.objects.filter(pool=study.pk).order_by("-pk"),
    }
    status = 400 if problems or form.errors else 200
    return render(request, "annotation/import.html", context, status=status)


def _import(request: HttpRequest, study: Study, form: ImportForm) -> list[str]:
    by, check_only = request.user.get_username(), "check" in request.POST
    with uploaded_files.temporary_copy(form.cleaned_data["file"]) as path:
        outcome = importer.import_labels(study, [path], form.options, by=by, check_only=check_only)
    return outcome.lines()
