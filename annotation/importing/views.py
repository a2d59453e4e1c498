"""The console's page for importing labels."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.importing import importer, layout, options
from annotation.models import Import
from annotation.scheme import scheme_of
from annotation.views.lookup import find_labelling
from crowd.models import Study
from foundation.accounts import access
from foundation.errors import UserError
from foundation.web import uploaded_files


class LinesField(forms.CharField):
    def __init__(self, label: str, hint: str) -> None:
        widget = forms.Textarea({"rows": 2, "spellcheck": "false"})
        super().__init__(label=label, help_text=hint, required=False, widget=widget)

    def clean(self, value: Any) -> list[str]:
        return [line for line in super().clean(value).splitlines() if line.strip()]


class ImportForm(forms.Form):
    file = forms.FileField(label="Table", help_text="CSV, xlsx, Parquet, Stata or JSON Lines.")
    columns = LinesField(
        "Columns with unusual names",
        "One a line, such as gender=Answer.Q1. On the left goes a question, or one of "
        f"{', '.join(layout.ROLES)}.",
    )
    recode = LinesField("Answers to recode", "One a line, such as gender:0=female.")
    assume = LinesField(
        "Answers to assume", "For questions that were not asked. One a line, such as drawing=no."
    )
    skip_unknown = forms.BooleanField(
        label="Skip unknown faces, which are not in this study", required=False
    )


def import_page(request: HttpRequest, name: str) -> HttpResponse:
    study = find_labelling(request, name)
    form, lines, problems = ImportForm(), [], []
    if request.method == "POST":
        access.require_editor(request, study.project)
        form = ImportForm(request.POST, request.FILES)
        try:
            lines = _import(request, study, **form.cleaned_data) if form.is_valid() else []
        except UserError as error:
            problems = str(error).splitlines()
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


def _import(request: HttpRequest, study: Study, file: Any, **settings: Any) -> list[str]:
    how = options.parse(scheme_of(study), **settings)
    with uploaded_files.on_disk(file) as path:
        by, check_only = request.user.get_username(), "check" in request.POST
        return importer.import_labels(study, [path], how, by=by, check_only=check_only).lines()
