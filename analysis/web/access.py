"""What a researcher may see, request and download, on a page or through the API."""

from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from analysis import kinds
from analysis.interface import Kind
from analysis.models import PACK, Run, Upload
from analysis.web import result_files
from analysis.web.analysis_request import AnalysisRequest
from foundation.accounts import audit_log
from foundation.accounts.access import require_editor


def visible_runs(request: HttpRequest) -> QuerySet[Run]:
    return Run.objects.filter(project__members=request.user.pk).order_by("-pk")


def visible_uploads(request: HttpRequest) -> QuerySet[Upload]:
    return Upload.objects.filter(project__members=request.user.pk).order_by("-pk")


def find_kind(name: str) -> Kind:
    if name not in kinds.all_kinds():
        raise Http404
    return kinds.get_kind(name)


def find_run(request: HttpRequest, pk: int) -> Run:
    return get_object_or_404(visible_runs(request), pk=pk)


def find_upload(request: HttpRequest, pk: int) -> Upload:
    return get_object_or_404(visible_uploads(request), pk=pk)


def require_permission(request: HttpRequest, analysis: AnalysisRequest) -> None:
    """A pack is an export, so a viewer may request one that has no completion codes."""
    if analysis.kind.name != PACK or analysis.settings.get("free_text"):
        require_editor(request, analysis.project)


def download_result(request: HttpRequest, run: Run, name: str) -> HttpResponseBase:
    if run.kind == PACK and run.order["settings"].get("free_text"):
        require_editor(request, run.project)  # It has completion codes.
    response = result_files.serve(run, name)
    if not name.endswith(".svg"):  # Pages load these to display them.
        record_download(request, run, name)
    return response


def record_download(request: HttpRequest, run: Run, name: str) -> None:
    detail = f"{name} of {run.kind} {run.pk}"
    if run.kind == PACK and (extras := run.order["settings"]):
        detail += f", with {', '.join(extras).replace('_', ' ')}"
    audit_log.record_export(request, run.project, run.subject_name, detail)


def download_upload(request: HttpRequest, upload: Upload) -> FileResponse:
    require_editor(request, upload.project)  # It is unchanged, so it may have recruiter ids.
    audit_log.record_export(request, upload.project, "files", upload.name)
    return FileResponse(
        default_storage.open(upload.stored_name),
        as_attachment=True,
        filename=upload.name,
        content_type="application/octet-stream",
    )
