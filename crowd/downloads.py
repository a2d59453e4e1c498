"""Hand out a study's tables and images, by page or by API, and note it in the audit log."""

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase

from crowd import exports
from crowd.models import Study
from foundation import access, audit, zips
from foundation.tables import writing


def table(
    request: HttpRequest, study: Study, name: str, ending: str, *, recruiter_ids: bool
) -> HttpResponseBase:
    if name not in exports.table_names(study):
        raise Http404
    if recruiter_ids:
        access.require_editor(request, study.project)
    codes = access.can_edit(request.user, study.project)
    rows = exports.table(study, name, recruiter_ids=recruiter_ids, codes=codes)
    response = writing.download(rows, f"{study.name}-{name}.{ending}")
    detail = f"{name}.{ending}" + (", with recruiter ids" if recruiter_ids else "")
    audit.record_export(request, study.project, study.name, detail)
    return response


def images(request: HttpRequest, study: Study) -> HttpResponseBase:
    audit.record_export(request, study.project, study.name, "images.zip")
    return zips.download(exports.images(study), f"{study.name}-images.zip")
