"""Tables that researchers upload to a project."""

import hashlib

from django.core.files import File
from django.core.files.storage import default_storage

from analysis.models import Upload
from analysis.web import result_cache
from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import erasure_log, text
from foundation.models import Project

MAX_NAME_BYTES = 200


def add(project: Project, file: File, *, by: str = audit_log.COMMAND_LINE) -> Upload:
    """The same content under the same name is stored once."""
    name = _safe_name(file.name or "")
    if file.size > text.MAX_BYTES:
        raise UserError(f"{name} is larger than the limit of {text.MAX_BYTES / 1e9:.0f} GB.")
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    same = {"project": project, "name": name, "sha256": digest.hexdigest()}
    draft = Upload(**same, size=file.size)
    default_storage.save(draft.stored_name, file)
    with writing():
        upload, created = Upload.objects.get_or_create(
            **same, defaults={"size": draft.size, "stored_name": draft.stored_name}
        )
        if created:
            audit_log.record(project, by=by, action="uploaded", subject="files", detail=name)
    if not created:
        default_storage.delete(draft.stored_name)
    return upload


def delete(upload: Upload, *, by: str = audit_log.COMMAND_LINE) -> None:
    """Also deletes every result that was computed from it."""
    with writing():
        for run in upload.runs_reading.defer("outcome_json"):
            result_cache.delete(run, by=by)
        upload.delete()
        audit_log.record(
            upload.project, by=by, action="deleted", subject="files", detail=upload.name
        )
        erasure_log.record(erasure_log.TABLE, stored_name=upload.stored_name)
    default_storage.delete(upload.stored_name)


def _safe_name(name: str) -> str:
    name = "".join(c if c.isprintable() and c not in '<>:"/\\|?*' else "_" for c in name)
    return name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore").strip(". ") or "table"
