"""Hand out a run's files and uploaded tables, by page or by API, and note it in the audit log."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from analysis.models import PACK, Run, Upload
from analysis.web import result_files, uploads
from foundation.accounts import access, audit_log


def kept_file(request: HttpRequest, run: Run, name: str) -> HttpResponseBase:
    if run.kind == PACK and run.order["settings"].get("free_text"):
        access.require_editor(request, run.project)  # It holds completion codes.
    response = result_files.response(run, name)
    if not name.endswith(".svg"):  # Pages load those to show them.
        record(request, run, name)
    return response


def record(request: HttpRequest, run: Run, name: str) -> None:
    detail = f"{name} of {run.kind} {run.pk}"
    if run.kind == PACK and (extras := run.order["settings"]):
        detail += f", with {', '.join(extras).replace('_', ' ')}"
    subject = run.study or run.audit or run.collection
    audit_log.record_export(request, run.project, subject.name if subject else "files", detail)


def upload(request: HttpRequest, stored: Upload) -> HttpResponseBase:
    # It is as it came, and a recruiter's file holds ids.
    access.require_editor(request, stored.project)
    audit_log.record_export(request, stored.project, "files", stored.name)
    return uploads.response(stored)
