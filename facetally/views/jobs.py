"""A project's failed jobs. An error may quote a recruiter's reply, so viewers do not see them."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from facetally import failed_jobs
from foundation.accounts import access
from foundation.errors import UserError
from foundation.web.shortcuts import find_project


@require_safe
def failed(request: HttpRequest, pk: int) -> HttpResponse:
    project = find_project(request, pk)
    access.require_editor(request, project)
    context = {"project": project, "tab": "jobs", "failures": failed_jobs.list_failures([pk])}
    return render(request, "projects/jobs.html", context)


@require_POST
def act(request: HttpRequest, pk: int, job_id: int) -> HttpResponse:
    access.require_editor(request, find_project(request, pk))
    failure = next(
        (failure for failure in failed_jobs.list_failures([pk]) if failure.number == job_id), None
    )
    if failure is None:
        raise Http404
    by = request.user.get_username()
    try:
        if "dismiss" in request.POST:
            failed_jobs.dismiss(failure, by=by)
            messages.success(request, f"Dismissed. {failure.title}")
        else:
            failed_jobs.retry(failure, by=by)
            messages.success(request, f"Queued again. {failure.title}")
    except UserError as error:
        messages.error(request, str(error))
    return redirect("project-jobs", pk)
