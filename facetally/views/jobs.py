"""A project's failed jobs. An error may quote a recruiter's reply, so viewers do not see them."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from facetally import failed_jobs
from foundation.accounts import access
from foundation.web.shortcuts import errors_as_messages, find_project


@require_safe
def failed(request: HttpRequest, pk: int) -> HttpResponse:
    project = find_project(request, pk)
    access.require_editor(request, project)
    context = {"project": project, "tab": "jobs", "failures": failed_jobs.list_failures([pk])}
    return render(request, "projects/jobs.html", context)


@require_POST
def act(request: HttpRequest, pk: int, job_id: int) -> HttpResponse:
    access.require_editor(request, find_project(request, pk))
    failures = {failure.number: failure for failure in failed_jobs.list_failures([pk])}
    if (failure := failures.get(job_id)) is None:
        raise Http404
    by = request.user.get_username()
    with errors_as_messages(request):
        if "dismiss" in request.POST:
            failed_jobs.dismiss(failure, by=by)
            messages.success(request, f"Dismissed. {failure.title}")
        else:
            failed_jobs.retry(failure, by=by)
            messages.success(request, f"Queued again. {failure.title}")
    return redirect("project-jobs", pk)
