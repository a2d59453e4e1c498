"""Helpers for every app's views: find a request's project, show errors, and paginate."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from foundation.accounts import access
from foundation.errors import UserError
from foundation.models import Project


def find_project(request: HttpRequest, pk: int) -> Project:
    return get_object_or_404(access.visible_projects(request.user), pk=pk)


def get_chosen_project(request: HttpRequest) -> Project:
    """The project for something new, from the form or the query string."""
    project_id = request.POST.get("project") or request.GET.get("project")
    return get_editable_project(request, project_id or None)


def get_editable_project(request: HttpRequest, project_id: int | str | None) -> Project:
    """The project with that id. By default, the first that the user can edit."""
    if project_id is None:
        if (project := access.editable_projects(request.user).first()) is None:
            raise PermissionDenied("You are not an editor or owner of any project.")
        return project
    visible = {str(project.pk): project for project in access.visible_projects(request.user)}
    if (project := visible.get(str(project_id))) is None:
        raise Http404
    access.require_editor(request, project)
    return project


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    """A UserError ends the block, and is shown on the next page."""
    try:
        yield
    except UserError as error:
        messages.error(request, str(error))


def paginate(request: HttpRequest, rows: Any, size: int) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))
