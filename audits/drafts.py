"""Create, find and discard audits. A draft has spent nothing, and may be replaced."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any

from django.db.models import Model
from django.db.models.signals import pre_save
from django.dispatch import receiver

from audits import files
from audits.files import Origin
from audits.kinds import AuditKind
from audits.models import Audit, AuditFile
from corpus.models import Collection
from crowd.models import Study
from foundation import documents, names
from foundation.accounts import researchers
from foundation.accounts.audit_log import COMMAND_LINE
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.models import Project
from foundation.options.messages import for_page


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
    by: str = COMMAND_LINE,
) -> Audit:
    """A draft. On the command line, repeating a command finds the audit that it created."""
    project = project or researchers.default_project()
    namesakes = Audit.objects.filter(name=names.check(name), project=project)
    earlier = None if origin.console else namesakes.first()
    seed = {"seed": earlier.document.seed} if earlier else {}
    text = kind.compose_document(seed, *layers)
    audit = Audit(project=project, name=name, kind_name=kind.name, from_console=origin.console)
    audit.text, audit.hash = text, documents.hash_text(text)
    audit_files: list[AuditFile] = []
    try:
        files.collect(audit, origin, audit_files)
        if earlier and _is_same(earlier, audit, audit_files):
            files.discard(audit_files)
            return earlier
        if earlier and not earlier.is_replaceable:
            raise UserError(
                f"There is already an audit '{name}', with other settings or files. Choose "
                f"another name, or resume that one with: facetally audit resume {name}"
            )
        if earlier:
            discard(earlier, by=by)
        _save(audit, audit_files)
        # Outside the transaction, since reading a large table takes a while.
        kind.plan(audit)
    except BaseException:
        if audit.pk:
            audit_files += audit.files.all()  # Its plan may have stored more.
            with writing():
                audit.delete()
        files.discard(audit_files)
        raise
    audit.log(by, "created", f"Audit of {kind.name}, document {audit.hash[:12]}")
    return audit


def discard(audit: Audit, *, by: str = COMMAND_LINE) -> None:
    """Only an audit with no results: they may have been paid for."""
    with writing():
        audit.refresh_from_db()
        if not audit.is_replaceable:
            raise UserError(f"'{audit.name}' is running or has results, so it cannot be deleted.")
        audit_files = list(audit.files.all())
        audit.log(by, "discarded", for_page(audit.message))
        audit.delete()
    files.discard(audit_files)


@receiver(pre_save, sender=Study)
@receiver(pre_save, sender=Collection)
def _require_unused_name(instance: Model, **details: Any) -> None:
    name = getattr(instance, "name", "")
    if instance.pk is None and Audit.objects.filter(name=name).exists():
        raise UserError(f"There is already an audit '{name}'. Choose another name.")


def _save(audit: Audit, audit_files: list[AuditFile]) -> None:
    with writing():
        _require_unused_name(audit)
        # `export` and `analyze` take any of the three by name.
        for noun, rows in ("study", Study.objects), ("collection", Collection.objects):
            if rows.filter(name=audit.name).exists():
                raise UserError(f"There is already a {noun} '{audit.name}'. Choose another name.")
        audit.save()
        for file in audit_files:
            file.audit = audit
        AuditFile.objects.bulk_create(audit_files)


def _is_same(earlier: Audit, audit: Audit, audit_files: list[AuditFile]) -> bool:
    contents = attrgetter("reference", "sha256", "path", "size")
    stored = set(map(contents, earlier.files.all()))
    return earlier.document == audit.document and stored.issuperset(map(contents, audit_files))
