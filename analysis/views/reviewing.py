"""Confirm or correct what an analysis suggests, and save the decisions as a table."""

import io
from collections import Counter
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from django.contrib import messages
from django.core.files.base import ContentFile
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from analysis import keeping, parameters, uploads, visible
from analysis.orders import Order
from foundation import access
from foundation.errors import suggest
from foundation.tables import writing
from foundation.views import page_of
from foundation.wording import count

ROWS_A_PAGE = 100

Row = dict[str, Any]


def review(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(visible.runs(request), pk=pk)
    access.require_editor(request, run.project)
    if not (asked := run.outcome.get("report", {}).get("review")):
        return redirect(run)
    rows = _with_fields(asked["rows"])
    posted = _posted(request.POST, rows, asked["choices"])
    if posted and not any(row["error"] for row in posted):
        decided = {row["field"]: row for row in [*rows, *posted]}.values()
        confirmed = list(dict.fromkeys((r["key"], r["value"]) for r in decided if r["confirmed"]))
        return _save(request, Order.of(run), asked, confirmed)
    search = request.GET.get("q", "").strip()
    found = [r for r in rows if search.casefold() in f"{r['key']} {r['value']}".casefold()]
    page = page_of(request, sorted(found, key=lambda row: row["confirmed"]), ROWS_A_PAGE)
    context = {
        "run": run,
        "review": asked,
        "confirmed": sum(row["confirmed"] for row in rows),
        "page": page,
        "rows": posted or page,
        "refused": bool(posted),
        "search": search,
        "study": run.study,
        "audit": run.audit,
        "tab": "results",
    }
    return render(request, "analysis/review.html", context)


def _with_fields(rows: list[Row]) -> list[Row]:
    """A key may have several rows. Their fields' names hold if new data adds other keys."""
    seen: Counter[str] = Counter()
    named = []
    for row in rows:
        seen[row["key"]] += 1
        named.append({**row, "field": f"{seen[row['key']]}:{quote(row['key'])}"})
    return named


def _posted(form: QueryDict, rows: list[Row], choices: list[str]) -> list[Row]:
    spelling = {"": "", **{choice.casefold(): choice for choice in choices}}
    ticked, posted = set(form.getlist("confirmed")), []
    for row in rows:
        if (typed := form.get(row["field"])) is not None:
            value = spelling.get(typed.strip().casefold())
            confirmed, error = row["field"] in ticked, ""
            if confirmed and value is None:
                close = suggest(typed, choices)
                error = f"Pick one from the list. {close if close.endswith('?') else ''}"
            value = typed if value is None else value
            posted.append({**row, "value": value, "confirmed": confirmed, "error": error})
    return posted


def _save(
    request: HttpRequest, order: Order, asked: dict[str, Any], confirmed: list[tuple[str, str]]
) -> HttpResponse:
    name = asked["setting"]
    settings = {key: value for key, value in order.settings.items() if key != name}
    if confirmed:
        content = io.BytesIO()
        writing.write(writing.Table(asked["columns"], confirmed), ".csv", content)
        file = ContentFile(content.getvalue(), f"{name}.csv")
        saved = uploads.add(order.project, file, by=request.user.get_username())
        many = any(one.many for one in parameters.of(order.kind) if one.name == name)
        settings[name] = [saved] if many else saved
        messages.success(
            request,
            f"Saved {count(len(confirmed), 'decision')} as {saved.name}, "
            "which other analyses can use too.",
        )
    else:
        messages.info(request, "No row was ticked, so nothing is confirmed.")
    return redirect(keeping.ask(replace(order, settings=settings)))
