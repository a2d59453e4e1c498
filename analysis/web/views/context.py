"""A run, as the templates show it."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from analysis import kinds, parameters
from analysis.models import Run
from analysis.web import analysis_request, result_cache
from analysis.web.analysis_request import AnalysisRequest

RUNS_PER_PAGE = 30


def context(run: Run) -> dict[str, Any]:
    standing = result_cache.standing(run)
    run, kind = standing.run, analysis_request.kind_named(run.kind)
    report = run.outcome.get("report", {})

    def address(name: str) -> str:
        return reverse("run-file", args=[run.pk, name])

    def reworded(message: str) -> str:
        return parameters.without_flags(kind, message)

    figures = [
        {
            "name": name,
            "description": description,
            "address": address(name),
            "source": f"{address(name)}.svg?edition={run.kept_edition}",
        }
        for name, description in report.get("figures", {}).items()
    ]
    if report:
        report = {
            **report,
            "summary": reworded(report["summary"]),
            "notes": list(map(reworded, report["notes"])),
        }
    return {
        "kind": kind,
        "run": run,
        "standing": standing,
        "error": reworded(standing.error),
        "report": report,
        "figures": figures,
        "tables": [(name, address(name)) for name in report.get("tables", [])],
        "archives": [(n, address(n)) for n in run.outcome.get("files", []) if n.endswith(".zip")],
    }


def listed(request: HttpRequest, runs: QuerySet[Run]) -> Page:
    """Of runs with their orders. Its parameter is its own, as the list of files has pages too."""
    latest = runs.filter(kind__in=kinds.by_name()).select_related("study").defer("outcome_json")
    page: Page = Paginator(latest.order_by("-pk"), RUNS_PER_PAGE).get_page(
        request.GET.get("results")
    )
    page.object_list = [(run, AnalysisRequest.of(run)) for run in page.object_list]
    return page
