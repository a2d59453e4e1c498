"""Create, find and discard audits. A draft has spent nothing, and may be replaced."""

import hashlib
from collections.abc import Mapping
from typing import Any

from django.db.models import Model

from audits import documents, files
from audits.files import Origin
from audits.interface import AuditKind
from audits.models import Audit, AuditFile
from corpus.models import Collection
from crowd.models import Study
from foundation import names
from foundation.accounts import audit_log as log
from foundation.accounts import researchers
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.models import Project

NAMESAKES: dict[str, type[Study] | type[Collection]] = {"study": Study, "collection": Collection}
"""`export` and `analyze` take any of these by name, so an audit's must be its own."""


def find(name: str) -> Audit:
    if audit := Audit.objects.filter(name=name).first():
        return audit
    known = Audit.objects.values_list("name", flat=True)
    raise UserError(f"There is no audit '{name}'. {suggest(name, known)}")


def create(
    kind: AuditKind,
    name: str,
    *layers: Mapping[str, Any],
    origin: Origin = Origin(),  # noqa: B008 (it is frozen)
    project: Project | None = None,
    by: str = log.COMMAND_LINE,
) -> Audit:
    """A draft. On the command line, the same command again finds the audit that it made."""
    project = project or researchers.default_project()
    earlier = Audit.objects.filter(name=names.check(name), project=project).first()
    if origin.console:
        earlier = None
    seed = {"seed": earlier.document.seed} if earlier else {}
    text = documents.compose(kind, seed, *layers)
    audit = Audit(project=project, name=name, kind_name=kind.name, from_console=origin.console)
    audit.text, audit.hash = text, hashlib.sha256(text.encode()).hexdigest()
    found: list[AuditFile] = []
    try:
        files.gather(audit, origin, found)
        if earlier and _same(earlier, audit, found):
            files.discard(found)
            return earlier
        if earlier and not earlier.replaceable:
            raise UserError(
                f"There is already an audit '{name}', with other settings or files. Choose "
                f"another name; or to carry on with that one, run: facetally audit resume {name}"
            )
        if earlier:
            discard(earlier, by=by)
        _save(audit, found)
        # Outside the transaction, since reading a large table takes a while.
        kind.plan(audit)
    except BaseException:
        if audit.pk:
            found += audit.files.all()  # Its plan may have kept more.
            with writing():
                audit.delete()
        files.discard(found)
        raise
    record(audit, by, "created", f"Audit of {kind.name}, document {audit.hash[:12]}")
    return audit


def discard(audit: Audit, *, by: str = log.COMMAND_LINE) -> None:
    """Only one that holds nothing: what an audit stored may have been paid for."""
    with writing():
        audit.refresh_from_db()
        if not audit.replaceable:
            raise UserError(
                f"'{audit.name}' runs or holds results, so it is kept. Choose another name."
            )
        held = list(audit.files.all())
        record(audit, by, "discarded", audit.message)
        audit.delete()
    files.discard(held)


def record(audit: Audit, by: str, action: str, detail: str = "") -> None:
    log.record(audit.project, by=by, action=action, subject=audit.name, detail=detail)


def keep_name_apart(instance: Model, **details: Any) -> None:
    name = getattr(instance, "name", "")
    if instance.pk is None and Audit.objects.filter(name=name).exists():
        raise UserError(f"There is already an audit '{name}'. Choose another name.")


def _save(audit: Audit, found: list[AuditFile]) -> None:
    with writing():
        keep_name_apart(audit)
        for noun, model in NAMESAKES.items():
            if model.objects.filter(name=audit.name).exists():
                raise UserError(f"There is already a {noun} '{audit.name}'. Choose another name.")
        audit.save()
        for one in found:
            one.audit = audit
        AuditFile.objects.bulk_create(found)


def _same(earlier: Audit, audit: Audit, found: list[AuditFile]) -> bool:
    def contents(rows: Any) -> set[tuple[Any, ...]]:
        return {(one.reference, one.sha256, one.path, one.size) for one in rows}

    return earlier.document == audit.document and contents(found) <= contents(earlier.files.all())
