"""Preview the shared pages as a coder or participant sees them. Nothing is stored."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from crowd.models import Person, Study
from crowd.participants.completion import Exit
from crowd.recruiters.base import Outcome
from crowd.views import workers
from crowd.views.console import find_study


def list_pages(study: Study) -> dict[str, str]:
    """URLs by title, in the order in which a person sees them."""
    document = study.document
    checks = range(1, len(document.attention.checks) + 1)
    about = {"About you": _page_url(study, "demographics")}
    return {
        "Consent": _page_url(study, "consent"),
        **(about if document.demographics.questions else {}),
        "Instructions": _page_url(study, "instructions"),
        **study.design.preview(study),
        **{f"Check {number}": _page_url(study, f"check-{number}") for number in checks},
        "Finished": _page_url(study, "finished"),
    }


def render_preview(
    request: HttpRequest, study: Study, template: str, **context: Any
) -> HttpResponse:
    """A worker's template, under a bar that leads to the other pages. Its forms post back here."""
    person = Person(study=study, token="preview", number=0)
    person.get_absolute_url = lambda: request.path  # type: ignore[method-assign]
    context |= {"person": person, "shown": template, "pages": list_pages(study)}
    return workers.page(request, "crowd/preview.html", study, **context)


def redirect_to_next_page(request: HttpRequest, study: Study) -> HttpResponse:
    urls = [*list_pages(study).values(), study.get_absolute_url()]
    return redirect(urls[urls.index(request.path) + 1])


@csrf_exempt  # A worker's forms carry no token, and nothing is written here.
@require_http_methods(["GET", "POST"])
def shared_page(request: HttpRequest, name: str, page: str) -> HttpResponse:
    study = find_study(request, name)
    if page == "declined":
        return render_preview(request, study, "worker/declined.html")
    if request.path not in list_pages(study).values():
        raise Http404
    if request.POST.get("_action") == "decline":
        return redirect(_page_url(study, "declined"))
    if request.method == "POST":
        return redirect_to_next_page(request, study)
    if (number := page.removeprefix("check-")) != page:
        index = int(number) - 1
        check = study.document.attention.checks[index]
        return render_preview(request, study, "worker/check.html", index=index, question=check)
    # Neither the real code nor the way back to a recruiter, which a viewer could be paid for.
    exit_details = Exit(Outcome.FINISHED, "PREVIEW", "", "") if page == "finished" else None
    return render_preview(request, study, f"worker/{page}.html", exit=exit_details)


def _page_url(study: Study, page: str) -> str:
    return reverse("as-worker", args=[study.name, page])
