from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest

from foundation import access
from foundation.models import Project


def chosen_project(request: HttpRequest) -> Project:
    """For something new: the project that the request names, or else the user's first."""
    if asked := request.POST.get("project") or request.GET.get("project"):
        visible = access.visible_projects(request.user)
        if (project := next((one for one in visible if str(one.pk) == asked), None)) is None:
            raise Http404
        access.require_editor(request, project)
        return project
    if (project := access.editable_projects(request.user).first()) is None:
        raise PermissionDenied("Only a project's editors and owners can do this.")
    return project
