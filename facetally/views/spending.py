"""The first owner's page: who may spend, and what every project has spent."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from audits import runner
from corpus.gathering import plans
from facetally import spending_report
from foundation.accounts import researchers, spending
from foundation.models import AuditEvent, Researcher
from foundation.web.shortcuts import errors_as_messages, paginate

EVENTS_PER_PAGE = 50
ACTIONS = [spending.GRANTED, spending.REVOKED, "published a recruitment", "added places"]
ACTIONS += ["resumed a recruitment", "asked for approvals", "confirmed bonuses", plans.SEARCHED]


@require_http_methods(["GET", "POST"])
def overview(request: HttpRequest) -> HttpResponse:
    if request.user != spending.first_owner():
        raise PermissionDenied("Only the installation's first owner can open this page.")
    if request.method == "POST":
        with errors_as_messages(request):
            messages.success(request, _permit(request))
        return redirect("spending")
    expenses = spending_report.expenses()
    audits = [
        expense.subject for expense in expenses if expense.service == spending_report.MODEL_SERVER
    ]
    starts = Q(action__in=[runner.STARTED, runner.RESUMED], subject__in=audits)
    events = AuditEvent.objects.filter(Q(action__in=ACTIONS) | starts)
    context = {
        "researchers": Researcher.objects.order_by("pk").prefetch_related("projects"),
        "expenses": expenses,
        "page": paginate(
            request, events.select_related("project").order_by("-pk"), EVENTS_PER_PAGE
        ),
    }
    return render(request, "spending/overview.html", context)


def _permit(request: HttpRequest) -> str:
    allowed = "grant" in request.POST
    researcher = researchers.find(request.POST.get("grant" if allowed else "revoke", ""))
    spending.set_permission(researcher, allowed, by=request.user.get_username())
    return f"{researcher.username} {'may' if allowed else 'may not'} spend."
