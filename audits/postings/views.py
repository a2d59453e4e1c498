"""The page on which one pasted posting is explained."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from audits.models import Audit
from audits.postings import explanations
from audits.postings.models import Pasted
from audits.postings.tokenizer import LETTERS, normalise_word
from audits.views import find_audit
from foundation.accounts import access
from foundation.errors import UserError
from foundation.models import Job
from foundation.word_lists import POSTING_TESTS

STRONG, FAINT = 0.5, 0.15
"""The thresholds for highlighting a word, as shares of the strongest word's pull."""


@require_http_methods(["GET", "POST"])
def paste(request: HttpRequest, name: str, pasted_id: int | None = None) -> HttpResponse:
    audit = _find_postings_audit(request, name)
    context: dict[str, Any] = {"audit": audit, "tab": "progress", "tests": POSTING_TESTS, "test": 1}
    if pasted_id is not None:
        pasted = get_object_or_404(audit.pasted, pk=pasted_id)
        context |= {"text": pasted.text, "test": pasted.test, **_job_context(pasted)}
        if pasted.outcome:
            context["pulls"] = explanations.strongest_words(pasted.outcome)
            context["marked"] = _highlight(pasted.text, pasted.outcome)
    if request.method == "POST":
        access.require_editor(request, audit.project)
        text, by = request.POST.get("text", ""), request.user.get_username()
        test = {str(test): test for test in POSTING_TESTS}.get(request.POST.get("test", ""), 1)
        try:
            pasted = explanations.request_explanation(audit, text, test, by=by)
        except UserError as error:
            context |= {"text": text, "test": test, "error": error}
            return render(request, "audits/paste.html", context, status=400)
        return redirect("audit-pasted", name, pasted.pk)
    return render(request, "audits/paste.html", context)


def waiting(request: HttpRequest, name: str, pasted_id: int) -> HttpResponse:
    pasted = get_object_or_404(_find_postings_audit(request, name).pasted, pk=pasted_id)
    return render(request, "audits/_waiting.html", _job_context(pasted))


def _find_postings_audit(request: HttpRequest, name: str) -> Audit:
    if (audit := find_audit(request, name)).kind_name != "postings":
        raise Http404
    return audit


def _job_context(pasted: Pasted) -> dict[str, Any]:
    job = explanations.explain_pasted.rows(pasted.pk).filter(state=Job.State.FAILED)
    error = job.values_list("error", flat=True).first()
    return {"pasted": pasted, "error": error, "pending": not (pasted.outcome or error)}


def _highlight(text: str, outcome: dict[str, Any]) -> list[tuple[str, str]]:
    """The text in pieces, each with the CSS classes that highlight it, if any."""
    pulls = {entry["word"]: entry["pull"] for entry in outcome["words"]}
    strongest = max(map(abs, pulls.values()), default=0) or 1
    pieces, end = [], 0
    for found in LETTERS.finditer(text):
        pull = pulls.get(normalise_word(found[0]), 0) / strongest
        if abs(pull) >= FAINT:
            mark = ("feminine" if pull > 0 else "masculine") + " strong" * (abs(pull) >= STRONG)
            pieces += [(text[end : found.start()], ""), (found[0], mark)]
            end = found.end()
    return [*pieces, (text[end:], "")]
