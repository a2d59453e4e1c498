"""A project's pages: its members, its invitations and its audit log."""

from functools import partial

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from foundation import http, names
from foundation.accounts import access, audit_log, invitations, projects
from foundation.models import Project, Role
from foundation.web import downloads, links
from foundation.web.shortcuts import errors_as_messages, find_project, paginate

EVENTS_PER_PAGE = 100


def _owned_project(request: HttpRequest, pk: int) -> Project:
    project = find_project(request, pk)
    access.require_owner(request, project)
    return project


@require_POST
def create(request: HttpRequest) -> HttpResponse:
    with errors_as_messages(request):
        return redirect(projects.create(request.POST.get("name", ""), access.researcher(request)))
    return redirect("team")


def members(request: HttpRequest, pk: int, new_link: str = "") -> HttpResponse:
    project = find_project(request, pk)
    context = {
        "project": project,
        "tab": "members",
        "owns": access.get_role(request.user, project) == Role.OWNER,
        "roles": Role.values,
        "memberships": project.memberships.select_related("researcher").order_by("pk"),
        "invitations": invitations.open_invitations()
        .filter(project=project)
        .select_related("invited_by"),
        "new_link": new_link,
        "link_is_local": http.is_loopback(new_link),
    }
    return render(request, "projects/members.html", context)


@require_POST
def rename(request: HttpRequest, pk: int) -> HttpResponse:
    project = _owned_project(request, pk)
    with errors_as_messages(request):
        projects.rename(project, request.POST.get("name", ""), by=access.researcher(request))
    return redirect(project)


@require_POST
def invite(request: HttpRequest, pk: int) -> HttpResponse:
    """Only this response shows the link. A message would store it in a cookie or a session."""
    project = _owned_project(request, pk)
    role, note = request.POST.get("role", ""), request.POST.get("note", "")
    with errors_as_messages(request):
        path = invitations.issue(project, role, by=access.researcher(request), note=note)
        return members(request, pk, links.absolute_url(path, request))
    return redirect(project)


@require_POST
def cancel_invitation(request: HttpRequest, pk: int, invitation_id: int) -> HttpResponse:
    project = _owned_project(request, pk)
    invitation = get_object_or_404(project.invitations, pk=invitation_id)
    invitations.cancel(invitation, by=request.user.get_username())
    messages.success(request, "The invitation’s link no longer works.")
    return redirect(project)


@require_POST
def change_role(request: HttpRequest, pk: int, member_id: int) -> HttpResponse:
    project = _owned_project(request, pk)
    member, role = get_object_or_404(project.members, pk=member_id), request.POST.get("role", "")
    with errors_as_messages(request):
        projects.change_role(project, member, role, by=request.user.get_username())
        messages.success(request, f"{member.username} now has the role of {role}.")
    return redirect(project)


@require_POST
def remove_member(request: HttpRequest, pk: int, member_id: int) -> HttpResponse:
    """Anyone may remove themselves."""
    is_leaving = member_id == request.user.pk
    project = find_project(request, pk) if is_leaving else _owned_project(request, pk)
    member = get_object_or_404(project.members, pk=member_id)
    with errors_as_messages(request):
        projects.remove_member(project, member, by=request.user.get_username())
        messages.success(request, f"{member.username} is no longer in {project}.")
        return redirect("home" if is_leaving else project)
    return redirect(project)


def log(request: HttpRequest, pk: int) -> HttpResponse:
    project = find_project(request, pk)
    events = audit_log.events(project, request.user).order_by("-pk")
    search = request.GET.get("q", "").strip()
    for word in search.split()[:10]:
        fields = [(f"{field}__icontains", word) for field in ("by", "action", "subject", "detail")]
        events = events.filter(Q(*fields, _connector=Q.OR))
    page = paginate(request, events, EVENTS_PER_PAGE)
    context = {"project": project, "tab": "log", "page": page, "search": search}
    return render(request, "projects/log.html", context)


def download_log(request: HttpRequest, pk: int, ending: str) -> HttpResponseBase:
    project = find_project(request, pk)
    filename = f"{names.from_text(project.name)}-log.{ending}"
    response = downloads.download(partial(audit_log.table, project, request.user), filename)
    audit_log.record_export(request, project, project.name, f"log.{ending}")
    return response
