"""Confirm or correct what an analysis suggests, and save the decisions as a table.

A long list is searched and paged, so every button sends the rows that are shown. What differs from
the result is held in the session, and a save takes all of it.
"""

import io
from collections import Counter
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode

from django.contrib import messages
from django.core.files.base import ContentFile
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from analysis import parameters
from analysis.web import result_cache, uploads, visible
from analysis.web.analysis_request import AnalysisRequest
from foundation.accounts import access
from foundation.accounts.views import page_of
from foundation.errors import suggest
from foundation.tables import writer
from foundation.web.middleware import repeatable
from foundation.wording import count

ROWS_PER_PAGE = 100
SESSION_KEY = "review_changes"
MAX_REVIEWS_HELD = 5

Row = dict[str, Any]
Changes = dict[str, list[Any]]
"""By a row's field: what is typed, and whether it is ticked."""


def review(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(visible.runs(request), pk=pk)
    access.require_editor(request, run.project)
    asked = run.outcome.get("report", {}).get("review")
    if not asked or "kept" not in asked:  # The result's page computes an earlier release's anew.
        return redirect(run)
    found, posted = _with_fields(asked), request.method == "POST"
    changes = request.session.get(SESSION_KEY, {}).get(str(pk), {})
    if posted:
        changes = {} if "discard" in request.POST else _with_posted(changes, found, request.POST)
        _hold(request, pk, changes)
        if request.POST.keys() & {"find", "turn", "discard"}:
            return _browse(request)
    rows = _changed(found, changes, asked["choices"])
    wrong = [row for row in rows if row["error"]] if posted else []
    if posted and not wrong:
        return _save(request, AnalysisRequest.of(run), asked, rows)
    search = request.GET.get("q", "").strip()
    fitting = [r for r in rows if search.casefold() in f"{r['key']} {r['was']}".casefold()]
    # By the result's own ticks, so that ticking moves no row to another page.
    page = page_of(request, sorted(fitting, key=lambda row: row["was_confirmed"]), ROWS_PER_PAGE)
    context = {
        "run": run,
        "review": asked,
        "confirmed": sum(row["confirmed"] for row in rows),
        "unsaved": sum(row["field"] in changes for row in rows),
        "page": page,
        "rows": [*[row for row in wrong if row not in page][:ROWS_PER_PAGE], *page],
        "refused": posted,
        "search": search,
        "study": run.study,
        "audit": run.audit,
        "tab": "results",
    }
    # Not status 400, which has the sent ticks put back: a wrong row may be from another page.
    return render(request, "analysis/review.html", context)


def _with_fields(asked: dict[str, Any]) -> list[Row]:
    """A key may have several rows. Their fields' names hold if new data adds other keys."""
    seen: Counter[str] = Counter()
    named = []
    for row in asked["rows"]:
        name = quote(row["key"]) + (f":{quote(row['source'])}" if len(asked["choices"]) > 1 else "")
        seen[name] += 1
        before = {"was": row["value"], "was_confirmed": row["confirmed"]}
        named.append({**row, **before, "field": f"{seen[name]}:{name}"})
    return named


def _with_posted(changes: Changes, rows: list[Row], form: QueryDict) -> Changes:
    ticked, changes = set(form.getlist("confirmed")), dict(changes)
    for row in rows:
        if (field := row["field"]) in form:
            changes[field] = [form.get(field, "").strip(), field in ticked]
            if changes[field] == [row["was"], row["was_confirmed"]]:
                del changes[field]
    return changes


def _hold(request: HttpRequest, pk: int, changes: Changes) -> None:
    """After a save too: Back leads to this run's page, and a second save must keep the first."""
    others = [one for one in request.session.get(SESSION_KEY, {}).items() if one[0] != str(pk)]
    request.session[SESSION_KEY] = dict([*others, (str(pk), changes)][-MAX_REVIEWS_HELD:])


def _browse(request: HttpRequest) -> HttpResponse:
    shown = request.POST if "find" in request.POST else request.GET
    query = {"q": shown.get("q", "").strip(), "page": request.POST.get("turn", "")}
    wanted = urlencode({name: value for name, value in query.items() if value})
    return repeatable(redirect(f"{request.path}?{wanted}".rstrip("?")))


def _changed(rows: list[Row], changes: Changes, choices: dict[str, list[str]]) -> list[Row]:
    spellings = {
        source: {"": "", **{choice.casefold(): choice for choice in some}}
        for source, some in choices.items()
    }
    changed = []
    for row in rows:
        typed, confirmed = changes.get(row["field"], [row["was"], row["was_confirmed"]])
        value, error = spellings[row["source"]].get(typed.casefold()), ""
        if confirmed and value is None:
            close = suggest(typed, choices[row["source"]])
            error = f"Pick one from the list. {close if close.endswith('?') else ''}"
        value = typed if value is None else value
        changed.append({**row, "value": value, "confirmed": confirmed, "error": error})
    return changed


def _decisions(kept: list[list[str]], rows: list[Row]) -> list[list[str]]:
    """A table by which the ticked rows are used, and nothing else for their keys."""
    answers = {(key, value, source): answer for key, value, answer, source in kept}
    for row in rows:
        if not row["confirmed"]:
            answers.setdefault((row["key"], row["was"], row["source"]), "")
        for value in filter(None, [row["was_confirmed"] and row["was"], row["unless_refused"]]):
            answers[row["key"], value, row["source"]] = "no"
    answers |= {(r["key"], r["value"], r["source"]): "yes" for r in rows if r["confirmed"]}
    # Open suggestions are listed too, or another table's or source's decision would fill them.
    return [[key, value, said, source] for (key, value, source), said in answers.items()]


def _save(
    request: HttpRequest, order: AnalysisRequest, asked: dict[str, Any], rows: list[Row]
) -> HttpResponse:
    name = asked["setting"]
    content = io.BytesIO()
    columns = [*asked["columns"], "confirmed", "source"]
    writer.write(writer.Table(columns, _decisions(asked["kept"], rows)), ".csv", content)
    file = ContentFile(content.getvalue(), f"{name}.csv")
    saved = uploads.add(order.project, file, by=request.user.get_username())
    many = any(one.many for one in parameters.of(order.kind) if one.name == name)
    settings = {**order.settings, name: [saved] if many else saved}
    ticked = count(sum(row["confirmed"] for row in rows), "ticked row")
    messages.success(request, f"Saved {saved.name}, with {ticked}. Other analyses can use it too.")
    return redirect(result_cache.ask(replace(order, settings=settings)))
