"""Hand out a study's tables and images, by page or by API, and note it in the audit log."""

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase

from crowd import tables
from crowd.models import Study
from foundation.accounts import access, audit_log
from foundation.files import zips
from foundation.tables import subprocess_export, writer


def table(
    request: HttpRequest, study: Study, name: str, ending: str, *, recruiter_ids: bool
) -> HttpResponseBase:
    if name not in tables.table_names(study):
        raise Http404
    if recruiter_ids:
        access.require_editor(request, study.project)
    codes = access.can_edit(request.user, study.project)
    options = {"recruiter_ids": recruiter_ids, "codes": codes}
    rows: writer.Table | writer.Remote = tables.table(study, name, **options)
    if study.design.progress(study).total >= subprocess_export.LARGE:
        rows = subprocess_export.SubprocessExport(
            table_by_id, study_id=study.pk, name=name, **options
        )
    response = writer.download(rows, f"{study.name}-{name}.{ending}")
    detail = f"{name}.{ending}" + (", with recruiter ids" if recruiter_ids else "")
    audit_log.record_export(request, study.project, study.name, detail)
    return response


def table_by_id(study_id: int, name: str, **options: bool) -> writer.Table:
    return tables.table(Study.objects.get(pk=study_id), name, **options)


def images(request: HttpRequest, study: Study) -> HttpResponseBase:
    audit_log.record_export(request, study.project, study.name, "images.zip")
    return zips.download(tables.images(study), f"{study.name}-images.zip")
