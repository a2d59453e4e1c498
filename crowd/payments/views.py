"""A study's accounts. They name submissions, so they are for editors."""

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from crowd.payments import accounts, statement
from crowd.views.console import editable_study
from foundation.accounts import audit_log
from foundation.accounts.views import page_of
from foundation.tables import writer

ACCOUNTS_PER_PAGE = 100


def account_list(request: HttpRequest, name: str) -> HttpResponse:
    study = editable_study(request, name)
    currency, everyone = study.document.recruiting.currency, accounts.of_study(study)
    everyone.sort(key=lambda one: (not one.overpaid, not one.owed))
    page = page_of(request, everyone, ACCOUNTS_PER_PAGE)
    context = {
        "study": study,
        "tab": "prolific",
        "page": page,
        "totals": statement.balance(everyone).shown(currency),
        "rows": [
            (
                one,
                statement.statuses(one),
                statement.balance([one]).shown(currency).values(),
                statement.payments(one, currency),
            )
            for one in page
        ],
    }
    return render(request, "prolific/accounts.html", context)


def download(request: HttpRequest, name: str, ending: str) -> HttpResponseBase:
    study = editable_study(request, name)
    response = writer.download(statement.table(study), f"{name}-accounts.{ending}")
    audit_log.record_export(request, study.project, name, f"accounts.{ending}")
    return response
