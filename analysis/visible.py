"""What a researcher may see: only what belongs to their projects."""

from django.db.models import QuerySet
from django.http import HttpRequest

from analysis.models import Run, Upload
from foundation.errors import UserError
from foundation.models import Project


def runs(request: HttpRequest) -> QuerySet[Run]:
    return Run.objects.filter(project__members=request.user.pk).order_by("-pk")


def uploads(request: HttpRequest) -> QuerySet[Upload]:
    return Upload.objects.filter(project__members=request.user.pk).order_by("-pk")


def projects(request: HttpRequest) -> QuerySet[Project]:
    return Project.objects.filter(members=request.user.pk).order_by("pk")


def first_project(request: HttpRequest) -> Project:
    if (project := projects(request).first()) is None:
        raise UserError("Your account belongs to no project, so it has nowhere to keep files.")
    return project
