"""What a researcher may see: only what belongs to their projects."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest

from analysis.models import PACK, Run, Upload
from analysis.web.analysis_request import AnalysisRequest
from foundation.accounts import access
from foundation.models import Project


def runs(request: HttpRequest) -> QuerySet[Run]:
    return Run.objects.filter(project__members=request.user.pk).order_by("-pk")


def uploads(request: HttpRequest) -> QuerySet[Upload]:
    return Upload.objects.filter(project__members=request.user.pk).order_by("-pk")


def projects(request: HttpRequest) -> QuerySet[Project]:
    return access.visible_projects(request.user)


def first_project(request: HttpRequest) -> Project:
    if (project := access.editable_projects(request.user).first()) is None:
        raise PermissionDenied("Only a project's editors and owners can add files.")
    return project


def require_right_to_ask(request: HttpRequest, order: AnalysisRequest) -> None:
    """A pack is an export, so a viewer may ask for one that holds no completion codes."""
    if order.kind.name != PACK or order.settings.get("free_text"):
        access.require_editor(request, order.project)
