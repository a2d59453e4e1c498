"""A project's audit log. Events are added, and never changed."""

from typing import Any

from django.db.models import F, QuerySet, TextField
from django.db.models.functions import Cast, TruncDate
from django.http import HttpRequest

from foundation.accounts import access
from foundation.db.transactions import writing
from foundation.models import Project
from foundation.tables.spec import Column, Table

COMMAND_LINE = "command line"
"""The actor when no account acted. No account can have this name, since it contains a space."""
COLUMNS = {
    "at": Column("When it happened.", "datetime"),
    "by": Column("The researcher who did it, or 'command line'."),
    "action": Column("What was done."),
    "subject": Column("The study, collection, audit or account that it was done to."),
    "detail": Column("Further details, if any."),
}


def record(project: Project, *, by: str, action: str, subject: str, detail: str = "") -> None:
    """Call it inside the transaction of the change.

    The log outlives a withdrawal and viewers read it, so it must never hold a recruiter id, a
    completion code, a link, an answer or what was typed about a person.
    """
    with writing():
        project.audit_events.create(by=by, action=action, subject=subject, detail=detail)


def record_everywhere(action: str, subject: str, detail: str = "") -> None:
    """A command that affected every project."""
    for project in Project.objects.all():
        record(project, by=COMMAND_LINE, action=action, subject=subject, detail=detail)


def record_export(request: HttpRequest, project: Project, subject: str, detail: str) -> None:
    """A download, by page or by API. `detail` names the file."""
    by = request.user.get_username()
    record(project, by=by, action="exported", subject=subject, detail=detail)


def record_command_export(project: Project, subject: str, detail: str) -> None:
    """An export by the command line."""
    record(project, by=COMMAND_LINE, action="exported", subject=subject, detail=detail)


def events(project: Project, reader: access.User) -> QuerySet[Any]:
    """Annotated with `when`. A viewer gets only the day: a time could identify who withdrew."""
    when = F("at") if access.can_edit(reader, project) else Cast(TruncDate("at"), TextField())
    return project.audit_events.annotate(when=when).order_by("pk")


def table(project: Project, reader: access.User) -> Table:
    columns = COLUMNS
    if not access.can_edit(reader, project):
        columns = {**COLUMNS, "at": Column("The day on which it happened.")}
    rows = events(project, reader).values_list("when", "by", "action", "subject", "detail")
    return Table(columns, rows.iterator())
